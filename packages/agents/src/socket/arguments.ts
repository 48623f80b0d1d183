import { GraphError } from "@graph/spec/errors";
import * as v from "valibot";

export const STEPS = v.array(
  v.object({
    role: v.picklist(["system", "user", "assistant"]),
    content: v.string(),
    media: v.nullish(v.array(v.string()), []),
  }),
);

/** A command's `run`, which first checks what it was sent. */
export function checked<Schema extends v.GenericSchema, Rest extends unknown[], Result>(
  schema: Schema,
  run: (args: v.InferOutput<Schema>, ...rest: Rest) => Result,
): (args: unknown, ...rest: Rest) => Result {
  return (args, ...rest) => {
    const { success, output, issues } = v.safeParse(schema, args);
    if (success) return run(output, ...rest);
    const [issue] = issues;
    const problem = `${v.getDotPath(issue) ?? "The argument"} must be ${issue.expected ?? "something else"}`;
    throw new GraphError("invalid-call", `The command is wrong: ${problem}.`);
  };
}
