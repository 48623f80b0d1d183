import type { Graph, Plan, Store } from "@graph/runtime";
import { programOf, realPath } from "@graph/runtime/internal";
import { upgradePlan } from "@graph/spec/plan";

/** Limits only stop a run, so setting the suggested one does not outdate the runs that it came from. */
const workOf = ({ limits, description: _, ...plan }: Plan): string =>
  JSON.stringify([plan, limits.maxParallel]);

/** The graph that is forecast. It tells which runs are like the next one. */
export class Subject {
  readonly plan: Plan;
  /** The paths that its runs may have. A server gives them with links resolved, and the command line does not. */
  readonly files: readonly string[];
  /** What its runs are given in place of its own models. */
  model: string | undefined;
  readonly #models: ReadonlySet<string | undefined>;
  readonly #work: string;
  readonly #isCurrent: Map<string, boolean>;

  private constructor(plan: Plan, hash: string, file: string, models: ReadonlySet<string | undefined>) {
    this.plan = plan;
    this.files = [...new Set([file, realPath(file)])];
    this.#models = models;
    this.#work = workOf(plan);
    this.#isCurrent = new Map([[hash, true]]);
  }

  static async of({ plan, dir, code }: Graph, file: string, model?: string): Promise<Subject> {
    const { hash, nodes } = await programOf(plan, dir, code);
    const named = nodes.flatMap(({ features: { models } }) => (models ? [models.model] : []));
    const subject = new Subject(plan, hash, file, new Set(named));
    subject.model = subject.#replacement(model);
    return subject;
  }

  /** A graph that names no model can only run with one that is given, so the first run that is asked about decides. */
  hasModel(given: string | undefined): boolean {
    if (this.#models.has(undefined)) this.model ??= given;
    return this.#replacement(given) === this.model;
  }

  async isCurrent(store: Store, planHash: string): Promise<boolean> {
    if (!this.#isCurrent.has(planHash)) {
      const plan = await store.plan(planHash);
      this.#isCurrent.set(planHash, plan !== undefined && workOf(upgradePlan(plan)) === this.#work);
    }
    return this.#isCurrent.get(planHash) as boolean;
  }

  /** To give a graph the one model that it names changes nothing. */
  #replacement(given: string | undefined): string | undefined {
    return this.#models.size === 1 && this.#models.has(given) ? undefined : given;
  }
}
