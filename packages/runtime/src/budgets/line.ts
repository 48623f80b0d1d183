import type { CostReservation, Reserved, Store } from "../extensions/store.ts";
import type { Clock } from "../platform/clock.ts";
import { dayOf } from "../stores/summary.ts";
import { endOrphans } from "./orphans.ts";
import { periodOf } from "./period.ts";
import { readBudget } from "./record.ts";
import type { BudgetLimits } from "./types.ts";

const MOST_AT_ONCE = 100;
const FIRST_POLL_MS = 20;
const LONGEST_POLL_MS = 500;
/** While the totals stand still, it looks for reservations without a holder: first after this, and then ever less often. */
const FIRST_SEARCH_MS = 1000;
const LONGEST_SEARCH_MS = 15_000;
/** Longer than a model may be silent. */
const PATIENCE_MS = 15 * 60_000;
const ROUNDING = 1e-9;

/** How a budget stood when a call was decided. */
export interface Standing extends Omit<Reserved, "made"> {
  maxCost: number;
  per: BudgetLimits["per"];
  day: string;
  renewsAt: number;
}

/** A call that needs a reservation. It hears one of the last four. */
export interface Applicant {
  readonly isWanted: boolean;
  /** The least that it can do with, in USD. */
  readonly least: number;
  /** What it asks for if no more than `room` can be had. */
  wish(room: number): Omit<CostReservation, "day">;
  waits(): void;
  /** Its last wish is reserved. */
  granted(standing: Standing): void;
  /** It cannot fit, or with `isStuck` has waited in vain. */
  refused(standing: Standing, isStuck: boolean): void;
  /** The budget was removed. */
  freed(): void;
  failed(error: unknown): void;
}

const lines = new WeakMap<Store, Map<string, Line>>();

/** One process's calls that wait for a namespace's budget, in order. However many they are, one request at a time asks for them. */
export class Line {
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #namespace: string;
  #waiting: Applicant[] = [];
  /** What the first must make do with, since nothing is in flight that could give any back. */
  #cut: { applicant: Applicant; room: number } | undefined;
  #still = { totals: "", since: 0, searchAt: 0, pollMs: 0 };
  #hasNews = false;
  #endSleep: (() => void) | undefined;

  static join(store: Store, clock: Clock, namespace: string, applicant: Applicant): void {
    const ofStore = lines.get(store) ?? new Map<string, Line>();
    const known = ofStore.get(namespace);
    const line = known ?? new Line(store, clock, namespace);
    lines.set(store, ofStore.set(namespace, line));
    line.#waiting.push(applicant);
    if (line.#endSleep) applicant.waits();
    if (!known) line.#serve();
  }

  /** A reservation has ended, or a call has left. */
  static wake(store: Store, namespace: string): void {
    const line = lines.get(store)?.get(namespace);
    if (!line) return;
    line.#hasNews = true;
    line.#endSleep?.();
  }

  private constructor(store: Store, clock: Clock, namespace: string) {
    this.#store = store;
    this.#clock = clock;
    this.#namespace = namespace;
  }

  async #serve(): Promise<void> {
    while (this.#waiting.length > 0) {
      this.#hasNews = false;
      try {
        await this.#round();
      } catch (error) {
        for (const applicant of this.#waiting.splice(0, MOST_AT_ONCE)) applicant.failed(error);
      }
      this.#waiting = this.#waiting.filter(({ isWanted }) => isWanted);
    }
    lines.get(this.#store)?.delete(this.#namespace);
  }

  async #round(): Promise<void> {
    const { maxCost, per } = (await readBudget(this.#store, this.#namespace, this.#clock.now())) ?? {};
    if (maxCost === undefined) {
      for (const applicant of this.#waiting.splice(0)) applicant.freed();
      return;
    }
    const now = this.#clock.now();
    const [day, { since, renewsAt }, cut] = [dayOf(now), periodOf({ per }, now), this.#cut];
    this.#cut = undefined;
    const wanted = this.#waiting
      .slice(0, MOST_AT_ONCE)
      .map((applicant) => ({ ...applicant.wish(applicant === cut?.applicant ? cut.room : Infinity), day }));
    const { made, spent, reserved } = await this.#store.reserve(this.#namespace, wanted, { since, maxCost });
    const standing = { maxCost, per, day, renewsAt, spent, reserved };
    for (const applicant of this.#waiting.splice(0, made)) applicant.granted(standing);
    if (made === wanted.length) return;

    const [first] = this.#waiting as [Applicant];
    const room = maxCost - spent;
    // What is spent never comes back, so these need not wait. Those that came meanwhile may have a newer budget.
    const asked = new Set(this.#waiting.slice(0, wanted.length - made));
    this.#refuse((applicant) => asked.has(applicant) && applicant.least > room + ROUNDING, standing, false);
    if (this.#waiting[0] !== first) return;
    if (reserved > 0) await this.#wait(standing);
    else if (cut?.applicant === first && cut.room === room)
      this.#refuse((each) => each === first, standing, false);
    else this.#cut = { applicant: first, room };
  }

  #refuse(isRefused: (applicant: Applicant) => boolean, standing: Standing, isStuck: boolean): void {
    const refused = this.#waiting.filter(isRefused);
    if (refused.length > 0) this.#waiting = this.#waiting.filter((each) => !isRefused(each));
    for (const applicant of refused) applicant.refused(standing, isStuck);
  }

  /** Calls in flight give back what they do not use. Those of other processes show only in the store. */
  async #wait(standing: Standing): Promise<void> {
    const now = this.#clock.now();
    const totals = [standing.spent, standing.reserved].map((amount) => amount.toFixed(9)).join();
    if (totals !== this.#still.totals)
      this.#still = { totals, since: now, searchAt: now + FIRST_SEARCH_MS, pollMs: FIRST_POLL_MS };
    const still = this.#still;
    if (now - still.since >= PATIENCE_MS) return this.#refuse(() => true, standing, true);
    if (now >= still.searchAt) {
      still.searchAt = now + Math.min(now - still.since, LONGEST_SEARCH_MS);
      return endOrphans(this.#store, this.#namespace, now);
    }
    for (const applicant of this.#waiting) applicant.waits();
    if (this.#hasNews) return;
    await new Promise<void>((resolve) => {
      const stop = this.#clock.at(now + still.pollMs, () => this.#endSleep?.());
      this.#endSleep = () => {
        stop();
        this.#endSleep = undefined;
        resolve();
      };
    });
    still.pollMs = Math.min(2 * still.pollMs, LONGEST_POLL_MS);
  }
}
