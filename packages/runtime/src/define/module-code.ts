import { messageOf } from "@graph/spec/errors";
import { plainText } from "@graph/spec/internal/text";
import type { GraphCode } from "../code.ts";
import type { Platform } from "../platform/platform.ts";
import type { DefinedGraph } from "./defined.ts";
import { importDefined } from "./import-defined.ts";
import { StandIns } from "./stand-ins.ts";

/** A `*.graph.ts`, and its path from the root graph unless it is the root. */
export type GraphModule = { file: string; included?: string };

/** Runs share a program only if they have the same object as their code. */
const latest = new Map<string, { graphs: DefinedGraph[]; code: GraphCode }>();

/** The inline code that a run's files have now. A run that needs none of it, or is only to be cancelled, can do without them. */
export async function codeOfModules(platform: Platform, modules: readonly GraphModule[]): Promise<GraphCode> {
  const standIns = new StandIns(platform);
  const graphs: DefinedGraph[] = [];
  const advice = "Put it back, or fork the run onto the edited graph.";
  for (const { file } of modules) {
    try {
      const text = await platform.readText(file);
      if (text === undefined) throw new Error("The file is gone.");
      graphs.push(await importDefined(platform, file, plainText(text)));
    } catch (error) {
      return { inline: { functions: {}, advice: `Cannot load "${file}". ${messageOf(error)}` } };
    }
  }
  const key = JSON.stringify(modules);
  const known = latest.get(key);
  if (known?.graphs.every((graph, at) => graph === graphs[at])) return known.code;
  for (const [at, { file, included }] of modules.entries())
    standIns.addModule(graphs[at] as DefinedGraph, file, included);
  standIns.readAll();
  const files = modules.map(({ file }) => `"${file}"`).join(" or ");
  const code = { inline: { ...standIns.inline, advice: `It is no longer in ${files}. ${advice}` } };
  latest.set(key, { graphs, code });
  return code;
}
