import type { Clock } from "../../platform/clock.ts";
import { LearnedRate, type Round } from "./learned-rate.ts";

/** A vendor that lets nothing through for longer is down for now, and a run is better failed and resumed. */
export const LONGEST_WAIT_MS = 600_000;
const DEFAULT_PAUSE_MS = 1000;
const LONGEST_OWN_PAUSE_MS = 15_000;
/** After this many pauses in a row with no answer, it is an outage and no longer a queue. */
const OUTAGE_PAUSES = 4;
/** Requests take unequal times to arrive, so a given rate is not used up entirely. */
const RATE_MARGIN = 1.05;
/** The first request is slow to arrive, since it loads the SDK and connects. */
const FIRST_REQUEST_MS = 1000;
/** How late a timer may ring and still keep its beat. */
const SLACK_MS = 40;
const FORGET_AFTER_MS = 60_000;

/** A call that waits for its turn. */
export interface Waiter {
  proceed(): void;
  /** Its wait has become an outage, or is a queue again. */
  outageChanged(): void;
  giveUp(): void;
}

/** Spaces the requests of all runs to one model with one key, first come first served. */
export class Pace {
  /** What the vendor said when it last refused. */
  refusal = "";
  readonly #clock: Clock;
  readonly #learned = new LearnedRate();
  readonly #waiting = new Set<Waiter>();
  #givenIntervalMs = 0;
  #pausedUntil = 0;
  #nextTurn = 0;
  #lastStart = 0;
  #isConnecting = false;
  /** The pauses since a call last got through. */
  #blocked: { since: number; pauses: number } | undefined;
  #stopTimer: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  set rate(perSecond: number) {
    this.#givenIntervalMs = (RATE_MARGIN * 1000) / perSecond;
  }

  /** No call has got through since the last refusal. */
  get isBlocked(): boolean {
    return this.#blocked !== undefined;
  }

  get isOutage(): boolean {
    return (this.#blocked?.pauses ?? 0) >= OUTAGE_PAUSES;
  }

  /** What it has learned is out of date. */
  get isIdle(): boolean {
    return this.#waiting.size === 0 && this.#clock.now() - this.#due > FORGET_AFTER_MS;
  }

  get #intervalMs(): number {
    return Math.max(this.#givenIntervalMs, this.#learned.intervalMs);
  }

  get #due(): number {
    return Math.max(this.#nextTurn, this.#pausedUntil);
  }

  /** Takes a turn if that needs no waiting. */
  tryTurn(): boolean {
    const now = this.#clock.now();
    if (this.#waiting.size > 0 || now < this.#due) return false;
    this.#takeTurn(now);
    return true;
  }

  join(waiter: Waiter): void {
    this.#waiting.add(waiter);
    if (!this.#stopTimer) this.#advance();
  }

  leave(waiter: Waiter): void {
    this.#waiting.delete(waiter);
    // A timer would keep the process alive.
    if (this.#waiting.size === 0) this.#advance();
  }

  /** Whether a turn that was given `at` that time still holds: the call may have waited for a slot since. */
  confirm(at: number): boolean {
    const now = this.#clock.now();
    if (now < this.#pausedUntil) return false;
    this.#learned.resume(now);
    if (now - at > SLACK_MS) {
      if (now < this.#lastStart + this.#intervalMs) return false;
      this.#nextTurn = Math.max(this.#nextTurn, now + this.#intervalMs);
    }
    this.#lastStart = now;
    return true;
  }

  sent(): Round {
    return this.#learned.count();
  }

  /** A request has ended in any way but a refusal for the rate. */
  ended(gotThrough: boolean): void {
    const { isOutage } = this;
    if (gotThrough) this.#blocked = undefined;
    if (gotThrough && isOutage) this.#tellWaiters();
    if (!this.#isConnecting) return;
    this.#isConnecting = false;
    this.#nextTurn = Math.min(this.#nextTurn, this.#clock.now() + this.#intervalMs);
    this.#advance();
  }

  /** Pauses all calls. Gives the length of the pause, or undefined if they are to give up. */
  refused(round: Round, refusal: string, askedMs: number = DEFAULT_PAUSE_MS): number | undefined {
    const now = this.#clock.now();
    this.refusal = refusal;
    this.#blocked ??= { since: now, pauses: 0 };
    const blockedMs = now - this.#blocked.since;
    const pauseMs = Math.ceil(Math.max(1, askedMs, Math.min(blockedMs / 4, LONGEST_OWN_PAUSE_MS)));
    // Requests that were under way together are one refusal.
    if (round.pauseMs === undefined && ++this.#blocked.pauses === OUTAGE_PAUSES) this.#tellWaiters();
    round.refused++;
    round.pauseMs = Math.min(pauseMs, LONGEST_WAIT_MS);
    if (blockedMs >= LONGEST_WAIT_MS || askedMs > LONGEST_WAIT_MS) {
      for (const waiter of this.#waiting) waiter.giveUp();
      return undefined;
    }
    this.#pausedUntil = Math.max(this.#pausedUntil, now + pauseMs);
    return pauseMs;
  }

  #tellWaiters(): void {
    for (const waiter of this.#waiting) waiter.outageChanged();
  }

  #takeTurn(now: number): void {
    this.#learned.resume(now);
    this.#learned.speedUp();
    this.#isConnecting = this.#nextTurn === 0 && this.#givenIntervalMs > 0;
    const beat = this.#isConnecting ? now + FIRST_REQUEST_MS : Math.max(this.#due, now - SLACK_MS);
    this.#nextTurn = beat + this.#intervalMs;
  }

  #advance(): void {
    this.#stopTimer?.();
    this.#stopTimer = undefined;
    const now = this.#clock.now();
    for (const waiter of this.#waiting) {
      if (now < this.#due) {
        this.#stopTimer = this.#clock.at(this.#due, () => this.#advance());
        return;
      }
      this.#waiting.delete(waiter);
      this.#takeTurn(now);
      waiter.proceed();
    }
  }
}
