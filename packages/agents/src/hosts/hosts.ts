import { setMaxListeners } from "node:events";
import { statSync } from "node:fs";
import { hostname } from "node:os";
import type { Store } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { Colony } from "../colony/colony.ts";
import type { Agent } from "../config/agent.ts";
import type { Placement } from "../config/hosts.ts";
import { type Config, fingerprintOf } from "../config/load.ts";
import { digest } from "../digest.ts";
import type { Catalog } from "../folders/catalog.ts";
import type { Command } from "../socket/listen.ts";
import { within } from "../within.ts";
import { Calls } from "./calls.ts";
import { Exchange } from "./exchange.ts";
import { Link } from "./link.ts";
import { Loop } from "./loop.ts";
import { Mail } from "./mail.ts";
import { Roster } from "./roster.ts";
import { type Outline, outlineOf } from "./routes.ts";

const LEAVING_MS = 2000;

interface Around {
  host: string;
  store: Store;
  catalog: Catalog;
  /** The catalog's file. */
  file: string;
  colony: Colony;
  /** Another leader has become this host, while this one was cut off. */
  onReplaced(error: GraphError): void;
  log(line: string): void;
}

/** This leader's part in a colony that spans machines. All that passes between them is in records of the store. */
export class Hosts {
  readonly roster: Roster;
  readonly calls: Calls;
  readonly exchange: Exchange;
  readonly #around: Around;
  readonly #link: Link;
  readonly #mail: Mail;
  readonly #stopping = new AbortController();
  readonly #closing = new AbortController();
  readonly #cleanUps: (() => unknown)[] = [];
  /** The last that the log has said of each host. */
  readonly #said = new Map<string, string>();
  #renewing: Loop | undefined;
  #setCommands!: (commands: ReadonlyMap<string, Command["run"]>) => void;

  constructor(around: Around) {
    const { host, store, catalog, file, colony, log } = around;
    if (store.file !== undefined || store.sharesObjects)
      throw new GraphError(
        "store-not-shared",
        "This colony spans machines, so its leaders need one PostgreSQL store. Give each the same --store postgres://… or GRAPH_STORE.",
      );
    const { ino, birthtimeMs } = statSync(file);
    const [machine, leader, name] = [hostname(), crypto.randomUUID(), placementIn(colony.config).colony];
    const seat = digest(JSON.stringify([machine, file, ino, birthtimeMs]));
    // Until the agents run, the others go by what the config says.
    const agents = colony.config.agents.flatMap((agent) =>
      agent.host === host ? outlineOf(agent, colony.config) : [],
    );
    setMaxListeners(0, this.#closing.signal);
    this.#around = around;
    this.#link = new Link(store, name, this.#closing.signal);
    this.#mail = new Mail(this.#link, { host, leader });
    const config = fingerprintOf(colony.config);
    this.roster = new Roster(this.#link, host, { leader, seat, machine, pid: process.pid, config, agents });
    const commands = new Promise<ReadonlyMap<string, Command["run"]>>(
      (resolve) => (this.#setCommands = resolve),
    );
    this.calls = new Calls(this.#mail, this.roster, async (name, args, caller) => {
      const run = (await commands).get(name);
      if (run) return run(args, caller);
      throw new GraphError(
        "invalid-call",
        `The host "${host}" has no such command. Do all run the same version?`,
      );
    });
    this.exchange = new Exchange({
      host,
      catalog,
      colony,
      log,
      isHeld: () => this.roster.isHeld,
      link: new Link(store, name, this.#stopping.signal),
    });
    colony.elsewhere = {
      flows: () => this.exchange.flows,
      onWritten: (paths) => this.exchange.outbox.note(paths),
      onChanged: () => this.#changed(),
    };
  }

  /** The other hosts: those of the config, and any that only another's config has. */
  get names(): string[] {
    const up = [...this.roster.others.keys()].filter((host) => !this.roster.whyUnreachable(host));
    const all = new Set([...placementIn(this.#around.colony.config).hosts, ...up]);
    return [...all].filter((host) => host !== this.roster.host).sort();
  }

  /** By host, its agents: those that this config gives it, and those that it has besides. */
  get elsewhere(): Map<string, Outline[]> {
    const { config } = this.#around.colony;
    const configured = new Set(config.agents.map(({ name }) => name));
    const on = (host: string) => (agent: Agent) => (agent.host === host ? outlineOf(agent, config) : []);
    return new Map(
      this.names.map((host) => {
        const { agents = [], hasLeft } = this.roster.recordOf(host) ?? {};
        const others = hasLeft ? [] : agents.filter(({ name }) => !configured.has(name));
        return [host, [...config.agents.flatMap(on(host)), ...others]];
      }),
    );
  }

  /** Undefined unless the agent is on another host. */
  hostOf(agent: string): string | undefined {
    if (this.#around.colony.runners.some(({ mind }) => mind.agent.name === agent)) return undefined;
    return [...this.elsewhere].find(([, agents]) => agents.some(({ name }) => name === agent))?.[0];
  }

  /** Throws `leader-exists` if another leader is this host. */
  async claim(): Promise<void> {
    await this.roster.claim();
    const { signal } = this.#closing;
    const onProblem = (problem: string): void => this.#around.log(`No other host can be reached. ${problem}`);
    const renewing = new Loop(() => this.#renew(), this.#stopping.signal, onProblem);
    const reading = new Loop(
      async () => {
        if (this.roster.isHeld) await this.#mail.receive((message, from) => this.calls.hear(message, from));
      },
      signal,
      () => {},
    );
    this.#renewing = renewing;
    this.#cleanUps.push(
      this.#link.listen("hosts", () => renewing.wake()),
      this.#link.listen(`messages ${this.roster.host}`, () => reading.wake()),
    );
  }

  /** Until then, the commands of other hosts wait. */
  serve(commands: ReadonlyMap<string, Command["run"]>): void {
    this.#setCommands(commands);
  }

  /** The first call starts the exchange of files. */
  async #changed(): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    const { config, runners } = this.#around.colony;
    this.roster.own.config = fingerprintOf(config);
    this.roster.own.agents = runners.map(({ mind }) => outlineOf(mind.agent, config));
    this.#renewing?.wake();
    await this.#route();
    this.exchange.start(this.#stopping.signal);
  }

  /** Files that are on their way stay queued, for the next leader. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.exchange.close();
  }

  /** Frees the host's name, unless the store does not answer. */
  async leave(): Promise<void> {
    if (this.#renewing && !this.roster.isCutOff)
      await within(LEAVING_MS, this.roster.leave()).catch(() => {});
  }

  /** Also closes the store, without waiting for queries that hang on a cut link. */
  async close(): Promise<void> {
    this.#stopping.abort();
    await this.calls.close();
    this.#closing.abort();
    for (const cleanUp of this.#cleanUps) cleanUp();
    await within(LEAVING_MS, Promise.resolve(this.#around.store.close()));
  }

  /** Whether the host runs a config that differs from this one's. */
  differs(host: string): boolean {
    const record = this.roster.recordOf(host);
    return record !== undefined && !record.hasLeft && record.config !== this.roster.own.config;
  }

  async #renew(): Promise<void> {
    const { onReplaced, log } = this.#around;
    const replaced = await this.roster.renew();
    if (this.#stopping.signal.aborted) return;
    if (replaced) return onReplaced(replaced);
    if (this.#renewing?.problem) log("The store answers again.");
    for (const host of this.names) {
      const reason = this.roster.whyUnreachable(host);
      const up = this.differs(host) ? "is up, with a config that differs from this one's" : "is up";
      const news = `The host "${host}" ${reason ? `cannot be reached: ${reason}` : up}.`;
      if (this.#said.get(host) !== news) log(news);
      this.#said.set(host, news);
    }
    if (this.exchange.isStarted) void this.#route();
  }

  #route(): Promise<void> {
    return this.exchange.route(this.roster.own.agents, this.elsewhere, this.roster.others);
  }
}

const placementIn = ({ placement }: Config): Placement => placement as Placement;
