import { didYouMean, GraphError } from "@graph/spec/errors";
import { getOwn } from "@graph/spec/json";
import { featuresOf, splitModel } from "@graph/spec/plan";
import type { Provider } from "../extensions/provider.ts";
import type { Extensions } from "../jobs/services.ts";
import { findProvider } from "../models/connect.ts";
import { Paces } from "../models/pace/paces.ts";
import { withStream } from "../models/with-stream.ts";
import { findHandler } from "../nodes/code.ts";
import type { Platform } from "../platform/platform.ts";
import { checkVersion, loadPlugin } from "../plugins.ts";
import type { Program } from "../program.ts";
import { isAiSdkTool, toolsByName } from "../tools/given.ts";
import { refuseUnusable } from "../tools/stray-keys.ts";
import { unregisteredTool } from "../tools/toolbox.ts";
import type { RuntimeOptions } from "./options.ts";

/** Of two with one name, the later wins. */
function byName<T extends object>(
  option: string,
  items: readonly T[] = [],
  name: keyof T & string,
  method: keyof T & string,
): Map<string, T> {
  const isRight = (item: T): boolean =>
    typeof item?.[name] === "string" && typeof item[method] === "function";
  if (Array.isArray(items) && items.every(isRight))
    return new Map(items.map((item) => [item[name] as string, item]));
  throw new GraphError(
    "invalid-call",
    `"${option}" must be a list of objects, each with a "${name}" and a "${method}" function.`,
  );
}

export function collectExtensions(platform: Platform, options: RuntimeOptions): Extensions {
  const given = Array.isArray(options.providers) ? options.providers.map(withStream) : options.providers;
  const providers = byName("providers", given as Provider[] | undefined, "name", "stream");
  const toolSources = byName("toolSources", options.toolSources, "kind", "open");
  for (const provider of providers.values()) checkVersion("provider", provider);
  for (const source of toolSources.values()) checkVersion("tool source", source);
  const tools = toolsByName(options.tools);
  for (const [name, tool] of tools) refuseUnusable(name, tool);
  return {
    platform,
    providers,
    paces: new Paces(platform.clock),
    toolSources,
    tools,
    handlers: options.handlers ?? {},
    builtIns: options.builtIns,
    formats: byName("formats", options.formats, "name", "check"),
  };
}

/** A caller's `model` replaces every node's, so one that cannot work is a mistake in the call. */
export function checkModel({ nodes, root }: Program, { providers }: Extensions, name: string): void {
  const callers = nodes.filter(({ plan }) => featuresOf(plan).chat);
  for (const graph of new Set(callers.length > 0 ? callers.map((node) => node.graph) : [root])) {
    const { models } = graph.plan;
    // What an alias stands for is the graph's own business, and may depend on the environment.
    if (getOwn(models, name)) continue;
    const [provider, model] = splitModel({ model: name });
    if (provider === "" || model === "") {
      throw new GraphError(
        "unknown-model",
        `The model "${name}" is neither provider/model nor an alias in "models".${didYouMean(name, Object.keys(models))}`,
      );
    }
    if (!provider.includes("${")) findProvider(providers, provider, name);
  }
}

/** Finds a missing module, plugin, handler or tool before the run has spent anything. */
export async function checkImplementations(
  program: Program,
  extensions: Extensions,
  dir: string | undefined,
): Promise<void> {
  const { platform, handlers, tools } = extensions;
  for (const { plan: node, graph } of program.nodes) {
    const { modules = [], handler, tools: used = [] } = featuresOf(node);
    for (const reference of modules) await program.modules.get(reference, platform, dir);
    if (handler && !handler.run) findHandler(handlers, handler, program);
    for (const name of used) {
      const entry = getOwn(graph.plan.tools, name) ?? getOwn(graph.plan.tools, name.split(".")[0] as string);
      const plugin = extensions.toolSources.has("plugin") ? undefined : entry?.source?.config.plugin;
      if (typeof plugin === "string" && !plugin.includes("${"))
        await loadPlugin(platform, plugin, platform.resolve(dir ?? ".", entry?.source?.dir ?? "."));
      const exported = entry?.run && (await program.modules.get(entry.run, platform, dir));
      if (isAiSdkTool(exported)) refuseUnusable(name, exported);
      if (!entry?.run && !entry?.source && !tools.has(name) && !program.imported.tool(name))
        throw unregisteredTool(name, tools.keys());
    }
  }
}
