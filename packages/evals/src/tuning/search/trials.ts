import { GraphError } from "@graph/spec/errors";
import { byteLength, modelEntry, priceOf } from "@graph/spec/plan";
import { outageOf } from "../../running/outages.ts";
import type { Row, RowResult, Session } from "../../types.ts";
import { isLoss } from "../rules.ts";
import { type Allowance, type Amount, larger, minus, NOTHING, plus, times } from "./allowance.ts";
import type { Candidate } from "./candidate.ts";

/** Rows between two looks at the limits and at the scores so far. */
const BATCH = 8;
/** Rows differ, and the final measurement must not run out. */
const MARGIN = 1.2;
/** The bytes that any request is taken to have, so that a short prompt's growth is not overrated. */
const USUAL_REQUEST = 400;

/** Runs candidates on rows, and keeps room for the final measurement. */
export class Trials {
  /** The limits kept something from being tried. */
  wasLimited = false;
  /** The number of rows that the final measurement will have. */
  aside = 0;
  /** The candidate that would be measured if the search ended now. */
  best: Candidate;
  readonly baseline: Candidate;
  readonly #session: Session;
  readonly #allowance: Allowance;
  readonly #onRun: () => void;
  readonly #used = new Map<Candidate, Amount>();

  constructor(session: Session, allowance: Allowance, baseline: Candidate, onRun: () => void) {
    this.#session = session;
    this.#allowance = allowance;
    this.#onRun = onRun;
    this.baseline = baseline;
    this.best = baseline;
  }

  /** What a row takes, with its repeats and judges. It is a guess until the candidate has run. */
  perRow(candidate: Candidate): Amount {
    const used = this.#used.get(candidate);
    if (used) return times(used, 1 / candidate.results.size);
    if (candidate === this.baseline) return NOTHING;
    const { calls, cost } = this.perRow(this.baseline);
    return { calls, cost: cost * growthOf(candidate) };
  }

  /** What the final measurement needs, whether it is of this candidate or of the best so far. */
  reserve(candidate: Candidate = this.best): Amount {
    const tuned = larger(this.perRow(candidate), this.perRow(this.best));
    const rows = times(plus(this.perRow(this.baseline), tuned), this.aside * MARGIN);
    // Even the last call is sent only if its worst case fits.
    return plus(rows, {
      calls: 0,
      cost: Math.max(candidate.worstCall, this.best.worstCall, this.baseline.worstCall),
    });
  }

  affords(amount: Amount, candidate?: Candidate): boolean {
    const fits = this.#allowance.timesLeft(plus(amount, this.reserve(candidate))) >= 1;
    this.wasLimited ||= !fits;
    return fits;
  }

  /** False if it did not get through the rows: the limits leave no room, or it is clearly worse than `rival`. */
  async attempt(candidate: Candidate, rows: readonly Row[], rival?: Candidate): Promise<boolean> {
    for (;;) {
      const missing = rows.filter((row) => !candidate.results.has(row));
      if (missing.length === 0) return true;
      const done = rows.filter((row) => candidate.results.has(row));
      if (rival && isLoss(candidate.against(rival, done))) return false;
      const [row, isGuess] = [this.perRow(candidate), candidate.results.size === 0];
      const all = times(row, missing.length);
      // A guess at the cost can be far too high, so one row tests it. That also fills a vendor's prompt cache.
      const fits = isGuess
        ? this.affords({ calls: all.calls, cost: row.cost + candidate.worstCall })
        : this.affords(all, candidate);
      if (!fits) return false;
      await this.run(candidate, missing.slice(0, isGuess ? 1 : BATCH));
    }
  }

  /** With no look at the limits, which the session itself still holds to. */
  async run(candidate: Candidate, rows: readonly Row[]): Promise<void> {
    const before = this.#allowance.used;
    const results: RowResult[] = [];
    for await (const result of this.#session.run(candidate.variant, rows)) {
      // To score these 0 would make another graph look better than it is.
      const isUnfinished = result.isStopped || result.error?.code === "unscripted-wait";
      const stop = isUnfinished ? result.error : outageOf(result);
      if (stop)
        throw new GraphError(stop.code, `Tuning stopped. ${stop.message}\nThe replies so far are cached.`);
      results.push(result);
      this.#onRun();
    }
    results.sort((a, b) => a.repeat - b.repeat);
    for (const row of rows)
      candidate.results.set(
        row,
        results.filter((result) => result.row === row.index),
      );
    this.#used.set(
      candidate,
      plus(this.#used.get(candidate) ?? NOTHING, minus(this.#allowance.used, before)),
    );
  }
}

/** How many times dearer than the baseline it may be, by the length of its texts and the prices of its models. */
function growthOf({ changes }: Candidate): number {
  const growths = new Map<unknown, number>();
  for (const { site, key, value } of changes) {
    const { settings, models } = site;
    const price = (name = ""): number => {
      const tariff = priceOf(modelEntry(name, models), models);
      return (tariff?.input ?? 0) + (tariff?.output ?? 0);
    };
    const size = USUAL_REQUEST + byteLength([settings.system, settings.prompt, settings.examples]);
    const growth = key === "model" ? price(value) / price(settings.model) : 1 + byteLength(value) / size;
    growths.set(site, (growths.get(site) ?? 1) * (Number.isFinite(growth) ? growth : 1));
  }
  return Math.max(1, ...growths.values());
}
