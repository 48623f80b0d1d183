import { type ErrorInfo, errorInfo } from "@graph/spec/errors";
import type { Json, JsonObject } from "@graph/spec/json";
import { roundAmount } from "@graph/spec/plan";
import type { CompiledGraph, CompiledNode } from "./compile.ts";
import { finishFrame, succeed } from "./finishing.ts";
import { Frame } from "./frame.ts";
import { advanceRounds } from "./lockstep.ts";
import type { Message } from "./mailroom.ts";
import { TaskTable } from "./task-table.ts";
import { setTimer } from "./timers.ts";
import { type Items, Visit } from "./visit.ts";
import { pauseAt } from "./waits.ts";

export function openFrame(frame: Frame): void {
  const { graph, input } = frame;
  if (graph.plan.seedsState) {
    try {
      frame.state.write(Object.entries(input).filter(([name]) => graph.fields.has(name)));
    } catch (error) {
      finishFrame(frame, errorInfo(error, "invalid-state"));
      return;
    }
  }
  const fields = Object.keys(graph.plan.input.properties ?? {});
  const value = fields.length === 1 ? (input[fields[0] as string] ?? null) : input;
  const message = { from: undefined, task: frame.owner?.task ?? 0, value };
  for (const edge of graph.start) (frame.rounds ?? frame.mailroom).send(edge, message);
  advance(frame);
}

/** Starts every node of the frame that may start, and finishes the frame if there is nothing left to do. */
export function advance(frame: Frame): void {
  if (frame.rounds) {
    advanceRounds(frame, frame.rounds);
    return;
  }
  frame.mailroom.dispatch(frame, visitNode);
  if (frame.unfinished === 0) finishFrame(frame);
}

export function visitNode(frame: Frame, node: CompiledNode, messages: Message[]): void {
  const { maxVisits = Infinity, onExhausted, id } = node.plan;
  const tally = frame.tally(node);
  const count = ++tally.started;
  const visit = new Visit(++frame.run.tasks, node, frame, messages, count);
  tally.current = visit;
  frame.unfinished++;
  for (const other of node.resets) frame.tally(other).started = 0;
  visit.exhausted = count > maxVisits && onExhausted !== undefined;
  if (count > maxVisits && !visit.exhausted) {
    const message = `"${id}" has had its ${maxVisits} visits. Raise max_visits, or add on_exhausted.`;
    visit.refusal = { code: "max-visits", message };
  }
  begin(visit);
}

export function visitFinally(frame: Frame, node: CompiledNode, output: Json): void {
  begin(new Visit(++frame.run.tasks, node, frame, [{ from: undefined, task: 0, value: output }], 1));
}

export function begin(visit: Visit): void {
  visit.frame.run.visits.set(visit.task, visit);
  visit.refusal = charge(visit) ?? chargeBudgets(visit) ?? visit.refusal;
  const { rounds } = visit.frame;
  const pauses = visit.node.plan.pause === "before";
  if (rounds?.pausing && visit.node.index >= 0) {
    rounds.delayed.push(() => afterPause(visit));
    if (!pauses) return;
    pauseAt(visit, "before", () => {
      if (--rounds.pausing === 0) for (const proceed of rounds.delayed.splice(0)) proceed();
    });
  } else if (pauses && !visit.refusal) pauseBefore(visit);
  else afterPause(visit);
}

function pauseBefore(visit: Visit): void {
  pauseAt(visit, "before", () => afterPause(visit));
}

function afterPause(visit: Visit): void {
  attemptAfter(visit, visit.exhausted || visit.refusal ? 0 : (visit.node.plan.delay ?? 0));
}

/** A `finally` runs even when these limits are what ended the run. */
function charge(visit: Visit): ErrorInfo | undefined {
  const { run } = visit.frame;
  const { maxSteps, maxUnits } = run.limits;
  if ((maxSteps === undefined && maxUnits === undefined) || visit.cleansUp) return undefined;
  const needed = visit.node.plan.units ?? 0;
  let message: string;
  if (run.steps >= (maxSteps ?? Infinity) && !visit.frame.rounds)
    message = `The run has taken all ${maxSteps} of its steps. Raise limits.max_steps.`;
  else if (roundAmount(run.units + needed) > (maxUnits ?? Infinity)) {
    message = `This visit needs ${needed} units, and ${run.units} of ${maxUnits} are spent. Raise limits.max_units.`;
  } else {
    run.steps++;
    run.units = roundAmount(run.units + needed);
    return undefined;
  }
  return { code: "budget-exceeded", message };
}

function chargeBudgets(visit: Visit): ErrorInfo | undefined {
  const { budgets } = visit.frame;
  if (budgets.length === 0 || visit.cleansUp) return undefined;
  const units = visit.node.plan.units ?? 0;
  const message = budgets.map((budget) => budget.visitShortfall(units)).find(Boolean);
  if (message) return { code: "budget-exceeded", message };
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
  const { run } = visit.frame;
  visit.child = undefined;
  visit.items = undefined;
  visit.placesInside = undefined;
  const start = {
    event: "start",
    at: run.now,
    node: visit.path,
    task: visit.task,
    visit: visit.count,
  } as const;
  run.note(visit.frame.rounds ? { ...start, round: visit.frame.rounds.number } : start);
  startTimeout(visit);
  startWork(visit);
}

export function startTimeout(visit: Visit): void {
  const { timeout, type } = visit.node.plan;
  if (timeout !== undefined) setTimer(visit, type === "human" ? "answer" : "work", timeout);
}

export function startWork(visit: Visit): void {
  visit.phase = "working";
  visit.frame.run.order({ type: "start", visit, epoch: ++visit.epoch });
}

/** A map's work has found its items, or a graph node's its child's input. */
export function expand(visit: Visit, value: Json): void {
  visit.phase = "expanded";
  if (visit.node.each) {
    visit.items = { values: value as Json[], results: [], changes: [], started: 0, running: new TaskTable() };
    advanceItems(visit, visit.items);
  } else {
    visit.child = new Frame(visit.frame.run, visit.node.child as CompiledGraph, value as JsonObject, visit);
    openFrame(visit.child);
  }
}

export function advanceItems(map: Visit, items: Items): void {
  const { node, frame } = map;
  const width = (node.plan.type === "map" && node.plan.maxParallel) || Infinity;
  while (items.started < items.values.length && items.running.size < width) {
    const item = new Visit(
      ++frame.run.tasks,
      node.each as CompiledNode,
      frame,
      map.messages,
      map.count,
      map,
      items.started++,
    );
    items.results.push(null);
    items.running.set(item.index, item);
    begin(item);
  }
  if (items.running.size === 0)
    succeed(
      map,
      Object.freeze(items.results),
      items.changes.flatMap((changes) => changes ?? []),
      true,
    );
}
