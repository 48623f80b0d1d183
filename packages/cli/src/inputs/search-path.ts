import { readdir } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { load } from "@graph/runtime";
import { foldersOfFormats, LOAD_OPTIONS } from "../running/load-options.ts";

export interface FoundGraph {
  name: string;
  description: string;
  file: string;
}

/** The valid graphs in the folders of GRAPH_PATH and its kin. */
export async function graphsOnPath(): Promise<FoundGraph[]> {
  const folders = [...(process.env.GRAPH_PATH ?? "").split(delimiter), ...foldersOfFormats()].filter(Boolean);
  const found = new Map<string, FoundGraph>();
  for (const folder of folders) {
    for (const entry of await readdir(folder).catch(() => [])) {
      const [, name] = /^(.+?)(\.graph)?\.(ya?ml|json)$/.exec(entry) ?? [];
      if (name === undefined || found.has(name)) continue;
      const file = join(folder, entry);
      const graph = await load(file, LOAD_OPTIONS).catch(() => undefined);
      if (graph) found.set(name, { name, description: graph.plan.description?.trim() ?? "", file });
    }
  }
  return [...found.values()];
}
