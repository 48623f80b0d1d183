import type { ErrorInfo } from "@graph/spec/errors";
import type { CompiledNode } from "@graph/spec/plan";
import type { Budget } from "./budget.ts";
import { anchorKey } from "./keys.ts";
import { tooFewBranches } from "./min-ok.ts";
import { type Frame, type OnEnd, Visit } from "./run.ts";
import type { Message } from "./schedule.ts";
import { setTimer } from "./timers.ts";
import { pauseAt } from "./waits.ts";

// A visit's way to its work: its condition, limits, a pause, a delay, and then an attempt.

/** `within` is the map that it is the item `index` of, or the visit that calls it as a tool. */
export function newVisit(
  frame: Frame,
  node: CompiledNode,
  messages: readonly Message[],
  count: number,
  onEnd: OnEnd,
  within?: Visit,
  index = -1,
): Visit {
  const visit = new Visit(++frame.run.tasks, node, frame, messages, count, onEnd, within, index);
  anchorKey(visit);
  return visit;
}

export function beginVisit(visit: Visit, hold?: (proceed: () => void) => void): void {
  visit.frame.run.visits.set(visit.task, visit);
  visit.isUndecided = visit.node.when !== undefined;
  if (visit.isUndecided) startWork(visit);
  else admit(visit, hold);
}

/** The visit is not passed over, so it counts against the limits. */
export function admit(visit: Visit, hold?: (proceed: () => void) => void): void {
  visit.refusal = chargeVisit(visit, visit.node.plan.units ?? 0) ?? visit.refusal;
  approach(visit, hold);
}

export function approach(visit: Visit, hold?: (proceed: () => void) => void): void {
  const { delay = 0, pause, minOk } = visit.node.plan;
  if (minOk !== undefined) visit.refusal ??= tooFewBranches(visit, minOk);
  if (hold || pause || delay > 0) beginLater(visit, hold);
  else attempt(visit);
}

function beginLater(visit: Visit, hold?: (proceed: () => void) => void): void {
  const { delay = 0, pause } = visit.node.plan;
  const proceed = (): void => attemptAfter(visit, visit.exhausted || visit.refusal ? 0 : delay);
  const ready = hold ? (): void => hold(proceed) : proceed;
  if (pause === "before" && !visit.refusal) pauseAt(visit, "before", ready);
  else ready();
}

export function chargeVisit(visit: Visit, units: number): ErrorInfo | undefined {
  const { run, budgets } = visit.frame;
  return charge(visit, run.budgets, units) ?? charge(visit, budgets, units);
}

/** Charges all of the budgets, or says why it cannot. A `finally` runs even when they are what ended the run. */
function charge(visit: Visit, budgets: readonly Budget[], units: number): ErrorInfo | undefined {
  if (budgets.length === 0 || visit.cleansUp) return undefined;
  for (const budget of budgets) {
    const message = budget.visitShortfall(units, !visit.frame.schedule.checksSteps);
    if (message) return { code: "budget-exceeded", message };
  }
  for (const budget of budgets) budget.chargeVisit(units);
  return undefined;
}

export function attemptAfter(visit: Visit, delay: number): void {
  if (delay === 0) {
    attempt(visit);
    return;
  }
  const { run } = visit.frame;
  setTimer(visit, "delay", delay);
  run.note({ event: "delay", at: run.now, node: visit.path, task: visit.task, until: run.now + delay });
}

export function attempt(visit: Visit): void {
  // A condition that failed is worked out again.
  if (!visit.isUndecided) {
    noteStart(visit);
    startTimeout(visit);
  }
  startWork(visit);
}

export function noteStart(visit: Visit): void {
  const { frame, path: node, task, count } = visit;
  const { round } = frame.schedule;
  visit.child = visit.items = visit.placesInside = undefined;
  const start = { event: "start", at: frame.run.now, node, task, visit: count } as const;
  frame.run.note(round === undefined ? start : { ...start, round });
}

export function startTimeout(visit: Visit): void {
  const { plan, features } = visit.node;
  if (plan.timeout !== undefined) setTimer(visit, features.waits ? "answer" : "work", plan.timeout);
}

export function startWork(visit: Visit): void {
  visit.phase = "working";
  visit.frame.run.order({ type: "start", visit, epoch: ++visit.epoch });
}
