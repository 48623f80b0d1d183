import { RE2JS } from "re2js";
import { GraphError, messageOf } from "./errors.ts";

/** A search for an RE2 pattern, which takes linear time whatever the pattern and the text. */
export function compilePattern(pattern: string, ignoreCase = false): (text: string) => boolean {
  try {
    const compiled = RE2JS.compile(pattern, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
    return (text) => compiled.matcher(text).find();
  } catch (error) {
    throw new GraphError(
      "invalid-pattern",
      `This is not an RE2 pattern (${messageOf(error)}). RE2 has no lookaround and no backreferences.`,
    );
  }
}
