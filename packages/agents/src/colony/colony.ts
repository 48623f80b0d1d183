import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { didYouMean, GraphError } from "@graph/spec/errors";
import type { Agent } from "../config/agent.ts";
import { type Config, parseAgent, secretsOf } from "../config/load.ts";
import type { Catalog } from "../folders/catalog.ts";
import { Servers } from "../models/servers.ts";
import { KeptRuns } from "../sources/kept-runs.ts";
import { Executables } from "../tools/executables.ts";
import { Mind, type Shared } from "../turns/mind.ts";
import { CHAT_NAMESPACE, Chats } from "./chats.ts";
import { AgentRunner } from "./runner.ts";
import { forReload } from "./set-aside.ts";

const SETTLE_MS = 250;
const MOST_SPAWNED = 20;

/** The agents that are running. */
export class Colony {
  config: Config;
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

  constructor(config: Config, catalog: Catalog, runtime: Shared["runtime"], log: (line: string) => void) {
    const { dir } = config;
    this.config = config;
    this.chats = new Chats(catalog);
    this.#log = log;
    this.#shared = {
      dir,
      catalog,
      runtime,
      servers: new Servers(dir, log),
      executables: new Executables(dir, log),
      secrets: () => secretsOf({ ...this.config, agents: this.#agents }),
      spawn: (name, given) => this.spawn(name, given),
    };
  }

  get runners(): AgentRunner[] {
    return [...this.#runners.values()];
  }

  get #agents(): Agent[] {
    return this.runners.map(({ mind }) => mind.agent);
  }

  find(name: string): AgentRunner {
    const runner = this.#runners.get(name);
    if (runner) return runner;
    throw new GraphError(
      "unknown-agent",
      `There is no agent "${name}".${didYouMean(name, this.#runners.keys())}`,
    );
  }

  /** Starts what is new, restarts what has changed, and stops all others, spawned ones too. */
  apply(config: Config): Promise<void> {
    return this.#change(async () => {
      const wanted = new Map(config.agents.map((agent) => [agent.name, agent]));
      const isSame = (runner: AgentRunner): boolean =>
        runner.isOpen &&
        config.written.settle_ms === this.config.written.settle_ms &&
        isDeepStrictEqual(runner.mind.agent, wanted.get(runner.mind.agent.name));
      await Promise.all(
        this.runners.filter((runner) => !isSame(runner)).map((runner) => this.#remove(runner, false)),
      );
      this.config = config;
      this.#shared.executables.forgetBroken();
      await this.#add(config.agents.filter(({ name }) => !this.#runners.has(name)));
      for (const runner of this.runners) runner.retry(this.#isStarted ? forReload : () => []);
      this.#isStarted = true;
    });
  }

  spawn(name: string, given: unknown): Promise<void> {
    return this.#change(async () => {
      const [agent, warnings] = parseAgent(name, given, this.config);
      const { max_spawned_agents: most = MOST_SPAWNED } = this.config.written;
      if (this.#runners.has(name))
        throw new GraphError("agent-exists", `There is an agent "${name}" already.`);
      if (this.#runners.size - this.config.agents.length >= most)
        throw new GraphError(
          "too-many-agents",
          `${most} agents have been spawned, which is max_spawned_agents.`,
        );
      for (const warning of warnings) this.#log(warning);
      await this.#add([agent]);
      const runner = this.find(name);
      if (runner.isOpen) return runner.wake();
      const { problem = "" } = await runner.status();
      await this.#remove(runner, false);
      throw new GraphError("agent-failed", problem);
    });
  }

  /** Cancels the chats that an earlier leader left running, since their clients have gone. */
  async cancelLostChats(): Promise<void> {
    const runtime = this.runners[0]?.mind.runs.runtime;
    for (const { id } of (await runtime?.list({ status: "running", namespace: CHAT_NAMESPACE })) ?? [])
      await runtime?.takeUp(id, { signal: AbortSignal.abort() }).catch(() => {});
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
      [...this.#agents, ...agents].flatMap(({ provider }) => (provider?.type === "openai" ? provider : [])),
    );
    const added = agents.map((agent) => {
      const { runtime } = this.#shared;
      const keptRuns =
        agent.sources.length > 0 ? new KeptRuns(agent.name, catalog, runtime.store) : undefined;
      const shared = { ...this.#shared, runtime: keptRuns?.noting(runtime) ?? runtime };
      const mind = new Mind(agent, shared, (line) => this.#log(`${agent.name}: ${line}`));
      const runner = new AgentRunner(mind, {
        dir: this.#shared.dir,
        catalog,
        keptRuns,
        settleMs: this.config.written.settle_ms ?? SETTLE_MS,
        isOnCycle: () => this.#isOnCycle(agent),
        published: (paths) => {
          for (const each of this.runners) {
            const own = paths.filter((path) => each.mind.agent.inputs.includes(dirname(path)));
            if (own.length > 0) each.note(own);
          }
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

  /** Whether the agent's output can come back to it as input, through any chain of agents. */
  #isOnCycle(agent: Agent): boolean {
    const agents = this.#agents;
    const followers = ({ output, tool_output, stream_output }: Agent): Agent[] =>
      agents.filter(({ inputs }) =>
        [output[0], tool_output, stream_output].some((folder) => folder && inputs.includes(folder)),
      );
    const reached = new Set(followers(agent));
    for (const each of reached) for (const next of followers(each)) reached.add(next);
    return reached.has(agent);
  }
}
