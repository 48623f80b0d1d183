import type { compilePattern } from "./pattern.ts";

let compile: typeof compilePattern | undefined;

/**
 * Await it before running a plan that has a pattern. RE2 is more than a third of a browser bundle, so the
 * engine reaches it only through here, and a page whose plans have none never fetches it.
 */
export async function loadPatterns(): Promise<void> {
  compile ??= (await import("./pattern.ts")).compilePattern;
}

export function compileLoadedPattern(pattern: string, ignoreCase = false): (text: string) => boolean {
  if (!compile) throw new Error("Await loadPatterns() before running a plan that has a pattern.");
  return compile(pattern, ignoreCase);
}
