import { lstat } from "node:fs/promises";
import type { Root } from "./root.ts";
import { type Gaps, Skipped } from "./skipped.ts";
import { walk } from "./walk.ts";

export interface ListArgs {
  path?: string;
  recursive?: boolean;
}

export interface Listing extends Gaps {
  entries: { path: string; type: "file" | "folder" | "link" | "other"; bytes?: number }[];
  truncated?: true;
}

export async function list(
  root: Root,
  { path = ".", recursive = false }: ListArgs,
  most: number,
  signal?: AbortSignal,
): Promise<Listing> {
  const entries: Listing["entries"] = [];
  const { gaps, listeners } = new Skipped(root, most);
  const options = { deep: recursive, signal, ...listeners };
  for await (const [found, entry] of walk(await root.locate(path), options)) {
    if (entries.length === most) return { entries, truncated: true, ...gaps };
    const name = root.nameOf(found);
    if (entry.isFile()) {
      // It may have gone since, which is no reason to fail the others.
      const stats = await lstat(found).catch(() => undefined);
      entries.push({ path: name, type: "file", ...(stats && { bytes: stats.size }) });
    } else if (entry.isDirectory()) entries.push({ path: name, type: "folder" });
    else entries.push({ path: name, type: entry.isSymbolicLink() ? "link" : "other" });
  }
  return { entries, ...gaps };
}
