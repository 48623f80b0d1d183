import type { compilePattern } from "./re2.ts";

let compile: typeof compilePattern | undefined;

/**
 * Await it before running a plan that has a pattern. RE2 is more than a third of a browser bundle, so the
 * engine reaches it only through here, and a page whose plans have none never fetches it.
 */
export async function loadPatterns(): Promise<void> {
  compile ??= (await import("./re2.ts")).compilePattern;
}

/** Loads RE2 if a plan or a schema may need it: for `matches`, `pattern` or `patternProperties`. */
export async function loadPatternsFor(value: unknown): Promise<void> {
  if (!compile && /matches|"pattern/.test(JSON.stringify(value))) await loadPatterns();
}

export const arePatternsLoaded = (): boolean => compile !== undefined;

export function compileLoadedPattern(...given: Parameters<typeof compilePattern>): (text: string) => boolean {
  if (!compile) throw new Error("Await loadPatterns() before running a plan that has a pattern.");
  return compile(...given);
}
