import type { NewRun, Store, UsageEntry, UsageTotal } from "../extensions/store.ts";
import { hasFields } from "./memory-search.ts";

const NOTHING = { calls: 0, unpricedCalls: 0, inputTokens: 0, outputTokens: 0, cost: 0, reserved: 0 };
const AMOUNTS = Object.keys(NOTHING) as (keyof typeof NOTHING)[];

function addTo(
  totals: Map<string, UsageTotal>,
  { namespace, graph }: Pick<NewRun, "namespace" | "graph">,
  added: UsageEntry & { reserved?: number },
): void {
  const { day, model } = added;
  const name = `${day} ${namespace.length} ${graph.length} ${namespace}${graph}${model}`;
  const total = totals.get(name) ?? { day, namespace, graph, model, ...NOTHING };
  for (const amount of AMOUNTS) total[amount] += added[amount] ?? 0;
  totals.set(name, total);
}

/** The memory store's usage and reservations. */
export class UsageTotals {
  readonly #spent = new Map<string, UsageTotal>();
  readonly #reserved = new Map<string, UsageTotal>();

  add(run: NewRun, entry: UsageEntry): void {
    if (entry.settles !== undefined) this.#reserved.delete(JSON.stringify([run.namespace, entry.settles]));
    addTo(this.#spent, run, entry);
  }

  reserve(...[{ key, cost, ...place }, { since, maxCost }]: Parameters<Store["reserve"]>): boolean {
    const name = JSON.stringify([place.namespace, key]);
    if (this.#reserved.has(name)) return true;
    const totals = this.find({ namespace: place.namespace, since });
    if (totals.reduce((sum, total) => sum + total.cost + total.reserved, cost) > maxCost + 1e-9) return false;
    this.#reserved.set(name, { ...place, ...NOTHING, reserved: cost });
    return true;
  }

  find({ namespace, since = "", until = "~" }: Parameters<Store["usage"]>[0] = {}): UsageTotal[] {
    const totals = new Map<string, UsageTotal>();
    for (const each of [...this.#spent.values(), ...this.#reserved.values()])
      if (each.day >= since && each.day <= until && hasFields(each, { namespace })) addTo(totals, each, each);
    return [...totals.values()];
  }
}
