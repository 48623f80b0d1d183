import type { Dirent } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { SIDE_FILE } from "./lock.ts";

export interface WalkOptions {
  /** Whether to go into folders. Default true. */
  deep?: boolean;
  /** Told of a folder below the first that cannot be read, which is then passed over. */
  onError?(path: string, error: unknown): void;
  /** Told of each hidden name and `node_modules` that a deep walk leaves out. */
  onLeftOut?(path: string, entry: Dirent): void;
  signal?: AbortSignal;
}

/**
 * What a folder holds, in order of name. It follows no link. When deep, it leaves out hidden names and
 * `node_modules`, which hold secrets and bulk more often than documents.
 */
export async function* walk(folder: string, options: WalkOptions = {}): AsyncGenerator<[string, Dirent]> {
  const { deep = true, onError, onLeftOut, signal } = options;
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    signal?.throwIfAborted();
    if (SIDE_FILE.test(entry.name)) continue;
    const path = join(folder, entry.name);
    if (deep && (entry.name.startsWith(".") || entry.name === "node_modules")) {
      onLeftOut?.(path, entry);
      continue;
    }
    yield [path, entry];
    try {
      if (deep && entry.isDirectory()) yield* walk(path, options);
    } catch (error) {
      signal?.throwIfAborted();
      onError?.(path, error);
    }
  }
}
