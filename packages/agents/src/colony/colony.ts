import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { didYouMean, GraphError } from "@graph/spec/errors";
import type { Agent } from "../config/agent.ts";
import { type Config, parseAgent, secretsOf } from "../config/load.ts";
import type { Catalog } from "../folders/catalog.ts";
import { Servers } from "../models/servers.ts";
import { Executables } from "../tools/executables.ts";
import { Mind, type Shared } from "../turns/mind.ts";
import { CHAT_NAMESPACE, Chats } from "./chats.ts";
import { Worker } from "./worker.ts";

const SETTLE_MS = 250;
const MOST_SPAWNED = 20;

/** The agents that are running. */
export class Colony {
  config: Config;
  readonly chats: Chats;
  readonly #workers = new Map<string, Worker>();
  readonly #shared: Shared;
  readonly #log: (line: string) => void;
  /** Changes take turns. */
  #changing: Promise<unknown> = Promise.resolve();
  #lastTime = 0;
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

  get workers(): Worker[] {
    return [...this.#workers.values()];
  }

  get #agents(): Agent[] {
    return this.workers.map(({ mind }) => mind.agent);
  }

  find(name: string): Worker {
    const worker = this.#workers.get(name);
    if (worker) return worker;
    throw new GraphError(
      "unknown-agent",
      `There is no agent "${name}".${didYouMean(name, this.#workers.keys())}`,
    );
  }

  /** Starts what is new, restarts what has changed, and stops all others, spawned ones too. */
  apply(config: Config): Promise<void> {
    return this.#change(async () => {
      const wanted = new Map(config.agents.map((agent) => [agent.name, agent]));
      const isSame = (worker: Worker): boolean =>
        worker.isOpen &&
        config.written.settle_ms === this.config.written.settle_ms &&
        isDeepStrictEqual(worker.mind.agent, wanted.get(worker.mind.agent.name));
      await Promise.all(
        this.workers.filter((worker) => !isSame(worker)).map((worker) => this.#remove(worker, false)),
      );
      this.config = config;
      this.#shared.executables.forgetBroken();
      await this.#add(config.agents.filter(({ name }) => !this.#workers.has(name)));
      for (const worker of this.workers) worker.wake();
    });
  }

  spawn(name: string, given: unknown): Promise<void> {
    return this.#change(async () => {
      const [agent, warnings] = parseAgent(name, given, this.config);
      const { max_spawned_agents: most = MOST_SPAWNED } = this.config.written;
      if (this.#workers.has(name))
        throw new GraphError("agent-exists", `There is an agent "${name}" already.`);
      if (this.#workers.size - this.config.agents.length >= most)
        throw new GraphError(
          "too-many-agents",
          `${most} agents have been spawned, which is max_spawned_agents.`,
        );
      for (const warning of warnings) this.#log(warning);
      await this.#add([agent]);
      const worker = this.find(name);
      if (worker.isOpen) return worker.wake();
      const { problem = "" } = await worker.status();
      await this.#remove(worker, false);
      throw new GraphError("agent-failed", problem);
    });
  }

  /** Nobody waits any more for the chats that an earlier leader left. */
  async cancelLostChats(): Promise<void> {
    const runtime = this.workers[0]?.mind.runs.runtime;
    for (const { id } of (await runtime?.list({ status: "running", namespace: CHAT_NAMESPACE })) ?? [])
      await runtime?.takeUp(id, { signal: AbortSignal.abort() }).catch(() => {});
  }

  async close(): Promise<void> {
    const closing = this.#change(async () => {
      await Promise.all(this.workers.map((worker) => this.#remove(worker, true)));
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
      const mind = new Mind(agent, this.#shared, (line) => this.#log(`${agent.name}: ${line}`));
      const worker = new Worker(mind, {
        catalog,
        settleMs: this.config.written.settle_ms ?? SETTLE_MS,
        isOnCycle: () => this.#isOnCycle(agent),
        published: (paths) => {
          for (const each of this.workers) {
            const own = paths.filter((path) => each.mind.agent.inputs.includes(dirname(path)));
            if (own.length > 0) each.note(own);
          }
        },
        nextTime: () => (this.#lastTime = Math.max(Date.now(), this.#lastTime + 1)),
      });
      this.#workers.set(agent.name, worker);
      return worker;
    });
    await Promise.all(added.map((worker) => worker.open()));
  }

  async #remove(worker: Worker, isShutdown: boolean): Promise<void> {
    this.#workers.delete(worker.mind.agent.name);
    await this.chats.stop(worker.mind);
    await worker.close(isShutdown);
  }

  /** Whether what it writes can come back to it. */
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
