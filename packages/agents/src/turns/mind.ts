import { resolve } from "node:path";
import { type Graph, type Json, load, type ToolSource } from "@graph/runtime";
import { inputOf, mediaFieldsOf, placesIn } from "@graph/server/internal";
import { GraphError } from "@graph/spec/errors";
import { isObject } from "@graph/spec/json";
import { isSamePlan, type ToolEntry } from "@graph/spec/plan";
import type { Agent } from "../config/agent.ts";
import type { MediaJob } from "../config/media-models.ts";
import { Cache } from "../context/cache.ts";
import { compress } from "../context/compress.ts";
import { type Conversation, type Entry, tokensIn } from "../context/entry.ts";
import { fit, mostTokens } from "../context/fit.ts";
import { arrange } from "../context/request.ts";
import { type Instructions, readSystem } from "../folders/system.ts";
import { MediaModel } from "../models/media-model.ts";
import { Model } from "../models/model.ts";
import { Router } from "../routes/router.ts";
import { AllowedFolders } from "../tools/allowed-folders.ts";
import { guidanceOf, type Toolset, toolsetOf } from "../tools/toolset.ts";
import { inputWithMedia } from "./graph-media.ts";
import { helperOf } from "./helper.ts";
import { type TurnInput, turnPlan } from "./plan.ts";
import { Runs } from "./runs.ts";
import type { Shared } from "./shared.ts";

export interface Prepared {
  graph: Graph;
  input: Json;
  pattern: string;
  /** For `Catalog.unload`, once it is answered. */
  loaded: number;
}

/** Turns a conversation into a run, whether it comes from folders or from a chat. */
export class Mind {
  readonly agent: Agent;
  readonly runs: Runs;
  readonly log: (line: string) => void;
  readonly mediaModels: Partial<Record<MediaJob, MediaModel>> = {};
  readonly router: Router;
  readonly #leaving = new AbortController();
  readonly #shared: Shared;
  readonly #model: Model | undefined;
  #cache: Cache | undefined;
  /** The runtime prepares a plan once for each object. */
  #last: { key: string; graph: Graph } | undefined;

  constructor(agent: Agent, shared: Shared, log: (line: string) => void) {
    this.agent = agent;
    this.log = log;
    this.#shared = shared;
    this.#model = agent.provider && new Model(agent, agent.provider, shared.servers, shared.dir, log);
    const source: ToolSource = {
      apiVersion: 1,
      kind: "agent",
      open: async (_, { alias }) => ({ tools: [(await this.#toolset()).get(alias) ?? []].flat() }),
    };
    const [{ providers = [], toolSources = [], envFor }, { host }] = [shared.runtime, shared];
    const options = {
      providers: [...providers, this.#model ?? []].flat(),
      toolSources: [...toolSources, source],
      // A run goes on only where it is given its variables again. So no server or command on another machine takes it up.
      ...(host !== undefined && {
        envFor: async (run: Parameters<NonNullable<typeof envFor>>[0]) => ({
          ...(await envFor?.(run)),
          GRAPH_HOST: host,
        }),
      }),
    };
    this.runs = new Runs(agent, { ...shared.runtime, ...options }, shared.secrets, log);
    for (const job of Object.keys(agent.mediaModels) as MediaJob[])
      this.mediaModels[job] = new MediaModel(job, agent, shared, log);
    this.router = new Router(agent, this.mediaModels, shared.catalog.routed, log);
  }

  /** Aborts when the agent is stopping, which leaves its unfinished speech and pictures to the next. */
  get leaving(): AbortSignal {
    return this.#leaving.signal;
  }

  leave(): void {
    this.#leaving.abort(new GraphError("closed", "The agent has stopped."));
  }

  /** What a turn has to read. `room` is what the messages of a request may take, in tokens. */
  async needs(signal: AbortSignal): Promise<{ room: number; hasHistory: boolean; graph?: Graph }> {
    if (this.agent.graph) {
      const graph = await this.#load();
      return { room: Infinity, hasHistory: placesIn(graph.plan).list !== undefined, graph };
    }
    await this.#model?.ready(0, signal);
    return { room: this.#model?.space(this.agent.sampling?.max_len).room ?? Infinity, hasHistory: true };
  }

  /** Whether the agent is a graph, and now another than this run has. */
  async hasChangedSince(run: string): Promise<boolean> {
    const graph = this.agent.graph ? await this.#load().catch(() => undefined) : undefined;
    return graph !== undefined && !isSamePlan(await this.runs.runtime.plan(run), graph.plan);
  }

  /** `graph` saves reading the agent's file a second time. */
  async prepare(conversation: Conversation, signal: AbortSignal, graph?: Graph): Promise<Prepared> {
    const { agent } = this;
    if (agent.unavailable) throw new GraphError("missing-model", agent.unavailable);
    const { entries, constraint, pattern } = await readSystem(
      agent.system,
      this.#shared.catalog.passedOver(agent.name, this.log),
    );
    const toolset: Toolset = constraint ? new Map() : await this.#toolset();
    const said = (texts: (string | undefined)[]): Entry[] =>
      texts.flatMap((text) => (text?.trim() ? { role: "system", text: text.trim() } : []));
    const system = [
      ...said([agent.prompt]),
      ...entries,
      ...said([...conversation.system, guidanceOf(toolset)]),
    ];
    const latest =
      conversation.latest.length > 0 ? conversation.latest : [{ role: "user", text: "" } as const];
    const model = this.#model;
    if (!model)
      return {
        ...(await this.#ofGraph(graph ?? (await this.#load()), [...system, ...conversation.history], latest)),
        pattern,
        loaded: 0,
      };

    await model.ready(tokensIn([...system, ...conversation.history, ...latest]), signal);
    const room =
      model.space(agent.sampling?.max_len).room -
      mostTokens(JSON.stringify([...toolset.values()].map(({ description, input }) => [description, input])));
    const helper = helperOf(agent, model, signal, this.log);
    const compressed = await compress(agent, system, conversation, { context: model.context, room }, () => {
      this.#cache ??= new Cache(agent.compression_db_path);
      return { helper, cache: this.#cache, scope: conversation.scope };
    });
    const { texts, last } = this.#shared.catalog.loaded(conversation.scope);
    const input: TurnInput = {
      scope: conversation.scope,
      messages: fit(arrange(agent, compressed, texts, latest), room),
    };
    return {
      graph: this.#graphFor(toolset, constraint),
      input: input as unknown as Json,
      pattern,
      loaded: last,
    };
  }

  /** Runs in progress are left so that they can be resumed. */
  async close(): Promise<void> {
    await Promise.all([
      this.runs.runtime.close(),
      ...Object.values(this.mediaModels).map((model) => model.close()),
    ]);
    this.#cache?.close();
  }

  #toolset(): Promise<Toolset> {
    const { dir, catalog, spawn, executables } = this.#shared;
    const allowed = new AllowedFolders(this.agent, dir);
    return toolsetOf(
      { agent: this.agent, dir, allowed, spawn, load: catalog.load.bind(catalog) },
      executables,
    );
  }

  #graphFor(toolset: Toolset, constraint: Instructions["constraint"]): Graph {
    const tools = [...toolset].map(([name, { asksFirst }]): [string, ToolEntry] => [
      name,
      { source: { kind: "agent", config: {}, dir: "." }, ...(asksFirst && { approve: true }) },
    ]);
    const key = JSON.stringify([tools, constraint]);
    if (this.#last?.key !== key)
      this.#last = {
        key,
        graph: { plan: turnPlan(this.agent, Object.fromEntries(tools), constraint), dir: this.#shared.dir },
      };
    return this.#last.graph;
  }

  /** The file is read for each turn, so an edit needs no reload. */
  #load(): Promise<Graph> {
    const { dir, runtime } = this.#shared;
    const name = this.agent.graph as string;
    return load(/[./]/.test(name) ? resolve(dir, name) : name, {
      formats: runtime.formats,
      read: runtime.read,
      searchPaths: [dir, ...(runtime.searchPaths ?? [])],
    });
  }

  /** A graph answers one message. Any before it that have no answer are history. */
  async #ofGraph(
    graph: Graph,
    earlier: Entry[],
    latest: readonly Entry[],
  ): Promise<Pick<Prepared, "graph" | "input">> {
    const { text: content, media = [], path } = latest.at(-1) as Entry;
    const history = [...earlier, ...latest.slice(0, -1)].flatMap(({ role, text: content }) =>
      role === "tool" || content === "" ? [] : { role, content },
    );
    const messages = [...history, { role: "user", content } as const];
    const { properties = {}, required = [] } = graph.plan.input;
    const forFiles = mediaFieldsOf(graph.plan);
    if (forFiles.length > 0) {
      // A graph that needs a file gets one that has text too, such as a PDF.
      const files = path && forFiles.some(({ isRequired }) => isRequired) ? [path] : media;
      return { graph, input: await inputWithMedia(graph.plan, messages, files) };
    }
    const input = inputOf(graph.plan, messages);
    if (!("attachments" in properties)) {
      for (const path of media.filter((each) => !each.startsWith("data:")))
        this.log(
          `A file is left out. "${path}" is media, and the graph has no input of the type media, or named "attachments".`,
        );
      return { graph, input };
    }
    const fields = isObject(input)
      ? input
      : { [required.find((field) => field !== "attachments") ?? "message"]: input };
    return { graph, input: { ...fields, attachments: media } };
  }
}
