import { setTimeout as sleep } from "node:timers/promises";
import type { Json } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import * as v from "valibot";
import type { Link } from "./link.ts";
import { OUTLINE } from "./routes.ts";

/** A leader writes its record every second. One that has not for this long is unreachable, and its host is free. */
const SILENCE_MS = 10_000;
/** A record may only look old, because clocks differ. So it is watched for this long before it is taken. */
const WATCH_MS = 3000;
const LOOK_MS = 250;

const RECORD = v.object({
  version: v.literal(1),
  /** New at each start. */
  leader: v.string(),
  /** The same for each leader in one folder of one machine. */
  seat: v.string(),
  machine: v.string(),
  pid: v.number(),
  at: v.number(),
  hasLeft: v.boolean(),
  /** A hash of its config. */
  config: v.string(),
  agents: v.array(OUTLINE),
});
export type HostRecord = v.InferOutput<typeof RECORD>;
export type Own = Omit<HostRecord, "version" | "at" | "hasLeft">;

/** Holds this host's name in the store, and keeps up with who holds the others. */
export class Roster {
  readonly host: string;
  readonly own: Own;
  readonly #link: Link;
  /** `changedAt` is by this process's clock, so that clocks need not agree. */
  readonly #seen = new Map<string, { record: HostRecord; changedAt: number }>();
  #stored: Json | undefined;
  #readAt = -Infinity;
  #wroteAt = -Infinity;
  #told = "";

  constructor(link: Link, host: string, own: Own) {
    this.#link = link;
    this.host = host;
    this.own = own;
  }

  /** The last record of each other host, also of those that are down. */
  get others(): Map<string, HostRecord> {
    return new Map(
      [...this.#seen].flatMap(([host, { record }]) => (host === this.host ? [] : [[host, record]])),
    );
  }

  /** Whether the store has not answered of late, so that nothing is known of any host. */
  get isCutOff(): boolean {
    return performance.now() - this.#readAt > SILENCE_MS;
  }

  /** Whether no other leader can have become this host yet. Only then may this one take what is sent to the host. */
  get isHeld(): boolean {
    return performance.now() - this.#wroteAt < SILENCE_MS;
  }

  recordOf(host: string): HostRecord | undefined {
    return this.#seen.get(host)?.record;
  }

  /** Undefined if it is up. */
  whyUnreachable(host: string): string | undefined {
    const seen = this.#seen.get(host);
    if (this.isCutOff) return `this host, "${this.host}", has no answer from the store`;
    if (!seen) return "no leader has started there with this store";
    const time = new Date(seen.record.at).toISOString().replace(/\.\d+/, "");
    if (seen.record.hasLeft) return `its leader shut down at ${time}`;
    return performance.now() - seen.changedAt > SILENCE_MS ? `it was last heard from at ${time}` : undefined;
  }

  /** Throws `leader-exists` if another leader is this host. */
  async claim(): Promise<void> {
    const since = performance.now();
    for (let first: number | undefined; ; await sleep(LOOK_MS)) {
      await this.read();
      const held = this.recordOf(this.host);
      // The caller has locked its folder, so an earlier leader in the same seat has ended.
      if (held && !held.hasLeft && held.seat !== this.own.seat) {
        first ??= held.at;
        if (held.at !== first) throw this.#taken(held);
        if (performance.now() - since < WATCH_MS || !this.whyUnreachable(this.host)) continue;
      }
      if (await this.#write(false)) return;
    }
  }

  /** Gives the error if another leader has taken the host meanwhile. */
  async renew(): Promise<GraphError | undefined> {
    await this.read();
    const held = this.recordOf(this.host);
    if (held && held.leader !== this.own.leader && !held.hasLeft) return this.#taken(held);
    const isNews = this.#told !== JSON.stringify(this.own);
    if (isNews || performance.now() - this.#wroteAt > 2 * LOOK_MS) await this.#write(false);
    return undefined;
  }

  async leave(): Promise<void> {
    // A renewal that was on its way may come in between.
    do await this.read();
    while (this.recordOf(this.host)?.leader === this.own.leader && !(await this.#write(true)));
  }

  async read(): Promise<void> {
    let stored: Json | undefined;
    for await (const { key, value } of this.#link.list("hosts")) {
      if (key === this.host) stored = value;
      const { success, output: record } = v.safeParse(RECORD, value);
      const earlier = this.#seen.get(key);
      if (!success || earlier?.record.at === record.at) continue;
      const age = earlier ? 0 : Math.max(Date.now() - record.at, 0);
      this.#seen.set(key, { record, changedAt: performance.now() - age });
    }
    this.#stored = stored;
    this.#readAt = performance.now();
  }

  async #write(hasLeft: boolean): Promise<boolean> {
    const [told, began] = [JSON.stringify(this.own), performance.now()];
    const at = Date.now() === this.recordOf(this.host)?.at ? Date.now() + 1 : Date.now();
    const record: HostRecord = { version: 1, ...this.own, at, hasLeft };
    if (!(await this.#link.swap("hosts", this.host, this.#stored, record))) return false;
    if (hasLeft || told !== this.#told) this.#link.ring("hosts");
    [this.#told, this.#wroteAt] = [told, began];
    return true;
  }

  #taken({ pid, machine }: HostRecord): GraphError {
    return new GraphError(
      "leader-exists",
      `Process ${pid} on ${machine} is the leader of the host "${this.host}". Shut it down, or give this one another --host. Two colonies in one store each need a "colony" name.`,
    );
  }
}
