import type { StandardIssue } from "../extensions/standard-schema.ts";

const keyOf = (step: PropertyKey | { key: PropertyKey }): string =>
  String(typeof step === "object" ? step.key : step);

/** What a Standard Schema found wrong, as sentences. */
export const problemsOf = (issues: readonly StandardIssue[]): string[] =>
  Array.from(
    issues,
    ({ path = [], message }) =>
      `${path.length > 0 ? `"${Array.from(path, keyOf).join(".")}": ` : ""}${message}.`,
  );
