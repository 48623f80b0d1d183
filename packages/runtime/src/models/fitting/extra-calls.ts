import {
  type ExtraCalls,
  extraCallsOf,
  featuresOf,
  HISTORY_SUMMARIES,
  type ModelFacts,
} from "@graph/spec/plan";
import type { Job } from "../../jobs/job.ts";
import { type FitStep, isFitStep } from "./memory.ts";

const spentByJob = new WeakMap<Job, Map<string, number>>();

/** By kind and model. All of a handler's conversations count together, as they do in the bounds. */
function spentIn(job: Job): Map<string, number> {
  let spent = spentByJob.get(job);
  if (spent) return spent;
  spent = new Map();
  for (const record of job.visit.records.all()) {
    const step = record.event === "step" && isFitStep(record.call) ? (record.value as FitStep) : undefined;
    const key = `${step?.spent} ${step?.to}`;
    if (step?.spent) spent.set(key, (spent.get(key) ?? 0) + 1);
  }
  spentByJob.set(job, spent);
  return spent;
}

/** The calls to one model that a visit may make besides its turns. The bounds count on there being no more. */
export class Allowance {
  readonly #job: Job;
  readonly #to: string;
  readonly #most: ExtraCalls | undefined;

  constructor(job: Job, to: string, facts: ModelFacts) {
    const { node, frame } = job.visit;
    const { chat } = featuresOf(node.plan);
    this.#job = job;
    this.#to = to;
    this.#most = chat && extraCallsOf(chat, frame.graph.plan.models, facts);
  }

  spent(kind: keyof ExtraCalls): number {
    return spentIn(this.#job).get(`${kind} ${this.#to}`) ?? 0;
  }

  has(kind: keyof ExtraCalls): boolean {
    return this.spent(kind) < (this.#most?.[kind] ?? 0);
  }

  /** How many calls of this size a history's summary may still take. They leave half of each limit for the work itself. */
  forHistory(each: { tokens: number; cost: number }): number {
    const { services, visit } = this.#job;
    const affordable = [services.run, ...visit.frame.budgets].map(({ limits }) => {
      const { maxModelCalls = Infinity, maxTokens = Infinity, maxCost = Infinity } = limits;
      const byCost = each.cost > 0 && maxCost < Infinity ? maxCost / each.cost : Infinity;
      return Math.floor(Math.min(maxModelCalls, maxTokens / each.tokens, byCost) / 2);
    });
    return Math.max(1, Math.min(HISTORY_SUMMARIES, ...affordable) - this.spent("summaries"));
  }

  spend(kind: keyof ExtraCalls, count: 1 | -1 = 1): void {
    spentIn(this.#job).set(`${kind} ${this.#to}`, this.spent(kind) + count);
  }
}
