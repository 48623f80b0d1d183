import { type ExtraCalls, extraCallsOf, featuresOf, type ModelFacts } from "@graph/spec/plan";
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

  spend(kind: keyof ExtraCalls, count: 1 | -1 = 1): void {
    spentIn(this.#job).set(`${kind} ${this.#to}`, this.spent(kind) + count);
  }
}
