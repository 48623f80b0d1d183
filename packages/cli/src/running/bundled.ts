import { existsSync } from "node:fs";
import { sep } from "node:path";
import { type Graph, type Json, load } from "@graph/runtime";
import { EXAMPLES_FOLDER } from "../assets.ts";
import { note } from "../print/streams.ts";
import { graphsIn } from "./graphs.ts";
import { LOAD_OPTIONS } from "./load-options.ts";

// graph_looper's users run two of the examples by name, with that program's flags.

function inLooperFormat({ file }: Graph): string | undefined {
  const other = file?.startsWith(EXAMPLES_FOLDER + sep) && file.replace(/\.graph\.yaml$/, ".looper.yaml");
  return other && other !== file && existsSync(other) ? other : undefined;
}

/** Only a graph_looper file has a state file, so `--state` runs the example as it is written in that format. */
export async function withStateFile(graph: Graph): Promise<Graph> {
  const file = inLooperFormat(graph);
  // Its reader cannot edit it, and so has no use for warnings.
  return file ? { ...(await load(file, LOAD_OPTIONS)), diagnostics: [] } : graph;
}

/** graph_looper passes over a variable that a graph does not read, and an example cannot be edited to declare one. */
export function withoutUnread(vars: Record<string, Json>, graph: Graph): Record<string, Json> {
  if (!inLooperFormat(graph)) return vars;
  const known = graphsIn(graph.plan).flatMap((plan) => Object.keys(plan.vars ?? {}));
  const unread = Object.keys(vars).filter((name) => !known.includes(name));
  for (const name of unread)
    note(`${graph.plan.name} does not read the variable "${name}". It has: ${known.join(", ")}.`, "yellow");
  return Object.fromEntries(Object.entries(vars).filter(([name]) => known.includes(name)));
}
