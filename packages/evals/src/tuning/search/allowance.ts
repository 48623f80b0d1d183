import type { Evaluation, Session } from "../../types.ts";

/** Model calls and USD. */
export interface Amount {
  calls: number;
  cost: number;
}

export const NOTHING: Amount = { calls: 0, cost: 0 };
export const plus = (a: Amount, b: Amount): Amount => ({ calls: a.calls + b.calls, cost: a.cost + b.cost });
export const times = ({ calls, cost }: Amount, factor: number): Amount => ({
  calls: calls * factor,
  cost: cost * factor,
});
export const minus = (a: Amount, b: Amount): Amount => plus(a, times(b, -1));
export const larger = (a: Amount, b: Amount): Amount => ({
  calls: Math.max(a.calls, b.calls),
  cost: Math.max(a.cost, b.cost),
});

/**
 * What is left of the limits. Cached calls count here as if they were paid for: a second search then takes the same
 * steps as the first, and does not spend what the cache has saved on going further.
 */
export class Allowance {
  readonly #session: Session;
  #ceiling: Amount;

  constructor(session: Session, { maxModelCalls = Infinity, maxCost = Infinity }: Evaluation["limits"]) {
    this.#session = session;
    this.#ceiling = { calls: maxModelCalls, cost: maxCost };
  }

  get used(): Amount {
    const { spent, uncachedCost } = this.#session;
    return { calls: spent.modelCalls + spent.cachedCalls, cost: uncachedCost };
  }

  get left(): Amount {
    return minus(this.#ceiling, this.used);
  }

  /** How many times the amount can still be spent, beside one that is held back. */
  timesLeft({ calls, cost }: Amount, held: Amount = NOTHING): number {
    const left = minus(this.left, held);
    return Math.min(calls > 0 ? left.calls / calls : Infinity, cost > 0 ? left.cost / cost : Infinity);
  }

  /** Lets `work` spend only a share of what is left beside `reserve`. */
  async withShare<T>(share: number, reserve: Amount, work: () => Promise<T>): Promise<T> {
    const whole = this.#ceiling;
    const spare = larger(minus(this.left, reserve), NOTHING);
    if (share < 1) {
      const lowered = plus(plus(this.used, reserve), times(spare, share));
      this.#ceiling = {
        calls: Math.min(whole.calls, lowered.calls),
        cost: Math.min(whole.cost, lowered.cost),
      };
    }
    try {
      return await work();
    } finally {
      this.#ceiling = whole;
    }
  }
}
