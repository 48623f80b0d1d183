import { GraphError } from "@graph/spec/errors";
import { getOwn, type Json, mapValues } from "@graph/spec/json";
import {
  featuresOf,
  type Plan,
  type PlanNode,
  readScript,
  type ScriptedAnswer,
  type ToolEntry,
} from "@graph/spec/plan";
import type { RunEvent } from "../../events.ts";
import type { Tool, ToolSource } from "../../extensions/tool.ts";
import { behaviourOf } from "../../nodes/index.ts";
import { type Clock, sleep } from "../../platform/clock.ts";
import type { RuntimeOptions } from "../../runs/options.ts";
import { toolsByName } from "../../tools/given.ts";
import type { Given, TestOptions } from "./case.ts";
import { splitToolKey, toolKeys } from "./check-given.ts";
import { AnswerLists, type GraphIndex, nodesOf, toolsOf } from "./graph-index.ts";

const SOURCE = "stand-in";
/** The engine's own tools. They have no effect beyond the run's store and the commands and tools inside them. */
const HARMLESS = new Set<string | undefined>(["graph", "memory"]);
/** An answer without a value gets a placeholder. */
const PLACEHOLDER = { $delay_ms: 0 };

/** The aliases that the case does not script, and that are harmless in every graph that has them. */
function harmlessTools(given: Given, names: GraphIndex): Set<string> {
  const aliases = new Set(names.tools.keys());
  for (const key of given.tools.keys()) aliases.delete(names.aliasOf(splitToolKey(key).tool) ?? key);
  for (const { plan, graph } of names.nodes)
    for (const alias of toolsOf(plan).map((tool) => names.aliasOf(tool) ?? tool))
      if (!HARMLESS.has(getOwn(graph.tools, alias)?.source?.kind)) aliases.delete(alias);
  return aliases;
}

/** Replaces the commands and tools that a case does not list as `live` with ones that give scripted results. */
export class StandIns {
  readonly #given: Given;
  readonly #names: GraphIndex;
  readonly #clock: Clock;
  readonly #callsModels: boolean;
  readonly #liveTools: ReadonlySet<string>;
  readonly #script: Map<string, Json>;
  readonly #results: AnswerLists<ScriptedAnswer>;
  /** By `context.key`. A result is picked when the call is made, since approvals can change the order in which calls run. */
  readonly #calls = new Map<string, { keys: string[]; picked?: ScriptedAnswer }>();
  readonly #keys = new Map<string, string>();
  /** The commands and tools that were asked for a result which the case does not give. */
  readonly unscripted = new Set<string>();

  constructor(given: Given, names: GraphIndex, clock: Clock, callsModels: boolean) {
    this.#callsModels = callsModels;
    this.#given = given;
    this.#names = names;
    this.#clock = clock;
    this.#results = new AnswerLists(given.tools);
    const { commands, tools } = given.live;
    // A placeholder would spoil the answers of real models.
    this.#liveTools = callsModels ? new Set([...tools, ...harmlessTools(given, names)]) : tools;
    const notLive = names.commands.filter((path) => !commands.has(path));
    this.#script = new Map([
      ...notLive.map((path): [string, Json] => [path, PLACEHOLDER]),
      ...[...given.mock].filter(([path]) => !commands.has(names.generalPath(path))),
    ]);
  }

  isLive(tool: string): boolean {
    return this.#liveTools.has(this.#names.aliasOf(tool) ?? tool);
  }

  isScripted(path: string): boolean {
    return this.#names.matchingPaths(path).some((key) => this.#script.has(key));
  }

  mayDoRealWork(path: string): boolean {
    const node = this.#names.node(path) as PlanNode;
    const usesLiveTool = toolsOf(node).some((tool) => this.isLive(tool));
    const { mocks, runs, hasEffects = false } = behaviourOf(node);
    const isScripted = this.isScripted(path);
    if (this.#callsModels && featuresOf(node).models && !isScripted) return true;
    // The script has only its model's replies, so the rest of its work is done.
    if (mocks === "replies") return usesLiveTool || runs === "code" || featuresOf(node).attach !== undefined;
    if (isScripted) return false;
    return usesLiveTool || hasEffects;
  }

  /** The plan, with no way left to reach a tool that is not live. Its `input` and `approve` still hold. */
  plan(): Plan {
    const entry = ({ run: _run, source, with: fixed, ...kept }: ToolEntry): ToolEntry => ({
      ...kept,
      // Fixed arguments stay hidden, and no longer read the environment.
      with: mapValues(fixed ?? {}, () => null),
      ...(source && { source: { kind: SOURCE, config: {}, dir: source.dir } }),
    });
    const plan = structuredClone(this.#names.program.plan);
    for (const graph of new Set(Array.from(nodesOf(plan, this.#callsModels), (node) => node.graph)))
      graph.tools = mapValues(graph.tools, (tool, alias) => (this.isLive(alias) ? tool : entry(tool)));
    return plan;
  }

  /** A stand-in for one of `sdkTools` differs from it only in its work. */
  options(
    { providers, tools = [], toolSources = [] }: TestOptions,
    sdkTools: Map<string, Tool>,
  ): RuntimeOptions {
    const mock = Object.fromEntries(this.#script);
    const mentioned = new Set([
      ...this.#names.nodes.flatMap(({ plan }) => toolsOf(plan)),
      ...Array.from(this.#given.tools.keys(), (key) => splitToolKey(key).tool),
      ...[...readScript(mock).values()]
        .flat()
        .flatMap(({ toolCalls = [] }) => toolCalls.map(({ name }) => name)),
    ]);
    // A source that is not run cannot list its tools, so its stand-in offers those that the graph and the case
    // mention.
    const source: ToolSource = {
      apiVersion: 1,
      kind: SOURCE,
      open: (_config, { alias }) => {
        const inner = [...mentioned].filter((name) => name.startsWith(`${alias}.`));
        const names = inner.length > 0 ? inner.map((name) => name.slice(alias.length + 1)) : [alias];
        return { tools: names.map((name) => this.#tool(name)) };
      },
    };
    const notLive = [...this.#names.tools.keys()].filter((alias) => !this.isLive(alias));
    const standIn = (alias: string): Tool => {
      const tool = this.#tool(alias);
      return { ...tool, ...sdkTools.get(alias), run: tool.run };
    };
    return {
      mock,
      providers,
      tools: Object.fromEntries([...toolsByName(tools), ...notLive.map((alias) => [alias, standIn(alias)])]),
      toolSources: [...toolSources, source],
    };
  }

  onEvent(event: RunEvent): void {
    if (event.event === "start") {
      const key = this.#names.matchingPaths(event.node).find((path) => this.#script.has(path));
      if (key !== undefined && this.#script.get(key) === PLACEHOLDER) this.unscripted.add(key);
    }
    if (event.event !== "tool_call" && event.event !== "tool_result") return;
    const keys = toolKeys(`${event.node}/${event.tool}`, this.#names);
    const picked = event.event === "tool_call" ? this.#results.take(keys) : undefined;
    const call = `${event.task} ${event.call}`;
    if (event.event === "tool_call") this.#keys.set(call, event.key as string);
    this.#calls.set(this.#keys.get(call) as string, { keys, picked });
  }

  #tool(name: string): Tool {
    return {
      name,
      description: "",
      input: { type: "object" },
      run: async (_args, { key, signal, update }) => {
        // A call that failed is made again under the same key, and gets the next result.
        const { keys = [name], picked = this.#results.take(keys) } = this.#calls.get(key) ?? {};
        const { value = `(${keys.at(-1)})`, error, delayMs, updates = [] } = picked ?? {};
        if (!picked) this.unscripted.add(keys.at(-1) as string);
        if (delayMs) await sleep(this.#clock, delayMs, signal);
        if (error) throw new GraphError(error.code, error.message);
        for (const patch of updates) update(patch);
        return value;
      },
    };
  }
}
