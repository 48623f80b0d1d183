import type {
  CostReservation,
  NewRun,
  ReservationName,
  Reserved,
  RunChanges,
  Store,
  UsageTotal,
} from "../extensions/store.ts";
import { hasFields } from "./memory-search.ts";

const NOTHING = {
  calls: 0,
  unpricedCalls: 0,
  inputTokens: 0,
  outputTokens: 0,
  cost: 0,
  unreported: 0,
  reserved: 0,
};
const AMOUNTS = Object.keys(NOTHING) as (keyof typeof NOTHING)[];

function addTo(
  totals: Map<string, UsageTotal>,
  { namespace, graph }: Pick<NewRun, "namespace" | "graph">,
  added: Pick<UsageTotal, "day" | "model"> & Partial<UsageTotal>,
): void {
  const { day, model } = added;
  const name = `${day} ${namespace.length} ${graph.length} ${namespace}${graph}${model}`;
  const total = totals.get(name) ?? { day, namespace, graph, model, ...NOTHING };
  for (const amount of AMOUNTS) total[amount] += added[amount] ?? 0;
  totals.set(name, total);
}

type Kept = CostReservation & { isSent?: boolean };
const nameOf = ({ run, key }: ReservationName): string => JSON.stringify([run, key]);

/** The memory store's usage and reservations. */
export class UsageTotals {
  readonly #spent = new Map<string, UsageTotal>();
  /** By namespace. */
  readonly #reserved = new Map<string, Map<string, Kept>>();

  change(run: NewRun, { usage = [], sends = [], settles = [], endsReservations }: RunChanges): void {
    for (const entry of usage) addTo(this.#spent, run, entry);
    const reserved = this.#reserved.get(run.namespace);
    if (!reserved) return;
    for (const key of settles) reserved.delete(nameOf({ run: run.id, key }));
    if (endsReservations) this.endIf(run.namespace, (each) => each.run === run.id);
    for (const key of sends) {
      const kept = reserved.get(nameOf({ run: run.id, key }));
      if (kept) kept.isSent = true;
    }
  }

  reserve(...[namespace, wanted, { since, maxCost }]: Parameters<Store["reserve"]>): Reserved {
    const kept = this.#reserved.get(namespace) ?? new Map<string, Kept>();
    this.#reserved.set(namespace, kept);
    for (const each of wanted) kept.delete(nameOf(each));
    let [made, spent, reserved] = [0, 0, 0];
    for (const total of this.find({ namespace, since })) {
      spent += total.cost + total.unreported;
      reserved += total.reserved;
    }
    for (const each of wanted) {
      if (spent + reserved + each.cost > maxCost + 1e-9) break;
      kept.set(nameOf(each), { ...each });
      reserved += each.cost;
      made++;
    }
    return { made, spent, reserved };
  }

  names(namespace: string): ReservationName[] {
    return Array.from(this.#reserved.get(namespace)?.values() ?? [], ({ run, key }) => ({ run, key }));
  }

  end(namespace: string, names: readonly ReservationName[]): void {
    const reserved = this.#reserved.get(namespace);
    for (const name of names.map(nameOf)) {
      const kept = reserved?.get(name);
      reserved?.delete(name);
      if (!kept?.isSent) continue;
      const { graph, day, model, cost } = kept;
      addTo(this.#spent, { namespace, graph }, { day, model, unreported: cost });
    }
  }

  endIf(namespace: string, ends: (name: ReservationName) => boolean): void {
    this.end(namespace, [...(this.#reserved.get(namespace)?.values() ?? [])].filter(ends));
  }

  find({ namespace, since = "", until = "~" }: Parameters<Store["usage"]>[0] = {}): UsageTotal[] {
    const totals = new Map<string, UsageTotal>();
    const add = (each: Parameters<typeof addTo>[1] & Parameters<typeof addTo>[2]): void => {
      if (each.day >= since && each.day <= until && hasFields(each, { namespace })) addTo(totals, each, each);
    };
    for (const total of this.#spent.values()) add(total);
    for (const [owner, reserved] of this.#reserved)
      for (const { day, graph, model, cost } of reserved.values())
        add({ namespace: owner, day, graph, model, reserved: cost });
    return [...totals.values()];
  }
}
