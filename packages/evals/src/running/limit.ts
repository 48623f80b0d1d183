import {
  type Job,
  type Need,
  type Prepared,
  type Share,
  type Target,
  unpricedModel,
  within,
} from "@graph/runtime/internal/evaluations";
import { GraphError } from "@graph/spec/errors";
import { roundAmount } from "@graph/spec/plan";
import type { Entry, Ledger } from "./ledger.ts";
import { USAGE_NAMESPACE } from "./usage-book.ts";

export const COST_LIMIT = "The evaluation's limits.max_cost";

export interface Room {
  share: Share;
  entry: Entry;
}

interface Applicant {
  job: Job;
  need: Need;
  granted(room: Room): void;
  refused(message: string): void;
}

/** The requests of all an evaluation's runs, which wait in one line for room in its limits. */
export class Limit {
  readonly #ledger: Ledger;
  readonly #line = new Set<Applicant>();
  #inFlight = 0;
  /** Why nothing more is sent. Cheaper calls might still fit, but their variant would then get more rows than the others. */
  #stop: string | undefined;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Rejects with `budget-exceeded`. `onWait` is called if it has to wait for other calls. */
  async take(job: Job, target: Target, { need, unbounded }: Prepared, onWait: () => void): Promise<Room> {
    if (this.#ledger.budget.limits.maxCost !== undefined) {
      if (!target.terms.tariff)
        throw job.overspent(unpricedModel(COST_LIMIT, target.name, target.media?.priceAdvice));
      if (unbounded && need.reserved.cost > 0)
        throw job.overspent(new GraphError("budget-exceeded", `${COST_LIMIT} ${unbounded}`));
    }
    let isDecided = false;
    const taking = new Promise<Room>((resolve, reject) => {
      this.#line.add({
        job,
        need,
        granted(room) {
          isDecided = true;
          resolve(room);
        },
        refused(message) {
          isDecided = true;
          reject(job.overspent(new GraphError("budget-exceeded", message)));
        },
      });
    });
    this.#serve();
    if (isDecided) return taking;
    // As with a slot, the wait is no part of a timeout.
    job.countSlots(1, 0);
    onWait();
    try {
      return await job.unlessAborted(taking);
    } catch (error) {
      taking.then(
        ({ share }) => share.end(false),
        () => {},
      );
      this.#serve();
      throw error;
    } finally {
      job.countSlots(-1, 0);
    }
  }

  /** A reply had no price, as in a service tier that was not asked for. The next could cost anything. */
  noteUnpriced(model: string): void {
    if (this.#ledger.budget.limits.maxCost !== undefined)
      this.#stop ??= `${COST_LIMIT} cannot hold, since "${model}" was served in a tier that has no price.`;
  }

  #serve(): void {
    const { budget } = this.#ledger;
    for (const applicant of this.#line) {
      const { job, need } = applicant;
      const grant = job.isLive ? (this.#stop ?? budget.grant(need)) : undefined;
      const fits = typeof grant === "object" && !grant.shrunk;
      // Calls in flight give back what they do not use.
      if (grant && !fits && !this.#stop && this.#inFlight > 0) return;
      this.#line.delete(applicant);
      if (typeof grant === "object") applicant.granted(this.#reserve(need));
      else if (grant) applicant.refused(this.#stop ?? this.#refusal(need));
    }
  }

  #refusal({ reserved, shrinks, cause }: Need): string {
    const { limits, meter } = this.#ledger.budget;
    const { maxCost = Infinity, maxModelCalls = Infinity } = limits;
    const again = "or run it again to go on from the cached replies.";
    if (meter.total.modelCalls >= maxModelCalls) {
      this.#stop = `The evaluation has made all ${maxModelCalls} of its model calls. Raise its limits.max_model_calls, ${again}`;
      return this.#stop;
    }
    const { cost } = shrinks?.reserved ?? reserved;
    const worst = `The next call could cost $${cost.toPrecision(3)}`;
    // One row that could never fit says nothing of the others.
    if (cost > maxCost)
      return [
        `${worst}, which is more than the evaluation's $${maxCost}.`,
        cause,
        "Raise its limits.max_cost.",
      ]
        .filter(Boolean)
        .join(" ");
    const left = Math.max(0, maxCost - meter.held.cost).toPrecision(3);
    this.#stop = `${worst}, and $${left} of the evaluation's $${maxCost} is left. Raise its limits.max_cost, ${again}`;
    return this.#stop;
  }

  #reserve(need: Need): Room {
    const { limits, meter } = this.#ledger.budget;
    const { maxCost } = limits;
    const opening =
      maxCost === undefined ? need : within(need, roundAmount(maxCost - meter.held.cost), USAGE_NAMESPACE);
    const entry = this.#ledger.reserve(opening.reserved);
    this.#inFlight++;
    const end = (): void => {
      try {
        entry.end();
      } finally {
        this.#inFlight--;
        this.#serve();
      }
    };
    const advice = "Raise the evaluation's limits.max_cost.";
    return { entry, share: { opening, advice, end, ...(maxCost !== undefined && { name: COST_LIMIT }) } };
  }
}
