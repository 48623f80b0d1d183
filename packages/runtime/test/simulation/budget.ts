import type { NamespaceBudget, Runtime } from "@graph/runtime";
import type { Order } from "./operator.ts";
import type { Site } from "./site.ts";
import type { Library } from "./world.ts";

const NAMESPACE = "default";
const ROUNDING = 1e-6;

/** Budgets load their code on demand, which simulated time does not wait for. */
export async function loadBudgets(library: Library): Promise<void> {
  const runtime = library.createRuntime({ providers: [{ apiVersion: 1, name: "none", async *stream() {} }] });
  await runtime.budgets.set(NAMESPACE, { maxCost: 0 });
  await runtime.run(
    { graph: 1, name: "load", nodes: { ask: { type: "agent", model: "none/model", prompt: "Hello" } } },
    "look",
  );
}

/** In some seeds, a cap over all the runs of a namespace, which may be raised while they work. */
export class SharedBudget {
  readonly #site: Site;
  #runtime: Runtime | undefined;
  #cap = 0;

  constructor(site: Site) {
    this.#site = site;
  }

  /** Call it before any run starts. */
  async open(): Promise<void> {
    const { world, shop } = this.#site;
    if (world.draw() >= 0.25 || !shop.bounds.noneLost?.cost) return;
    this.#cap = Math.min(shop.bounds.noneLost.cost, 10) * world.draw.pick([0.003, 0.02, 0.1, 0.5]);
    world.isCalm = true;
    this.#runtime = this.#site.boot().runtime;
    await this.#runtime.budgets.set(NAMESPACE, { maxCost: this.#cap, per: "month" });
    world.isCalm = false;
  }

  /** Call it once the faults have stopped. */
  async perhapsRaise(): Promise<void> {
    if (!this.#runtime || this.#site.world.draw() < 0.5) return;
    this.#cap *= 2;
    await this.#runtime.budgets.set(NAMESPACE, { maxCost: this.#cap });
  }

  /** Holds it against the vendor's books, and then removes it, since the audit's own turns need a model. */
  async audit(orders: readonly Order[]): Promise<void> {
    if (!this.#runtime) return;
    const { world, vendor } = this.#site;
    const { spent, unreported, reserved } = (await this.#runtime.budgets.get(NAMESPACE)) as NamespaceBudget;
    const own = orders.filter(({ namespace }) => namespace === NAMESPACE);
    const bill = own.reduce((sum, { id }) => sum + vendor.billOf(id).cost, 0);
    const runs = await this.#runtime.list({ namespace: NAMESPACE, mode: "real" });
    const costs = runs.reduce((sum, { cost }) => sum + (cost ?? 0), 0);
    const violate = (detail: string): void => world.violate("budget-capped", detail);
    if (bill > this.#cap + ROUNDING) violate(`The bill is ${bill}, and the cap ${this.#cap}.`);
    if (bill > spent + ROUNDING) violate(`The bill is ${bill}, and the budget counts ${spent}.`);
    if (Math.abs(spent - unreported - costs) > ROUNDING)
      violate(`The runs cost ${costs}, and the budget counts ${spent - unreported}.`);
    if (reserved > 0) violate(`${reserved} is still reserved.`);
    await this.#runtime.budgets.remove(NAMESPACE);
  }
}
