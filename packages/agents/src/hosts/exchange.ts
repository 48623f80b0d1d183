import type { Colony } from "../colony/colony.ts";
import type { Flow } from "../colony/cycles.ts";
import { SETTLE_MS } from "../config/shape.ts";
import type { Catalog } from "../folders/catalog.ts";
import type { Link } from "./link.ts";
import { Loop } from "./loop.ts";
import { Outbox } from "./outbox.ts";
import { Receiver } from "./receiver.ts";
import type { HostRecord } from "./roster.ts";
import { foldersNamed, type Outline, type Route, routesOf } from "./routes.ts";
import { Sender } from "./sender.ts";

interface Around {
  host: string;
  link: Link;
  catalog: Catalog;
  colony: Colony;
  isHeld(): boolean;
  log(line: string): void;
}

const readBy = (agents: readonly Outline[]): string[] =>
  agents.flatMap(({ inputs, reads }) => [...inputs, ...reads]);

/** Passes files between this host's folders and the store, in both directions. */
export class Exchange {
  /** The agents on other hosts, with the paths that their folders have here. */
  flows: Flow[] = [];
  readonly outbox: Outbox;
  readonly #around: Around;
  readonly #receiver: Receiver;
  readonly #sender: Sender;
  #loops: Loop[] = [];
  #stopListening = (): void => {};
  /** By name, the folders that agents here read. */
  #folders = new Map<string, string>();
  #routes: Route[] = [];
  #records: ReadonlyMap<string, HostRecord> = new Map();
  #routed = { by: "", done: Promise.resolve() };

  constructor(around: Around) {
    const { host, link, catalog, colony, isHeld, log } = around;
    this.#around = around;
    this.outbox = new Outbox({
      catalog,
      log,
      dir: colony.config.dir,
      agents: () => colony.runners.map(({ mind }) => mind.agent.name),
      onQueued: () => this.#loops[0]?.wake(),
    });
    this.#receiver = new Receiver({
      ...{ link, host, catalog, isHeld, log },
      folderNamed: (name) => this.#folders.get(name),
      onArrived: (path, { from: host, hash, live }) =>
        live ? colony.adopt({ host, path, hash, live }) : colony.published([path]),
    });
    this.#sender = new Sender({
      ...{ link, host, transfers: catalog.transfers, outbox: this.outbox },
      liveOf: ({ path, hash }) => colony.fromSource(path, hash)?.live,
      isOpen: (lane) =>
        this.#isRouted(lane) && readBy(this.#records.get(lane.host)?.agents ?? []).includes(lane.folder),
    });
  }

  get isStarted(): boolean {
    return this.#loops.length > 0;
  }

  /** What keeps files from leaving or arriving here. */
  get problems(): string[] {
    return [...this.outbox.refused.values(), ...this.#receiver.problems];
  }

  /** By host, how many files from here it has yet to take. */
  undelivered(): Record<string, number> {
    const counts = new Map<string, number>();
    for (const state of ["queued", "begun", "stored"] as const)
      for (const total of this.#around.catalog.transfers.totals(state))
        if (this.#isRouted(total)) counts.set(total.host, (counts.get(total.host) ?? 0) + total.count);
    return Object.fromEntries(counts);
  }

  /** It does little unless the agents have changed since the last call. */
  route(
    here: readonly Outline[],
    elsewhere: ReadonlyMap<string, readonly Outline[]>,
    records: ReadonlyMap<string, HostRecord>,
  ): Promise<void> {
    const { config } = this.#around.colony;
    const settleMs = config.written.settle_ms ?? SETTLE_MS;
    const by = JSON.stringify([here, [...elsewhere], settleMs]);
    this.#records = records;
    if (by === this.#routed.by) return this.#routed.done;
    const pathsOf = (names: string[]): string[] => [...foldersNamed(names, config.dir).values()];
    this.flows = [...elsewhere.values()]
      .flat()
      .map(({ name, inputs, writes }) => ({ name, inputs: pathsOf(inputs), writes: pathsOf(writes) }));
    this.#folders = foldersNamed(readBy(here), config.dir);
    this.#routes = routesOf(config, here, elsewhere);
    this.#routed = { by, done: this.outbox.follow(this.#routes, settleMs) };
    return this.#routed.done;
  }

  start(signal: AbortSignal): void {
    if (this.isStarted) return;
    const { link, host, log } = this.#around;
    const send = async (): Promise<void> => {
      if (await this.#sender.send()) sending.wake();
    };
    const sending = new Loop(send, signal, (problem) => log(`Files for other hosts wait here. ${problem}`));
    const receiving = new Loop(
      () => this.#receiver.receive(),
      signal,
      (problem) => log(`Files from other hosts wait in the store. ${problem}`),
    );
    this.#loops = [sending, receiving];
    this.#stopListening = link.listen(`files ${host}`, () => receiving.wake());
  }

  /** Call it once the signal of `start` has aborted. */
  async close(): Promise<void> {
    this.#stopListening();
    await Promise.all(this.#loops.map(({ ended }) => ended));
    await this.outbox.close();
  }

  #isRouted({ host, folder }: { host: string; folder: string }): boolean {
    return this.#routes.some((route) => route.host === host && route.name === folder);
  }
}
