import { checkOptions, GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { roundAmount } from "@graph/spec/plan";
import type { Engine } from "../runs/engine.ts";
import { checkName } from "../runs/names.ts";
import { periodOf } from "./period.ts";
import { BUDGET, readBudget } from "./record.ts";
import type { BudgetLimits, Budgets, NamespaceBudget } from "./types.ts";

type Changes = Parameters<Budgets["set"]>[1];

const invalid = (message: string): GraphError => new GraphError("invalid-call", message);

function checkChanges(changes: Changes): void {
  checkOptions("budgets.set()", changes, ["maxCost", "per", "maxRuns"]);
  const { maxCost, per, maxRuns } = changes ?? {};
  if ([maxCost, per, maxRuns].every((value) => value === undefined))
    throw invalid('Give "maxCost", "per" or "maxRuns".');
  if (!Number.isFinite(maxCost ?? 0) || (maxCost ?? 0) < 0)
    throw invalid('"maxCost" must be a number of US dollars, 0 or more.');
  if (per !== undefined && per !== "day" && per !== "month") throw invalid('"per" must be "day" or "month".');
  if (!Number.isSafeInteger(maxRuns ?? 1) || (maxRuns ?? 1) < 1)
    throw invalid('"maxRuns" must be a whole number, 1 or more.');
}

function changed(namespace: string, old: BudgetLimits, changes: Changes): BudgetLimits {
  const { maxCost = old.maxCost ?? null, per = old.per ?? "month", maxRuns = old.maxRuns ?? null } = changes;
  if (maxCost === null && changes.per !== undefined)
    throw invalid(
      `The namespace "${namespace}" would have a period and no cap on its cost. Give the cap too.`,
    );
  if (maxCost === null && maxRuns === null)
    throw invalid(`That leaves the namespace "${namespace}" with no limit. Remove its budget instead.`);
  return { ...(maxCost !== null && { maxCost, per }), ...(maxRuns !== null && { maxRuns }) };
}

/** Gives the limits that it replaced, and the new ones. */
async function swap<Next extends BudgetLimits | undefined>(
  engine: Engine,
  namespace: string,
  change: (old: BudgetLimits) => Next,
): Promise<{ old: BudgetLimits | undefined; next: Next }> {
  checkName("namespace", namespace ?? "");
  for (;;) {
    const old = await readBudget(engine.store, namespace, engine.now());
    const next = change(old ?? {});
    const record = { kind: BUDGET, key: namespace, value: next as Json | undefined };
    if (await engine.store.swapRecord(record, old as Json | undefined, engine.now())) return { old, next };
  }
}

async function standingOf(engine: Engine, namespace: string, limits: BudgetLimits): Promise<NamespaceBudget> {
  const { store } = engine;
  const { maxCost, maxRuns } = limits;
  const { since, renewsAt } = periodOf(limits, engine.now());
  const totals = await store.usage({ namespace, since });
  const sum = (amount: "cost" | "unreported" | "reserved"): number =>
    roundAmount(totals.reduce((all, total) => all + total[amount], 0));
  const [unreported, reserved] = [sum("unreported"), sum("reserved")];
  const spent = roundAmount(sum("cost") + unreported);
  return {
    namespace,
    ...limits,
    spent,
    unreported,
    reserved,
    ...(maxCost !== undefined && { left: Math.max(0, roundAmount(maxCost - spent - reserved)), renewsAt }),
    ...(maxRuns !== undefined && { running: (await store.list({ namespace, status: "running" })).length }),
  };
}

export async function setBudget(
  engine: Engine,
  namespace: string,
  changes: Changes,
): Promise<NamespaceBudget> {
  checkChanges(changes);
  const { next } = await swap(engine, namespace, (old) => changed(namespace, old, changes));
  return standingOf(engine, namespace, next);
}

export async function getBudget(engine: Engine, namespace: string): Promise<NamespaceBudget | undefined> {
  checkName("namespace", namespace ?? "");
  const limits = await readBudget(engine.store, namespace, engine.now());
  return limits && standingOf(engine, namespace, limits);
}

export async function listBudgets(engine: Engine): Promise<NamespaceBudget[]> {
  const budgets: NamespaceBudget[] = [];
  for (const { key, value } of await engine.store.records({ kind: BUDGET, now: engine.now() }))
    budgets.push(await standingOf(engine, key, value as BudgetLimits));
  return budgets;
}

export async function removeBudget(engine: Engine, namespace: string): Promise<boolean> {
  return (await swap(engine, namespace, () => undefined)).old !== undefined;
}
