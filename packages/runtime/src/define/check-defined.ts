import type { CheckResult, Read } from "@graph/spec";
import { checkSource } from "../check-source.ts";
import type { GraphCode } from "../code.ts";
import type { Platform } from "../platform/platform.ts";
import { type DefinedGraph, UNNAMED } from "./defined.ts";
import { placeOf } from "./key-lines.ts";
import { baseName, folderOf, moduleOf, StandIns } from "./stand-ins.ts";

/** Gives the definition, and those of its children, to the checker as files. */
export async function checkDefined(
  platform: Platform,
  root: DefinedGraph,
  read?: Read,
): Promise<CheckResult & { dir: string; code?: GraphCode }> {
  const module = moduleOf(root, platform);
  const dir = platform.resolve(folderOf(module ?? "."));
  const { name } = root.definition;
  const label = module ?? `defineGraph(${typeof name === "string" ? JSON.stringify(name) : ""})`;
  // The checker names a graph after its file.
  const rootName = `${baseName(module ?? UNNAMED).replace(/(\.graph)?\.[cm]?[jt]sx?$/, "")}.graph.json`;
  const standIns = new StandIns(platform);
  const text = standIns.add(rootName, {
    graph: root,
    path: [],
    dir,
    locate: (path) => ({ file: label, key: placeOf(path), line: 1, column: 1, sourceLine: "", length: 0 }),
  });
  const file = platform.resolve(dir, rootName);
  return { dir, ...(await checkSource(platform, text, { file, read, standIns })) };
}
