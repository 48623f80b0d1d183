import { join, relative } from "node:path";
import type { Read } from "@graph/spec";
import { isGraphModule } from "@graph/spec/plan";
import { usageError } from "../errors.ts";
import { note } from "../print/streams.ts";

/** A path as it is, or else a name as every command finds it. It runs no code, and refuses a graph that is code. */
export async function fileOf(source: string, read: Read): Promise<string> {
  const isFile = await Promise.resolve(read(source)).then(
    (text) => text !== undefined,
    () => false,
  );
  const file = isFile ? source : await find(source);
  if (!isGraphModule(file)) return file;
  throw usageError(
    `"${file}" is a graph in TypeScript, and this command is for YAML and JSON. Import the file as it is: it has its types already, and its functions cannot be written in another form.`,
  );
}

async function find(name: string): Promise<string> {
  // Only now, since a compile needs nothing else of the engine.
  const [{ nodePlatform }, { LOAD_OPTIONS }] = await Promise.all([
    import("@graph/runtime/internal"),
    import("../running/load-options.ts"),
  ]);
  return relative(".", await nodePlatform.findGraph(name, LOAD_OPTIONS.searchPaths ?? []));
}

export function checkOut({ out }: { out?: string }): void {
  if (out === "") throw usageError('--out is empty. Give it a folder, or "." for this one.');
}

export function noteUnused(paths: readonly string[], out: string): void {
  for (const path of paths)
    note(`${join(out, path)} is no longer used. Move its code, or delete it.`, "yellow");
}
