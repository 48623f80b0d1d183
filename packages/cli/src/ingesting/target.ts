import { basename, resolve } from "node:path";
import { type JsonObject, load, type Plan } from "@graph/runtime";
import { didYouMean } from "@graph/spec/errors";
import { isObject } from "@graph/spec/json";
import { usageError } from "../errors.ts";
import { LOAD_OPTIONS } from "../running/load-options.ts";

/** An index to fill. Its strings may hold `${NAME}`. */
export interface IngestTarget {
  /** The retrieval plugin's. */
  config: JsonObject;
  /** The folder that its paths start from. */
  dir: string;
  /** The aliases that `config.embedding` may be one of. */
  models: Plan["models"];
  /** The graph's tool that it is for, if any. */
  tool?: { graph: string; alias: string; file?: string };
}

const RETRIEVAL = /^@graph\/(toolkit\/)?plugin-retrieval$/;

/** The retrieval tool of a graph: its only one, or the one named. */
export async function targetIn(source: string, alias: string | undefined): Promise<IngestTarget> {
  const { plan, dir = ".", file } = await load(source, LOAD_OPTIONS);
  const targets = new Map<string, IngestTarget>();
  for (const [name, { source }] of Object.entries(plan.tools)) {
    if (source?.kind !== "plugin" || !RETRIEVAL.test(String(source.config.plugin))) continue;
    const { config } = source.config;
    targets.set(name, {
      config: isObject(config) ? config : {},
      dir: resolve(dir, source.dir),
      models: plan.models,
      tool: { graph: plan.name, alias: name, file: file && basename(file) },
    });
  }
  const names = [...targets.keys()];
  if (names.length === 0) throw usageError(`"${source}" has no tool with plugin: "@graph/plugin-retrieval".`);
  if (alias === undefined && names.length > 1)
    throw usageError(`Say which tool to ingest for, with --tool: ${names.join(", ")}.`);
  const target = targets.get(alias ?? (names[0] as string));
  if (target) return target;
  throw usageError(`"${source}" has no retrieval tool "${alias}".${didYouMean(alias ?? "", names)}`);
}
