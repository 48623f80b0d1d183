const FIRST_HOLD_MS = 4000;
const LONGEST_HOLD_MS = 128_000;
const GROWTH_MS = 1000;

/**
 * Works out from a vendor's refusals whether it limits the requests that are under way at once, and to how many.
 * A refusal does not say which kind of limit it met, but only this kind refuses twice at the same number.
 */
export class LearnedPlaces {
  /** How many were under way at the last refusal. */
  #last = 0;
  #places = Infinity;
  #extra = 0;
  #holdMs = 0;
  #growsAt = 0;

  /** When there is a place for one more, if none of those that are `taken` is given up first. */
  freeAt(taken: number): number {
    return taken < this.#places + this.#extra ? 0 : this.#growsAt;
  }

  /** Past the limit, it tries ever more places, since the limit may have lifted. */
  take(taken: number, now: number): void {
    if (taken < this.#places + this.#extra) return;
    this.#extra = 2 * this.#extra || 1;
    this.#growsAt = now + GROWTH_MS;
  }

  /** Whether a request was refused for the number that were `underWay` when it was sent. */
  explains(underWay: number): boolean {
    return underWay > 0 && underWay === this.#last;
  }

  /** Once for each pause, with the fewest that were under way for any of its refusals. */
  learn(underWay: number, now: number): void {
    const isLimit = this.explains(underWay);
    this.#last = underWay;
    this.#places = isLimit ? underWay : Infinity;
    this.#extra = 0;
    this.#holdMs = isLimit ? Math.min(2 * this.#holdMs || FIRST_HOLD_MS, LONGEST_HOLD_MS) : 0;
    this.#growsAt = now + this.#holdMs;
  }
}
