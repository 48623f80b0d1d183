import type { ClassifyArgs, ClassifyResult } from "../types.js";

/** Picks the version bump, from the subjects of the commits. */
export function classify({ commits }: ClassifyArgs): ClassifyResult {
  const changes = commits.split(/\r?\n/).filter((subject) => /^(feat|fix)\b/.test(subject));
  if (changes.length === 0) return { changes, choice: "none" };
  return { changes, choice: changes.some((subject) => subject.startsWith("feat")) ? "minor" : "patch" };
}
