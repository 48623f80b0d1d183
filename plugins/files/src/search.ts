import { stat } from "node:fs/promises";
import { GraphError } from "@graph/runtime";
import { compileLoadedPattern, loadPatterns } from "@graph/spec/plan";
import { readWhole } from "./in-place.ts";
import type { Root } from "./root.ts";
import { type Gaps, Skipped } from "./skipped.ts";
import { contentsOf } from "./text.ts";
import { walk } from "./walk.ts";

export interface SearchArgs {
  query: string;
  path?: string;
  regex?: boolean;
}

export interface Matches extends Gaps {
  matches: { path: string; line: number; text: string }[];
  truncated?: true;
}

const SHOWN_CHARS = 300;

export async function search(
  root: Root,
  { query, path = ".", regex = false }: SearchArgs,
  most: number,
  signal?: AbortSignal,
): Promise<Matches> {
  const folded = (text: string): string => text.normalize().toLowerCase();
  const needle = folded(query);
  if (regex) await loadPatterns();
  const fits = regex ? compileLoadedPattern(query, true) : (line: string) => folded(line).includes(needle);
  const shown = (line: string): string => {
    const start = regex || line.length <= SHOWN_CHARS ? 0 : Math.max(0, folded(line).indexOf(needle) - 100);
    // Through UTF-8 and back, which mends a surrogate pair that was cut.
    return Buffer.from(line.slice(start, start + SHOWN_CHARS)).toString();
  };

  const matches: Matches["matches"] = [];
  const skipped = new Skipped(root, most);
  for await (const [name, text] of textsUnder(root, await root.locate(path), skipped, signal)) {
    for (const [index, line] of text.split("\n").entries()) {
      if (!fits(line)) continue;
      if (matches.length === most) return { matches, truncated: true, ...skipped.gaps };
      matches.push({ path: name, line: index + 1, text: shown(line) });
    }
  }
  return { matches, ...skipped.gaps };
}

async function* textsUnder(
  root: Root,
  start: string,
  skipped: Skipped,
  signal?: AbortSignal,
): AsyncGenerator<[string, string]> {
  async function textIn(path: string, name: string, bytes: Uint8Array): Promise<string> {
    const { text, unread } = await contentsOf(bytes, name);
    if (unread) skipped.add(path, unread.replace(` "${name}"`, ""));
    return text;
  }

  if (!(await stat(start)).isDirectory()) {
    const name = root.nameOf(start);
    yield [name, await textIn(start, name, await readWhole(start, name))];
    return;
  }
  for await (const [path, entry] of walk(start, { signal, ...skipped.listeners })) {
    if (entry.isDirectory()) continue;
    if (entry.isSymbolicLink()) {
      skipped.add(path, "It is a link. Give it as the path.");
      continue;
    }
    const name = root.nameOf(path);
    let bytes: Uint8Array | undefined;
    try {
      bytes = await readWhole(path, name);
      yield [name, await textIn(path, name, bytes)];
    } catch (error) {
      const isBinary = GraphError.is(error) && error.code === "not-text" && bytes?.includes(0);
      if (isBinary) skipped.add(path, "It is not text.");
      else skipped.failed(path, error);
    }
  }
}
