import type { GraphCode } from "../code.ts";
import type { NewRun, Store } from "../extensions/store.ts";

type Identity = Pick<NewRun, "id" | "createdAt">;

/** So many of the latest runs keep their code even when they have ended, for a fork or a look at them. */
const KEPT = 1000;

/** The inline code that each run was given here. A plan cannot stand for it: equal plans may have other functions. */
export class RunCode {
  readonly #byId = new Map<string, { createdAt: number; code: GraphCode }>();
  #sweepAt = 2 * KEPT;

  get({ id, createdAt }: Identity): GraphCode | undefined {
    const known = this.#byId.get(id);
    return known?.createdAt === createdAt ? known.code : undefined;
  }

  set({ id, createdAt }: Identity, code: GraphCode, store: Store): void {
    this.#byId.delete(id);
    this.#byId.set(id, { createdAt, code });
    // A store that fails leaves the entries for the next sweep.
    if (this.#byId.size >= this.#sweepAt) this.#sweep(store).catch(() => undefined);
  }

  async #sweep(store: Store): Promise<void> {
    this.#sweepAt = Infinity;
    try {
      for (const [id, known] of [...this.#byId].slice(0, -KEPT)) {
        const { status = "ok" } = (await store.get(id)) ?? {};
        if ((status === "ok" || status === "cancelled") && this.#byId.get(id) === known)
          this.#byId.delete(id);
      }
    } finally {
      this.#sweepAt = 2 * Math.max(KEPT, this.#byId.size);
    }
  }
}
