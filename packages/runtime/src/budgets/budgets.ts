import { once } from "../once.ts";
import type { Engine } from "../runs/engine.ts";
import type { Budgets } from "./types.ts";

const load = once(() => import("./managing.ts"));

/** Each call loads its code on demand, since few programs make them. */
export function budgetsOf(engine: Engine): Budgets {
  return {
    set: async (namespace, limits) => (await load()).setBudget(engine, namespace, limits),
    get: async (namespace) => (await load()).getBudget(engine, namespace),
    list: async () => (await load()).listBudgets(engine),
    remove: async (namespace) => (await load()).removeBudget(engine, namespace),
  };
}
