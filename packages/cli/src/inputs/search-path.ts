import { readdir } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { nodePlatform } from "@graph/runtime/internal";
import { check } from "@graph/spec";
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
      const [, name] = /^(.+?)((\.graph)?\.(ya?ml|json)|\.graph\.ts)$/.exec(entry) ?? [];
      if (name === undefined || found.has(name)) continue;
      const file = join(folder, entry);
      const description = await descriptionOf(file).catch(() => undefined);
      if (description !== undefined) found.set(name, { name, description, file });
    }
  }
  return [...found.values()];
}

/** Undefined if the graph is invalid. A listing runs no code, so one that is or includes TypeScript is taken on trust. */
async function descriptionOf(file: string): Promise<string | undefined> {
  const { readText: read } = nodePlatform;
  const { plan, diagnostics } = await check((await read(file)) ?? "", {
    file,
    read,
    formats: LOAD_OPTIONS.formats,
  });
  if (plan) return plan.description?.trim() ?? "";
  return diagnostics.some(({ code }) => code === "invalid-module") ? "" : undefined;
}
