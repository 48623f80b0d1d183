import { join, relative } from "node:path";
import type { Read } from "@graph/spec";
import { usageError } from "../errors.ts";
import { note } from "../print/streams.ts";

/** A path as it is, or else a name as every command finds it. */
export async function fileOf(source: string, read: Read): Promise<string> {
  const isFile = await Promise.resolve(read(source)).then(
    (text) => text !== undefined,
    () => false,
  );
  if (isFile) return source;
  // Only now, since a compile needs nothing else of the engine.
  const [{ load }, { LOAD_OPTIONS }] = await Promise.all([
    import("@graph/runtime"),
    import("../running/load-options.ts"),
  ]);
  return relative(".", (await load(source, LOAD_OPTIONS)).file ?? source);
}

export function checkOut({ out }: { out?: string }): void {
  if (out === "") throw usageError('--out is empty. Give it a folder, or "." for this one.');
}

export function noteUnused(paths: readonly string[], out: string): void {
  for (const path of paths)
    note(`${join(out, path)} is no longer used. Move its code, or delete it.`, "yellow");
}
