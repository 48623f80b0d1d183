import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Passage } from "./backend.ts";
import type { View } from "./ownership.ts";
import { isUrl } from "./scope.ts";

const squeezed = (text: string): string => text.replace(/[\s\0]+/g, "");

/** Gives a function that leaves out the passages that are not the view's. */
export function visibleIn(
  { scope, isDoubtful }: View,
  dir: string,
): <T extends Passage>(all: T[]) => Promise<T[]> {
  const texts = new Map<string, string>();

  async function isVisible({ source, text }: Passage): Promise<boolean> {
    if (!scope) return true;
    const root = scope.rootOf(source);
    if (root === undefined) return false;
    // A deployment may have only the index, and no files to compare it with.
    if (!isDoubtful || isUrl(source) || !existsSync(root)) return true;
    if (!texts.has(source)) {
      const { readDocument } = await import("./sources.ts");
      const document = await readDocument(resolve(dir, source), source).catch(() => undefined);
      texts.set(source, squeezed(document?.text ?? ""));
    }
    return texts.get(source)?.includes(squeezed(text)) === true;
  }

  return async (all) => {
    const kept: typeof all = [];
    for (const passage of all) if (await isVisible(passage)) kept.push(passage);
    return kept;
  };
}
