import { didYouMean, GraphError } from "@graph/spec/errors";
import { getOwn } from "@graph/spec/json";
import { type GraphPlan, loadPatternsFor, type ToolEntry } from "@graph/spec/plan";
import type { OpenTools, Tool, ToolPluginContext } from "../extensions/tool.ts";
import { namesOf } from "../jobs/run-names.ts";
import type { Services } from "../jobs/services.ts";
import { openEmbeddings } from "../models/embeddings.ts";
import { type BoundTool, bindTool } from "./bind.ts";
import { commandSource } from "./command-source.ts";
import { type GivenTool, isAiSdkTool } from "./given.ts";
import { pluginSource } from "./plugin-source.ts";
import { stockOf, type ToolStock } from "./stock.ts";

const BUILT_IN_SOURCES = { plugin: pluginSource, command: commandSource };

export function unregisteredTool(name: string, registered: Iterable<string>): GraphError {
  const advice = 'Give it a "run" under "tools", or register it with the runtime.';
  return new GraphError(
    "unknown-tool",
    `There is no tool "${name}". ${advice}${didYouMean(name, registered)}`,
  );
}

type Warn = (code: string, message: string) => void;

/** Finds a run's tools by the names that its graphs use, and closes the sources that it opened. */
export class Toolbox {
  readonly #services: Services;
  /** By entry and not by graph: a child inherits its parent's, and must not start a second server. */
  readonly #opened = new Map<string, Promise<ToolStock>>();
  readonly #keys = new WeakMap<ToolEntry, string>();
  readonly #sources: Promise<OpenTools>[] = [];
  readonly #closing = new AbortController();

  constructor(services: Services) {
    this.#services = services;
  }

  /** A source's alias alone means all of its tools. */
  async find(name: string, graph: GraphPlan, warn: Warn): Promise<BoundTool[]> {
    const [prefix = name] = name.split(".");
    const alias = getOwn(graph.tools, name) || !getOwn(graph.tools, prefix)?.source ? name : prefix;
    const { tools, offered = tools, faults, warnings } = await this.#open(alias, graph);
    for (const message of warnings?.splice(0) ?? [])
      warn("faulty-tool", this.#services.environment.hide(message));
    if (alias === name) return offered;
    const tool = tools.find((candidate) => candidate.name === name);
    if (tool) return [tool];
    if (this.#services.isDryRun) return [this.#bindInert(name, undefined, getOwn(graph.tools, alias))];
    const fault = faults?.get(name);
    if (fault) throw new GraphError("invalid-tool", `The tool "${name}" cannot be used. ${fault}`);
    throw new GraphError(
      "unknown-tool",
      `"${alias}" has no tool "${name}".${didYouMean(
        name,
        tools.map((other) => other.name),
      )}`,
    );
  }

  async findOne(name: string, graph: GraphPlan, warn: Warn): Promise<BoundTool> {
    const tools = await this.find(name, graph, warn);
    const tool = tools.length === 1 ? tools[0] : tools.find((candidate) => candidate.name === name);
    if (tool) return tool;
    throw new GraphError(
      "unknown-tool",
      `"${name}" has ${tools.length} tools, so name one, such as "${tools[0]?.name ?? `${name}.tool`}".`,
    );
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#sources.map(async (source) => (await source).close?.()));
  }

  #open(alias: string, graph: GraphPlan): Promise<ToolStock> {
    const entry = getOwn(graph.tools, alias);
    if (entry && !this.#keys.has(entry)) {
      // A plugin may keep each graph's data apart.
      const owner = entry.source?.kind === "plugin" && this.#declaring(alias, graph).name;
      this.#keys.set(entry, JSON.stringify([entry, owner]));
    }
    const key = `${alias} ${entry && this.#keys.get(entry)}`;
    let opened = this.#opened.get(key);
    if (!opened) {
      opened = this.#load(alias, entry ?? {}, graph).then(async (stock) => {
        await loadPatternsFor(stock.tools.map(({ input }) => input));
        return stock;
      });
      this.#opened.set(key, opened);
      // A retry should try to open it again.
      opened.catch(() => this.#opened.delete(key));
    }
    return opened;
  }

  /** The graph that `graph` inherits the entry from, or else itself. */
  #declaring(alias: string, graph: GraphPlan): GraphPlan {
    if (graph.redeclared?.includes(alias)) return graph;
    const parent = this.#services.program.nodes.find(({ child }) => child?.plan === graph)?.graph.plan;
    const entryIn = ({ tools }: GraphPlan): string => JSON.stringify(getOwn(tools, alias));
    return parent && entryIn(parent) === entryIn(graph) ? this.#declaring(alias, parent) : graph;
  }

  async #load(alias: string, entry: ToolEntry, graph: GraphPlan): Promise<ToolStock> {
    const services = this.#services;
    if (entry.source?.kind === "memory") {
      const { memory, only } = entry.source.config;
      const tools = (await import("./memory-tools.ts")).memoryTools(services, String(memory));
      // One description cannot stand for three tools, so it says what the memory is for.
      const { description: about, ...rest } = entry;
      return stockOf(alias, { tools }, only, (name, tool) =>
        this.#bind(name, { ...tool, description: [tool.description, about].filter(Boolean).join(" ") }, rest),
      );
    }
    const registered = entry.run || entry.source ? undefined : services.extensions.tools.get(alias);
    if (services.isDryRun) {
      const known = registered ?? (entry.run && services.program.imported.export(entry.run));
      return { tools: [this.#bindInert(alias, known, entry)] };
    }
    if (registered) return { tools: [this.#bind(alias, await asTool(alias, registered), entry)] };
    const exported = entry.run
      ? ((await services.load(entry.run)) as GivenTool | Tool["run"])
      : !entry.source && services.program.imported.tool(alias);
    if (exported) {
      const tool =
        typeof exported === "function"
          ? { name: alias, description: "", input: entry.defaultInput ?? { type: "object" }, run: exported }
          : await asTool(alias, exported);
      return { tools: [this.#bind(alias, tool, entry)] };
    }
    if (!entry.source) throw unregisteredTool(alias, services.extensions.tools.keys());

    const { kind, config, dir } = entry.source;
    if (kind === "graph") {
      const declared = { name: alias, description: "", input: {}, run: () => null };
      return { tools: [{ ...this.#bind(alias, declared, entry), isGraph: true }] };
    }
    const source = services.extensions.toolSources.get(kind) ?? getOwn(BUILT_IN_SOURCES, kind)?.(services);
    if (!source) {
      throw new GraphError(
        "unknown-tool",
        `The tool "${alias}" needs a tool source for "${kind}", and the runtime has none. Pass one in toolSources.`,
      );
    }
    const { signal } = this.#closing;
    const context: ToolPluginContext = {
      alias,
      graph: this.#declaring(alias, graph).name,
      run: namesOf(services),
      runFile: services.run.start.file && services.resolve(services.run.start.file),
      dir: services.resolve(dir),
      signal,
      embeddings: (model) => openEmbeddings(services, model, graph.models, signal, namesOf(services)),
    };
    const opening = Promise.resolve(source.open(services.environment.expand(config), context));
    this.#sources.push(opening);
    const opened = await opening;
    const tools = await Promise.all(opened.tools.map((tool) => asTool(tool.name, tool)));
    return stockOf(alias, { tools, faults: opened.faults }, config.only, (name, tool) =>
      this.#bind(name, tool, entry),
    );
  }

  #bind(name: string, tool: Tool, entry: ToolEntry): BoundTool {
    return bindTool(name, tool, entry, this.#services.environment);
  }

  /** In a dry run a tool takes anything, since its arguments may be placeholders, and does nothing. */
  #bindInert(name: string, tool: unknown, entry: ToolEntry = {}): BoundTool {
    const { description, needsApproval } = Object(tool);
    const inert = {
      name,
      description: typeof description === "string" ? description : "",
      input: { type: "object" },
      run: () => `(${name})`,
    };
    const approve = needsApproval === true || entry.approve;
    return this.#bind(name, inert, { ...entry, approve, input: undefined, with: undefined });
  }
}

async function asTool(name: string, given: GivenTool): Promise<Tool> {
  return isAiSdkTool(given) ? (await import("./ai-sdk/tool.ts")).adapt(name, given) : given;
}
