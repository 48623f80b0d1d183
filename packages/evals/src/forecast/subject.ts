import type { Graph, Plan, Store } from "@graph/runtime";
import { programOf, realPath } from "@graph/runtime/internal";
import { bounds } from "@graph/spec";
import { upgradePlan } from "@graph/spec/plan";
import { versionOf } from "./version.ts";

/** The graph that is forecast. It tells which runs are like the next one. */
export class Subject {
  readonly plan: Plan;
  readonly version: string;
  /** The top-level nodes that may call a model. */
  readonly callers: ReadonlySet<string>;
  /** The paths that its runs may have. A server gives them with links resolved, and the command line does not. */
  readonly files: readonly string[];
  /** What its runs are given in place of its own models. */
  model: string | undefined;
  readonly #models: ReadonlySet<string | undefined>;
  readonly #isCurrent: Map<string, boolean>;

  private constructor(plan: Plan, hash: string, file: string, models: ReadonlySet<string | undefined>) {
    this.plan = plan;
    this.files = [...new Set([file, realPath(file)])];
    this.#models = models;
    this.version = versionOf(plan);
    this.callers = new Set(Object.keys(bounds(plan).byNode));
    this.#isCurrent = new Map([[hash, true]]);
  }

  static async of({ plan, dir, code }: Graph, file: string, model?: string): Promise<Subject> {
    const { hash, nodes } = await programOf(plan, dir, code);
    const named = nodes.flatMap(({ features: { models } }) => (models ? [models.model] : []));
    const subject = new Subject(plan, hash, file, new Set(named));
    subject.model = subject.#replacement(model);
    return subject;
  }

  isFile(file: string | undefined): boolean {
    return file !== undefined && this.files.includes(realPath(file));
  }

  mayHaveModel(given: string | undefined): boolean {
    return (
      (this.#models.has(undefined) && this.model === undefined) || this.#replacement(given) === this.model
    );
  }

  /** A graph that names no model can only run with one that is given, so the first run that is asked about decides. */
  hasModel(given: string | undefined): boolean {
    if (this.#models.has(undefined)) this.model ??= given;
    return this.#replacement(given) === this.model;
  }

  async isCurrent(store: Store, planHash: string): Promise<boolean> {
    if (!this.#isCurrent.has(planHash)) {
      const plan = await store.plan(planHash);
      this.#isCurrent.set(planHash, plan !== undefined && versionOf(upgradePlan(plan)) === this.version);
    }
    return this.#isCurrent.get(planHash) as boolean;
  }

  /** To give a graph the one model that it names changes nothing. */
  #replacement(given: string | undefined): string | undefined {
    return this.#models.size === 1 && this.#models.has(given) ? undefined : given;
  }
}
