import type { Clock } from "../../platform/clock.ts";
import { LearnedPlaces } from "./learned-places.ts";
import { LearnedRate, type Round } from "./learned-rate.ts";

/** A vendor that lets nothing through for longer is down for now, and a run is better failed and resumed. */
export const LONGEST_WAIT_MS = 600_000;
const DEFAULT_PAUSE_MS = 1000;
/** Where refused requests count against a limit for each minute, only a pause of over a minute is sure to end it. */
const LONGEST_OWN_PAUSE_MS = 61_000;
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

export interface SentRequest {
  round: Round;
  /** How many others were under way when it was sent. */
  underWay: number;
}

/** Spaces the requests of all runs to one model with one key, first come first served. */
export class Pace {
  /** What the vendor said when it last refused, and why calls give up if they do. */
  refusal = "";
  readonly #clock: Clock;
  readonly #learned = new LearnedRate();
  readonly #places = new LearnedPlaces();
  readonly #waiting = new Set<Waiter>();
  /** The turns that have been given and not released. */
  #turns = 0;
  #underWay = 0;
  #givenIntervalMs = 0;
  #pausedUntil = 0;
  #nextTurn = 0;
  #lastStart = 0;
  #isConnecting = false;
  /** The pauses since a call last got through. */
  #blocked: { since: number; pauses: number } | undefined;
  /** The last refusal was for the number of requests under way. */
  #isCrowded = false;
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

  /** Those who wait are behind other calls, and not only behind refusals. */
  get isQueue(): boolean {
    return !this.isOutage || this.#isCrowded;
  }

  /** What it has learned is out of date. */
  get isIdle(): boolean {
    return this.#waiting.size + this.#turns === 0 && this.#clock.now() - this.#due > FORGET_AFTER_MS;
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
    if (this.#waiting.size > 0 || !this.#isOpen(now)) return false;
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
    this.#resume(now);
    if (now - at > SLACK_MS) {
      if (now < this.#lastStart + this.#intervalMs) return false;
      this.#nextTurn = Math.max(this.#nextTurn, now + this.#intervalMs);
    }
    this.#lastStart = now;
    return true;
  }

  sent(): SentRequest {
    const { round } = this.#learned;
    round.sent++;
    return { round, underWay: this.#underWay++ };
  }

  /** Once for each turn, when its request has ended or is not to be sent. */
  release(wasSent: boolean): void {
    const wasFull = this.#places.freeAt(this.#turns) > 0;
    this.#turns--;
    if (wasSent) this.#underWay--;
    if (wasFull) this.#advance();
  }

  /** Whether the other requests that were under way are why this one was refused. */
  isCrowdedOut({ underWay }: SentRequest): boolean {
    return this.#places.explains(underWay);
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
  refused(request: SentRequest, refusal: string, askedMs: number = DEFAULT_PAUSE_MS): number | undefined {
    const { round, underWay } = request;
    const now = this.#clock.now();
    this.refusal = refusal;
    this.#blocked ??= { since: now, pauses: 0 };
    const blockedMs = now - this.#blocked.since;
    // Requests that were under way together are one refusal.
    if (round.pauseMs === undefined) {
      this.#blocked.pauses++;
      this.#isCrowded = this.isCrowdedOut(request);
      if (this.isOutage) this.#tellWaiters();
    }
    const pauseMs = Math.ceil(Math.max(1, askedMs, this.#ownPauseMs(blockedMs)));
    round.refused++;
    round.underWay = Math.min(round.underWay ?? Infinity, underWay);
    round.pauseMs = Math.min(pauseMs, LONGEST_WAIT_MS);
    if (blockedMs >= LONGEST_WAIT_MS || askedMs > LONGEST_WAIT_MS) {
      this.refusal +=
        askedMs > LONGEST_WAIT_MS
          ? ` It asks for a wait of ${Math.ceil(askedMs / 60_000)} minutes.`
          : " No call has got through for ten minutes.";
      for (const waiter of this.#waiting) waiter.giveUp();
      return undefined;
    }
    this.#pausedUntil = Math.max(this.#pausedUntil, now + pauseMs);
    return pauseMs;
  }

  /** For when the vendor names no wait, or one that proves too short. */
  #ownPauseMs(blockedMs: number): number {
    if (this.#isCrowded) return 0;
    return Math.min(blockedMs / 2, LONGEST_OWN_PAUSE_MS, LONGEST_WAIT_MS - blockedMs);
  }

  #resume(now: number): void {
    const { underWay } = this.#learned.round;
    this.#learned.resume(now, underWay === undefined || !this.#places.explains(underWay));
    if (underWay !== undefined) this.#places.learn(underWay, now);
  }

  #isOpen(now: number): boolean {
    if (now < this.#due) return false;
    this.#resume(now);
    return now >= this.#places.freeAt(this.#turns);
  }

  #tellWaiters(): void {
    for (const waiter of this.#waiting) waiter.outageChanged();
  }

  #takeTurn(now: number): void {
    this.#places.take(this.#turns++, now);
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
      if (!this.#isOpen(now)) {
        const due = now < this.#due ? this.#due : this.#places.freeAt(this.#turns);
        this.#stopTimer = this.#clock.at(due, () => this.#advance());
        return;
      }
      this.#waiting.delete(waiter);
      this.#takeTurn(now);
      waiter.proceed();
    }
  }
}
