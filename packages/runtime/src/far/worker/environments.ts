import { programOf } from "../../program.ts";
import type { Engine } from "../../runs/engine.ts";
import { planOf } from "../../runs/reading.ts";
import type { Environment } from "../../secrets/environment.ts";

/** Short, since a run's variables may change, and its id be used again. */
const KEPT_MS = 10_000;

/** The variables of the runs that a worker hears of. Every message about a run needs them. */
export class Environments {
  readonly #engine: Engine;
  /** Oldest first. */
  readonly #kept = new Map<string, { environment: Promise<Environment>; until: number }>();

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** For a run that the store does not have, they are the process's. */
  of(id: string): Promise<Environment> {
    const now = Date.now();
    for (const [other, { until }] of this.#kept) {
      if (until > now) break;
      this.#kept.delete(other);
    }
    const kept = this.#kept.get(id) ?? { environment: this.#read(id), until: now + KEPT_MS };
    this.#kept.set(id, kept);
    kept.environment.catch(() => this.#kept.delete(id));
    return kept.environment;
  }

  async #read(id: string): Promise<Environment> {
    const engine = this.#engine;
    const stored = await engine.store.get(id);
    if (!stored) return engine.environments.create([]);
    const { credentials } = await programOf(await planOf(engine, stored), undefined);
    return engine.environments.create(credentials, await engine.environments.variablesFor(stored, {}));
  }
}
