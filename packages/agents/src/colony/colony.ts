import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { didYouMean, GraphError } from "@graph/spec/errors";
import { type Agent, providersOf } from "../config/agent.ts";
import { type Config, parseAgent, secretsOf } from "../config/load.ts";
import { SETTLE_MS } from "../config/shape.ts";
import type { Catalog } from "../folders/catalog.ts";
import { Servers } from "../models/servers.ts";
import { KeptRuns } from "../sources/kept-runs.ts";
import type { Live } from "../sources/source-files.ts";
import type { Copy } from "../sources/sources.ts";
import { Executables } from "../tools/executables.ts";
import { Mind } from "../turns/mind.ts";
import type { Shared } from "../turns/shared.ts";
import { CHAT_NAMESPACE, Chats } from "./chats.ts";
import { type Flow, flowOf, isOnCycle } from "./cycles.ts";
import { noteMoves } from "./moves.ts";
import { AgentRunner } from "./runner.ts";
import { forReload } from "./set-aside.ts";
import { watchersOf } from "./watchers.ts";

const MOST_SPAWNED = 20;

/** The rest of a colony that spans machines. */
export interface Elsewhere {
  /** Its agents. */
  flows(): readonly Flow[];
  /** Agents here have written these files. */
  onWritten(paths: readonly string[]): void;
  /** Agents here have started or stopped. */
  onChanged(): Promise<void>;
}

/** The agents that are running on this machine. */
export class Colony {
  config: Config;
  elsewhere: Elsewhere | undefined;
  /** Set if the colony spans machines. */
  readonly host: string | undefined;
  readonly chats: Chats;
  readonly #runners = new Map<string, AgentRunner>();
  /** Those of graphs that a reload has changed or removed, while their last run is at work. */
  readonly #retired = new Set<Mind>();
  readonly #shared: Shared;
  readonly #log: (line: string) => void;
  /** The last change in the queue. Reloads, spawns and the shutdown run one at a time. */
  #changing: Promise<unknown> = Promise.resolve();
  #lastTime = 0;
  #isStarted = false;
  #isClosed = false;

  constructor(
    config: Config,
    catalog: Catalog,
    runtime: Shared["runtime"],
    log: (line: string) => void,
    host?: string,
  ) {
    const { dir } = config;
    this.host = host;
    this.config = config;
    this.chats = new Chats(catalog);
    this.#log = log;
    this.#shared = {
      dir,
      catalog,
      host,
      runtime,
      servers: new Servers(dir, log),
      executables: new Executables(dir, log),
      secrets: () => secretsOf({ ...this.config, agents: [...this.config.agents, ...this.#agents] }),
      spawn: (name, given) => this.spawn(name, given),
    };
  }

  get runners(): AgentRunner[] {
    return [...this.#runners.values()];
  }

  get #agents(): Agent[] {
    return this.runners.map(({ mind }) => mind.agent);
  }

  /** Of the agents on all hosts. */
  get #flows(): Flow[] {
    return [...this.#agents.map(flowOf), ...(this.elsewhere?.flows() ?? [])];
  }

  find(name: string): AgentRunner {
    const runner = this.#runners.get(name);
    if (runner) return runner;
    const names = this.#flows.map((flow) => flow.name);
    if (names.includes(name))
      throw new GraphError(
        "unknown-agent",
        `The config of the host "${this.host}" has "${name}" on another host.`,
      );
    throw new GraphError("unknown-agent", `There is no agent "${name}".${didYouMean(name, names)}`);
  }

  /** Has the agents that watch these finished files take them, without waiting for them to settle. */
  published(paths: readonly string[]): void {
    for (const each of this.runners) {
      const own = paths.filter((path) => each.mind.agent.inputs.includes(dirname(path)));
      if (own.length > 0) each.note(own);
    }
  }

  /** Undefined unless a source wrote this file, with this content. */
  fromSource(path: string, hash: string): { live?: Live } | undefined {
    return this.runners.map(({ sources }) => sources?.find(path, hash)).find(Boolean);
  }

  /** The first agent here that takes the copy as input keeps such copies, as if the source were its own. */
  async adopt(copy: Copy): Promise<void> {
    const keeper = this.#agents.find(({ inputs }) => inputs.includes(dirname(copy.path)));
    const sources = keeper && this.#runners.get(keeper.name)?.sources;
    if (sources) await sources.adopt(copy);
    else this.published([copy.path]);
  }

  /** Starts what is new, restarts what has changed, and stops all others, spawned ones too. */
  apply(config: Config): Promise<void> {
    return this.#change(async () => {
      const here = config.agents.filter(({ host }) => host === this.host);
      const wanted = new Map(here.map((agent) => [agent.name, agent]));
      const isSame = (runner: AgentRunner): boolean =>
        runner.isOpen &&
        config.written.settle_ms === this.config.written.settle_ms &&
        isDeepStrictEqual(runner.mind.agent, wanted.get(runner.mind.agent.name));
      await Promise.all(
        this.runners.filter((runner) => !isSame(runner)).map((runner) => this.#remove(runner, false)),
      );
      this.config = config;
      this.#shared.executables.forgetBroken();
      noteMoves(config, this.host, this.#shared.catalog);
      await this.#add(here.filter(({ name }) => !this.#runners.has(name)));
      await this.elsewhere?.onChanged();
      for (const runner of this.runners) runner.retry(this.#isStarted ? forReload : () => []);
      this.#isStarted = true;
    });
  }

  spawn(name: string, given: unknown): Promise<void> {
    return this.#change(async () => {
      const [agent, warnings] = parseAgent(name, given, this.config);
      const { max_spawned_agents: most = MOST_SPAWNED } = this.config.written;
      if (agent.written.host !== undefined && agent.written.host !== this.host)
        throw new GraphError("unknown-host", `This leader is not the host "${agent.written.host}".`);
      if (this.#flows.some((flow) => flow.name === name))
        throw new GraphError("agent-exists", `There is an agent "${name}" already.`);
      if (this.#runners.size - this.config.agents.filter(({ host }) => host === this.host).length >= most)
        throw new GraphError(
          "too-many-agents",
          `${most} agents have been spawned, which is max_spawned_agents.`,
        );
      for (const warning of warnings) this.#log(warning);
      await this.#add([agent]);
      const runner = this.find(name);
      if (runner.isOpen) {
        await this.elsewhere?.onChanged();
        return runner.wake();
      }
      const { problem = "" } = await runner.status();
      await this.#remove(runner, false);
      throw new GraphError("agent-failed", problem);
    });
  }

  /** Cancels the chats that an earlier leader left running, since their clients have gone. */
  async cancelLostChats(): Promise<void> {
    const runtime = this.runners[0]?.mind.runs.runtime;
    const marks = this.#shared.catalog.openChats();
    const own = marks.all();
    // The others may be those of a host that is only cut off for now.
    for (const { id } of (await runtime?.list({ status: "running", namespace: CHAT_NAMESPACE })) ?? [])
      if (own.has(id) || this.host === undefined)
        await runtime?.takeUp(id, { signal: AbortSignal.abort() }).catch(() => {});
    for (const id of own) marks.remove(id);
  }

  async close(): Promise<void> {
    const closing = this.#change(async () => {
      await Promise.all(this.runners.map((runner) => this.#remove(runner, true)));
      await Promise.all([...this.#retired].map((mind) => mind.close()));
      await this.#shared.servers.keep([]);
    });
    this.#isClosed = true;
    await closing;
  }

  #change(work: () => Promise<void>): Promise<void> {
    if (this.#isClosed) return Promise.reject(new GraphError("closed", "The leader is shutting down."));
    const changed = this.#changing.then(work);
    this.#changing = changed.catch(() => {});
    return changed;
  }

  async #add(agents: readonly Agent[]): Promise<void> {
    const { catalog, servers } = this.#shared;
    await servers.keep(
      [...this.#agents, ...agents]
        .flatMap(providersOf)
        .flatMap((provider) => (provider.type === "openai" ? provider : [])),
    );
    const added = agents.map((agent) => {
      const { runtime } = this.#shared;
      const keptRuns = new KeptRuns(agent.name, catalog, runtime.store, {
        isFed: () =>
          [...this.config.agents, ...this.#agents].some(
            ({ sources, inputs: [first = ""] }) => sources.length > 0 && agent.inputs.includes(first),
          ),
        isFromSource: ({ path, hash }) => this.fromSource(path, hash) !== undefined,
      });
      const shared = { ...this.#shared, runtime: keptRuns.noting(runtime) };
      const mind = new Mind(agent, shared, (line) => this.#log(`${agent.name}: ${line}`));
      const runner = new AgentRunner(mind, {
        dir: this.#shared.dir,
        catalog,
        keptRuns,
        watchersOf: (folder) => watchersOf(this, catalog, agent.name, folder),
        settleMs: this.config.written.settle_ms ?? SETTLE_MS,
        isOnCycle: () => isOnCycle(agent, this.#flows),
        published: (paths) => {
          this.published(paths);
          this.elsewhere?.onWritten(paths);
        },
        nextTime: () => (this.#lastTime = Math.max(Date.now(), this.#lastTime + 1)),
      });
      this.#runners.set(agent.name, runner);
      return runner;
    });
    await Promise.all(added.map((runner) => runner.open()));
  }

  async #remove(runner: AgentRunner, isShutdown: boolean): Promise<void> {
    this.#runners.delete(runner.mind.agent.name);
    await this.chats.stop(runner.mind);
    await runner.close(isShutdown);
    if (!isShutdown && runner.mind.agent.graph) this.#retire(runner.mind).catch(() => {});
  }

  /** To close it at once would cut off the work in flight, which the changed agent would then do again. */
  async #retire(mind: Mind): Promise<void> {
    const turn = this.#shared.catalog.turn(mind.agent.name);
    this.#retired.add(mind);
    if (turn) await mind.runs.rested(turn.run);
    await mind.close();
    this.#retired.delete(mind);
  }
}
