import { describeValue } from "./describe.ts";
import { GraphError } from "./graph-error.ts";
import { didYouMean } from "./suggest.ts";

/** Refuses an option that `subject` would otherwise pass over in silence. One that is undefined asks for nothing. */
export function checkOptions(subject: string, given: unknown, known: readonly string[]): void {
  if (given === undefined) return;
  if (typeof given !== "object" || given === null || Array.isArray(given))
    throw new GraphError(
      "invalid-call",
      `The options of ${subject} must be an object, not ${describeValue(given)}.`,
    );
  for (const name in given) {
    if (given[name as keyof object] === undefined || known.includes(name)) continue;
    const advice = didYouMean(name, known) || (known.length > 0 ? ` It takes: ${known.join(", ")}.` : "");
    throw new GraphError("invalid-call", `${subject} has no option "${name}".${advice}`);
  }
}
