import { GraphError } from "@graph/spec/errors";

const LONGEST_NAME = 256;

/** These are keys in a store and words on a command line. */
export function checkName(option: string, name: unknown): void {
  if (
    name === undefined ||
    (typeof name === "string" && name.length <= LONGEST_NAME && /^[^\p{Cc}\p{Cs}]+$/u.test(name))
  )
    return;
  throw new GraphError(
    "invalid-call",
    `"${option}" must be one line of text, of 1 to ${LONGEST_NAME} characters.`,
  );
}
