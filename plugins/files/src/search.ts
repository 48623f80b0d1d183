import { stat } from "node:fs/promises";
import { GraphError } from "@graph/runtime";
import { compileLoadedPattern, loadPatterns } from "@graph/spec/plan";
import type { Root } from "./root.ts";
import { readText } from "./text.ts";
import { walk } from "./walk.ts";

export interface SearchArgs {
  query: string;
  path?: string;
  regex?: boolean;
}

export interface Matches {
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
  for await (const [name, text] of textsUnder(root, await root.locate(path), signal)) {
    for (const [index, line] of text.split("\n").entries()) {
      if (!fits(line)) continue;
      if (matches.length === most) return { matches, truncated: true };
      matches.push({ path: name, line: index + 1, text: shown(line) });
    }
  }
  return { matches };
}

async function* textsUnder(
  root: Root,
  start: string,
  signal?: AbortSignal,
): AsyncGenerator<[string, string]> {
  if (!(await stat(start)).isDirectory()) {
    yield [root.nameOf(start), await readText(start, root.nameOf(start))];
    return;
  }
  for await (const [path, entry] of walk(start, { signal })) {
    if (!entry.isFile()) continue;
    try {
      yield [root.nameOf(path), await readText(path)];
    } catch (error) {
      // A folder may hold pictures and the like.
      if (!GraphError.is(error)) throw error;
    }
  }
}
