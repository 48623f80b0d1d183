import type { Graph, StoredRecord } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import { type CronTrigger, type Timetable, tickText } from "@graph/spec/internal";
import type { Parts } from "../parts.ts";
import type { Entry } from "./catalog.ts";
import { handedOver, launch, render, type Warn } from "./launch.ts";

/** What all replicas know of a trigger. It has no namespace, so that erasing cannot bring a tick back. */
type Mark = {
  /** Every tick up to this time has been dealt with. */
  at: number;
  /** The last run that it started. */
  run?: string;
  /** It was removed from the folder, so if it comes back it has missed nothing. */
  isRemoved?: boolean;
};

const KIND = "trigger-tick/1";
/** A tick that a live server is later than this for counts as missed. */
const LONGEST_DELAY_MS = 60_000;
/** A server that has just started gives the others this long, before it takes their late ticks for missed. */
const HEAD_START_MS = 3000;
const REMOVED_KEPT_MS = 30 * 86_400_000;

/** Starts the runs of one cron trigger. */
export class Ticker {
  entry: Entry<CronTrigger>;
  /** Until then there is nothing to do, so the store is not asked. */
  dueAt = 0;
  readonly #parts: Parts;
  readonly #timetable: Timetable;
  readonly #warn: Warn;
  /** When this process first saw the trigger. */
  readonly #since: number;
  #hasRead = false;
  #lastProblem = "";

  constructor(parts: Parts, entry: Entry<CronTrigger>, timetable: Timetable, since: number, warn: Warn) {
    this.#parts = parts;
    this.entry = entry;
    this.#timetable = timetable;
    this.#since = since;
    this.#warn = warn;
  }

  /** When to call `catchUp` next, if not to try something again. */
  nextAfter(now: number): number {
    return this.dueAt > now ? this.dueAt : this.#timetable.next(now);
  }

  /** Deals with the ticks up to `now`. It never rejects: what fails is tried again at the next call. */
  async catchUp(now: number): Promise<void> {
    try {
      while (this.dueAt <= now && this.entry.graph) await this.#step(this.entry.graph, now);
      this.#lastProblem = "";
    } catch (error) {
      const problem = `A tick cannot start yet, and will be tried again. ${messageOf(error)}`;
      if (problem !== this.#lastProblem && Object(error).code !== "closed") this.#say(problem);
      this.#lastProblem = problem;
    }
  }

  async remove(now: number): Promise<void> {
    const mark = await this.#read();
    if (mark) await this.#swap({ ...mark, isRemoved: true }, mark, now + REMOVED_KEPT_MS);
  }

  /** Moves the mark on by one tick, unless another replica does so first. */
  async #step(graph: Graph, now: number): Promise<void> {
    const mark = await this.#read();
    if (!mark || (mark.isRemoved && !this.#hasRead)) {
      await this.#swap(
        { at: Math.max(mark?.at ?? 0, this.#since), ...(mark?.run && { run: mark.run }) },
        mark,
      );
      return;
    }
    this.#hasRead = true;
    const last = mark.run === undefined ? undefined : await handedOver(this.#parts, mark.run);
    const first = this.#timetable.next(mark.at);
    if (first > now) {
      if (mark.at > now + LONGEST_DELAY_MS)
        this.#say(
          `Its ticks up to ${tickText(mark.at)} are taken already. Check the clocks of all replicas.`,
        );
      this.dueAt = first;
      return;
    }
    const tick = this.#choose(mark, first, now);
    if (tick > first && now - first < LONGEST_DELAY_MS && now < this.#since + HEAD_START_MS) {
      this.dueAt = this.#since + HEAD_START_MS;
      return;
    }

    let isOurs: boolean;
    if (this.entry.trigger.overlap === "skip" && (last?.status === "running" || last?.status === "paused")) {
      isOurs = await this.#swap({ at: tick, run: last.id }, mark);
      if (isOurs)
        this.#say(
          `The tick of ${tickText(tick)} is skipped, since run "${last.id}" is still ${last.status}.`,
        );
    } else isOurs = await this.#start(graph, tick, mark);
    if (isOurs && tick > first)
      this.#say(`Ticks were missed from ${tickText(first)} on. Only the latest counts: ${tickText(tick)}.`);
  }

  /** Of the ticks that were missed, only the latest. One that may overlap and is merely late keeps its own run. */
  #choose(mark: Mark, first: number, now: number): number {
    const isMerelyLate = now - Math.max(first, this.#since) < LONGEST_DELAY_MS;
    const missedUntil = isMerelyLate && this.entry.trigger.overlap === "allow" ? this.#since : now;
    return this.#timetable.latest(mark.at, missedUntil) ?? first;
  }

  #start(graph: Graph, tick: number, mark: Mark): Promise<boolean> {
    const { key, trigger } = this.entry;
    const name =
      graph.plan.name
        .replace(/[^\w-]+/g, "-")
        .replace(/^-/, "")
        .slice(0, 100) || "tick";
    const id = `${name}-${tickText(tick).replace(/[-:]/g, "")}-${key.slice(0, 10)}`;
    const input = render(trigger.input ?? {}, { tick: tickText(tick) });
    const claim = { record: this.#record({ at: tick, run: id }), expected: mark };
    return launch(this.#parts, { id, graph, input, namespace: trigger.namespace, claim }, this.#warn);
  }

  async #read(): Promise<Mark | undefined> {
    const query = { kind: KIND, key: this.entry.key, now: Date.now() };
    const [record] = await this.#parts.extensions.store.records(query);
    return record?.value as Mark | undefined;
  }

  async #swap(mark: Mark, expected: Mark | undefined, expiresAt?: number): Promise<boolean> {
    return this.#parts.extensions.store.swapRecord(
      { ...this.#record(mark), expiresAt },
      expected,
      Date.now(),
    );
  }

  #record(value: Mark): StoredRecord {
    return { kind: KIND, key: this.entry.key, value };
  }

  #say(message: string): void {
    this.#warn(`${this.entry.path}, "${this.entry.trigger.cron}": ${message}`);
  }
}
