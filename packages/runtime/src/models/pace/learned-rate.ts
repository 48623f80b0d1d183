/** Near a limit that was met twice, the rate doubles in this many pauses. Elsewhere it doubles within a second. */
const CAREFUL_PAUSES = 16;
const NEAR_LIMIT = 1.25;
/** However short a pause was, the rate takes this many turns to double. */
const FEWEST_TURNS = 6;
const SHORT_PAUSE_MS = 1000;
/** Older requests say nothing of what a vendor allows now. */
const LONGEST_ROUND_MS = 60_000;

/** The requests between two pauses. */
export interface Round {
  start: number;
  sent: number;
  refused: number;
  /** How long the pause that ended it was. */
  pauseMs?: number;
  /** The fewest requests that were under way when one that was refused was sent. */
  underWay?: number;
}

/**
 * Works out from a vendor's refusals how fast it takes requests. After a pause it goes on at the rate that got through,
 * and speeds up with each request, since the limit may have lifted or another process may have stopped using it.
 */
export class LearnedRate {
  #round: Round = { start: -Infinity, sent: 0, refused: 0 };
  #perMs = Infinity;
  /** Zero after the first pause: one refusal may be chance. */
  #limit = 0;
  #pauseMs = SHORT_PAUSE_MS;
  #longestPauseMs = SHORT_PAUSE_MS;

  get intervalMs(): number {
    return 1 / this.#perMs;
  }

  get round(): Round {
    return this.#round;
  }

  /** No pause is on. If one has just ended, all the refusals that caused it are in, and the rate is set. */
  resume(now: number, isToBlame: boolean): void {
    const { start, pauseMs } = this.#round;
    if (pauseMs !== undefined && isToBlame) this.#slowDown(now, pauseMs);
    if (pauseMs === undefined && now - start <= LONGEST_ROUND_MS) return;
    this.#round = { start: now, sent: 0, refused: 0 };
  }

  /** For each turn. The same step for each is the same factor for each stretch of time. */
  speedUp(): void {
    const isBelow = this.#perMs < this.#limit;
    const isNearLimit = !isBelow && this.#perMs < this.#limit * NEAR_LIMIT;
    const doublingMs = isNearLimit
      ? CAREFUL_PAUSES * Math.max(this.#pauseMs, SHORT_PAUSE_MS, this.intervalMs)
      : Math.min(Math.max(this.#pauseMs, FEWEST_TURNS * this.intervalMs), SHORT_PAUSE_MS);
    this.#perMs = Math.min(this.#perMs + Math.LN2 / doublingMs, isBelow ? this.#limit : Infinity);
  }

  #slowDown(now: number, pauseMs: number): void {
    const { start, sent, refused } = this.#round;
    const isFirst = this.#perMs === Infinity;
    this.#pauseMs = pauseMs;
    if (sent > refused) {
      this.#longestPauseMs = Math.max(this.#longestPauseMs, pauseMs);
      // Never below one for each pause, or refusals that come by chance would slow it without end.
      this.#perMs = Math.max((sent - refused) / Math.max(1, now - start), 1 / this.#longestPauseMs);
      this.#limit = isFirst ? 0 : this.#perMs;
    } else {
      // Nothing got through, which tells nothing of the rate.
      this.#perMs = Math.min(this.#perMs, 1 / Math.min(pauseMs, SHORT_PAUSE_MS));
    }
  }
}
