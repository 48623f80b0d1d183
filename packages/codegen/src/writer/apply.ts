import { mkdirSync, mkdtempSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { GraphError, messageOf } from "@graph/spec/errors";
import { dirname, join, resolve } from "pathe";
import type { Edit } from "./changes.ts";

/**
 * Makes all the edits or none. The new texts are staged first, so a full disk is found before anything has moved.
 * It is synchronous, so that a signal's handler cannot end the process half way.
 */
export function applyEdits(out: string, edits: readonly Edit[]): void {
  const root = resolve(out);
  const undo: (() => void)[] = [];
  const move = (from: string, to: string): void => {
    renameSync(from, to);
    undo.push(() => renameSync(to, from));
  };
  const makeFolder = (path: string): void => {
    const first = mkdirSync(path, { recursive: true });
    if (first !== undefined) undo.push(() => removeEmpty(path, dirname(resolve(first))));
  };

  let current = out;
  try {
    makeFolder(root);
    const stage = mkdtempSync(join(root, ".graph-compile-"));
    const clear = (): void => rmSync(stage, { recursive: true, force: true });
    undo.push(clear);
    for (const [index, { content }] of edits.entries())
      if (content !== undefined) writeFileSync(join(stage, `new-${index}`), content);
    for (const [index, { action, path }] of edits.entries()) {
      current = join(out, path);
      const target = join(root, path);
      if (action === "create") makeFolder(dirname(target));
      else move(target, join(stage, `old-${index}`));
      if (action !== "remove") move(join(stage, `new-${index}`), target);
    }
    undo.length = 0;
    clear();
  } catch (error) {
    for (const step of undo.reverse()) step();
    throw new GraphError("unwritable-file", `Cannot write "${current}": ${messageOf(error)}.`);
  }
  for (const { action, path } of edits) if (action === "remove") removeEmpty(dirname(join(root, path)), root);
}

/** From `folder` up to, and without, `stop`. */
function removeEmpty(folder: string, stop: string): void {
  try {
    for (let path = folder; path !== stop; path = dirname(path)) rmdirSync(path);
  } catch {
    // It holds something else.
  }
}
