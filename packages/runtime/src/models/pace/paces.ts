import type { Clock } from "../../platform/clock.ts";
import { Pace } from "./pace.ts";

/** A runtime's paces, one for each model and key. */
export class Paces {
  readonly #clock: Clock;
  readonly #paces = new Map<string, Pace>();
  #sweepAt = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** `rate` is in requests a second, and also holds for those who name the same model without it. */
  get(key: string, rate: number | undefined): Pace {
    let pace = this.#paces.get(key);
    if (!pace || pace.isIdle) {
      this.#sweep();
      pace = new Pace(this.#clock);
      this.#paces.set(key, pace);
    }
    if (rate !== undefined) pace.rate = rate;
    return pace;
  }

  /** Each run may bring its own key, so they must not pile up. */
  #sweep(): void {
    if (this.#paces.size < this.#sweepAt) return;
    for (const [key, pace] of this.#paces) if (pace.isIdle) this.#paces.delete(key);
    this.#sweepAt = 2 * this.#paces.size;
  }
}
