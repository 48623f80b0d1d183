import type { LeaderStatus } from "@graph/agents/client";
import { memoryStore, type Store } from "@graph/runtime";
import { expect, vi } from "vitest";
import { type Script, type StrictServer, strictServer } from "../../providers/test/strict/server.ts";
import { echo, eventually, Home } from "./support.ts";

/** One store that several leaders in this process reach, as they would a server. */
export class Network {
  readonly store = memoryStore();
  readonly followers = new Map<string, Set<() => void>>();
  readonly #kinds = new Set<string>();
  server!: StrictServer;

  /** A machine for each name, all with the same config, of which those in `up` are started. */
  static async of(
    agents: Record<string, object>,
    { script = echo as Script, rest = {}, files = {}, names = ["one", "two"], up = names } = {} as {
      script?: Script;
      rest?: object;
      files?: Record<string, string | object>;
      names?: string[];
      up?: string[];
    },
  ) {
    const network = new Network();
    network.server = await strictServer(script);
    const machines = names.map((name) => new Machine(network, name, files));
    for (const machine of machines) machine.configure(agents, rest);
    for (const machine of machines) if (up.includes(machine.name)) await machine.start();
    return Object.assign(machines, { network });
  }

  note(kind: string): void {
    this.#kinds.add(kind);
  }

  /** All records but those of the hosts. */
  async carried() {
    const kinds = [...this.#kinds].filter((kind) => /^colony .* (files|messages) /.test(kind));
    return (await Promise.all(kinds.map((kind) => this.store.records({ kind, now: Date.now() })))).flat();
  }

  isEmptied(): Promise<void> {
    return eventually(async () => expect(await this.carried()).toEqual([]));
  }
}

export class Machine extends Home {
  readonly name: string;
  readonly network: Network;
  /** Called before and after each write of a record. The write waits for what it gives. */
  onWrite?: (kind: string, isDone: boolean) => unknown;
  #cut: Promise<void> | undefined;
  #mend = () => {};

  constructor(network: Network, name: string, files: Record<string, string | object> = {}) {
    super(files);
    this.name = name;
    this.network = network;
    this.server = network.server;
  }

  override start(options = {}): Promise<void> {
    vi.stubEnv("XDG_RUNTIME_DIR", this.at("run"));
    return super.start({ host: this.name, runtime: { store: this.#connect() }, ...options });
  }

  /** The colony's records hang from now on, with no error. */
  cut(): void {
    this.#cut = new Promise((resolve) => (this.#mend = resolve));
  }

  mend(): void {
    this.#cut = undefined;
    this.#mend();
  }

  all(): Promise<LeaderStatus> {
    return this.ask("Status") as Promise<LeaderStatus>;
  }

  /** Waits until every file that was queued for another host has been taken. */
  async isDelivered(): Promise<void> {
    await eventually(async () =>
      expect((await this.all()).hosts?.filter((host) => host.undelivered > 0)).toEqual([]),
    );
    await this.network.isEmptied();
  }

  #connect(): Store {
    const { store, followers } = this.network;
    const own: Partial<Store> = {
      sharesObjects: false,
      close() {},
      records: async (query) => {
        await this.#cut;
        return store.records(query);
      },
      swapRecord: async (record, expected, now) => {
        this.network.note(record.kind);
        await this.#cut;
        await this.onWrite?.(record.kind, false);
        const isDone = store.swapRecord(record, expected, now);
        await this.onWrite?.(record.kind, true);
        return isDone;
      },
      announce(id) {
        for (const hear of followers.get(id) ?? []) hear();
      },
      follow(id, hear) {
        if (!id.startsWith("colony ")) return store.follow?.(id, hear) ?? (() => {});
        followers.set(id, (followers.get(id) ?? new Set()).add(hear));
        return () => followers.get(id)?.delete(hear);
      },
    };
    return new Proxy(store, { get: (_, name) => own[name] ?? store[name]?.bind?.(store) ?? store[name] });
  }
}
