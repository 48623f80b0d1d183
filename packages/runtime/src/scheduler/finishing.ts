import { describeValue, didYouMean, type ErrorInfo, errorInfo, GraphError } from "@graph/spec/errors";
import { getMember, type Json, type JsonObject, sizeOf, toText } from "@graph/spec/json";
import { isOutput, type Scope } from "@graph/spec/plan";
import type { Change } from "../events.ts";
import { memoryNameOf } from "../memory/memories.ts";
import { closeCall, isRunning, stopCalls } from "./calls.ts";
import { cleanUp, end, unlessStopped } from "./cleanup.ts";
import type { Edge } from "./compile.ts";
import { fail, halt } from "./failing.ts";
import type { Frame, Outcome } from "./frame.ts";
import { gathered } from "./gather.ts";
import { outcomeOf } from "./outcome.ts";
import type { Rounds } from "./rounds.ts";
import { advance, advanceItems } from "./starting.ts";
import type { State } from "./state.ts";
import { clearTimer } from "./timers.ts";
import { type Items, type Visit, withNames } from "./visit.ts";
import { closeWait, pauseAt } from "./waits.ts";

export const NO_CHANGES: readonly Change[] = [];
/** In a route, what comes before the id of a node that no edge leads to. */
export const JUMP = "goto ";

/**
 * The visit has its result. `made` are the writes of its own work, its items or its child.
 * `derived` says that the scheduler worked the result out, so the journal does not have it yet.
 */
export function succeed(visit: Visit, value: Json, made: readonly Change[], derived = false): void {
  const { node, frame, path, task } = visit;
  const { run } = frame;
  const rounds = node.index >= 0 ? frame.rounds : undefined;
  if (derived && refusesSize(visit, value, made)) return;
  if (derived) run.note({ event: "result", at: run.now, node: path, task, value, derived });
  rest(visit);
  if (visit.calls && [...visit.calls.values()].some(isRunning)) {
    stopCalls(visit.calls.values(), visit, () => succeed(visit, value, made));
    return;
  }

  const choice = visit.route ? undefined : node.choices && (getMember(value, "choice") as string);
  let changes = made;
  try {
    if (choice !== undefined && !node.choices?.has(choice)) throw wrongChoice(visit, value);
    if (visit.items && rounds?.options.refusesConflicts) changes = gathered(visit, visit.items);
    if (node.set.length > 0 && !visit.exhausted && visit.skipped === undefined)
      changes = [...changes, ...renderSet(visit, value, changes)];
    // An item's writes wait for its map, which applies them in item order. Here they are only tried, as a round's are.
    if (changes.length > 0)
      visit.index < 0 && !rounds ? frame.state.write(changes) : frame.state.preview(changes);
  } catch (thrown) {
    refuseResult(visit, value, made, thrown);
    return;
  }
  if (rounds) holdForRound(rounds, visit, value, choice, changes);
  else conclude(visit, value, choice, changes);
}

/** Results that are each small enough may add up, in a map or a child's outputs, to one that is not. */
function refusesSize(visit: Visit, value: Json, made: readonly Change[]): boolean {
  try {
    sizeOf(value, "The result");
    return false;
  } catch (thrown) {
    rest(visit);
    refuseResult(visit, value, made, thrown);
    return true;
  }
}

function refuseResult(visit: Visit, value: Json, made: readonly Change[], thrown: unknown): void {
  // Items and children that have finished are not run again, even for this.
  const again = visit.items || visit.child ? () => succeed(visit, value, made, true) : undefined;
  fail(visit, errorInfo(thrown, "invalid-state"), true, again);
}

function holdForRound(
  rounds: Rounds,
  visit: Visit,
  value: Json,
  choice: string | undefined,
  changes: readonly Change[],
): void {
  const { node, frame } = visit;
  const conflict = rounds.hold(visit, changes, () => {
    try {
      frame.state.write(changes);
    } catch (thrown) {
      // A custom reducer may refuse a sum of writes that it took one by one.
      fail(visit, errorInfo(thrown, "invalid-state"), true);
      return;
    }
    rounds.hasOutput ||= isOutput(node.plan);
    conclude(visit, value, choice, changes);
  });
  if (conflict) fail(visit, conflict, true);
  else advance(frame);
}

function conclude(visit: Visit, value: Json, choice: string | undefined, changes: readonly Change[]): void {
  const { node, frame, path, task, route } = visit;
  const { run } = frame;
  const { plan } = node;
  if (visit.skipped !== undefined) {
    if (node.index >= 0) frame.tally(node).result = null;
    run.note({ event: "skipped", at: run.now, node: path, task, reason: visit.skipped });
    leave(visit, null, routedEdges(visit, route ?? []), changes);
    return;
  }
  if (plan.remember && !visit.exhausted)
    run.remember({ graph: memoryNameOf(frame.graph.plan), value, ...plan.remember });
  if (node.index >= 0) {
    const tally = frame.tally(node);
    tally.result = value;
    tally.exit = choice;
    tally.finished++;
    if (
      visit.recordsIfAny &&
      ("resident" in plan || ("builtIn" in plan && plan.builtIn?.actsAs === "resident"))
    ) {
      tally.exchanges ??= [];
      tally.exchanges.push(visit.recordsIfAny);
    }
  }
  const at = run.now;
  if (route?.length) run.note({ event: "done", at, node: path, task, route });
  else if (choice !== undefined) run.note({ event: "done", at, node: path, task, choice });
  else run.note({ event: "done", at, node: path, task });

  let edges = choice === undefined ? node.next : (node.choices?.get(choice) ?? []);
  if (route?.length) edges = routedEdges(visit, route);
  if (plan.pause === "after") leaveAfterPause(visit, value, edges, changes);
  else leave(visit, value, edges, changes);
}

function leaveAfterPause(
  visit: Visit,
  value: Json,
  edges: readonly Edge[],
  changes: readonly Change[],
): void {
  pauseAt(visit, "after", () => leave(visit, value, edges, changes));
}

/** Without rounds, two nodes have one edge between them, however many choices name it. */
function routedEdges({ node, frame }: Visit, route: readonly string[]): Edge[] {
  const jump = (choice: string): Edge | [] => {
    const to = choice.startsWith(JUMP) && frame.graph.byId.get(choice.slice(JUMP.length));
    return to ? { from: node, to, back: false } : [];
  };
  const edges = [...node.next, ...route.flatMap((choice) => node.choices?.get(choice) ?? jump(choice))];
  return frame.rounds ? edges : [...new Map(edges.map((edge) => [edge.to, edge])).values()];
}

/** The visit's work is no longer running, timed or waiting. */
export function rest(visit: Visit): void {
  visit.phase = "idle";
  clearTimer(visit);
  if (visit.openWaits) for (const wait of visit.openWaits) closeWait(wait);
}

function wrongChoice({ node }: Visit, value: Json): Error {
  const choices = [...(node.choices?.keys() ?? [])];
  const choice = getMember(value, "choice");
  const problem =
    choice === null
      ? `The result is ${describeValue(value)} and has no "choice". It must be like { "choice": ${JSON.stringify(choices[0])} }.`
      : `The result's choice is ${JSON.stringify(choice)}, which "next" does not have.`;
  return new GraphError("invalid-output", problem + didYouMean(toText(choice), choices));
}

function renderSet(visit: Visit, result: Json, made: readonly Change[]): Change[] {
  const { node, frame } = visit;
  const state: State = made.length > 0 ? frame.state.preview(made) : frame.state;
  const finished: Scope = {
    value: (name) => (name === "state" ? state.readAll() : visit.value(name)),
    member: (name, key) => {
      if (name === "state") return state.read(key);
      return name === "results" && key === node.plan.id && node.index >= 0 ? result : visit.member(name, key);
    },
  };
  const scope: Scope = {
    ...withNames(finished, { result: () => result, calls: () => visit.records.toolCalls() }),
    // A replay works these writes out again, and must come to what the run did.
    roundsNumbers: frame.run.start.version === 1,
  };
  return node.set.map(([field, render]) => [field, render(scope)]);
}

/** Ends the visit, and hands `value` on: along `edges`, to its map or caller, or to what waits for its `finally`. */
export function leave(
  visit: Visit,
  value: Json,
  edges: readonly Edge[],
  changes: readonly Change[],
  error?: ErrorInfo,
): void {
  const { node, frame, path, task, parent } = visit;
  const { run } = frame;
  visit.phase = "over";
  run.visits.delete(task);

  if (node.index >= 0) {
    const message = { from: node, task, value };
    for (const edge of edges) {
      if (edge.back)
        run.note({ event: "control", at: run.now, node: path, task, to: frame.prefix + edge.to.plan.id });
      (frame.rounds ?? frame.mailroom).send(edge, message);
    }
    frame.tally(node).current = undefined;
    frame.unfinished--;
    if (!frame.rounds) frame.mailroom.free(node);
    advance(frame);
  } else if (visit.index >= 0 && parent) {
    const items = parent.items as Items;
    const settles = parent.node.plan.type === "map" && parent.node.plan.settle;
    items.results[visit.index] = settles
      ? Object.freeze({ ok: !error, value, error: (error as JsonObject | undefined) ?? null })
      : value;
    if (changes.length > 0) items.changes[visit.index] = changes;
    items.running.delete(visit.index);
    advanceItems(parent, items);
  } else if (visit.call) closeCall(visit.call, value, error);
  else if (frame.cleanup) {
    const { afterwards = [] } = frame.cleanup;
    frame.cleanup.afterwards = undefined;
    for (const proceed of afterwards) proceed();
  }
}

export function finishFrame(frame: Frame, failure?: ErrorInfo): void {
  const { owner, run } = frame;
  const outcome: Outcome = failure ? { status: "failed", error: failure } : outcomeOf(frame);
  const { error, output = null } = outcome;
  const again = (): void => finishFrame(frame, failure);
  if (error && owner) fail(owner, error, true, again);
  else if (error) halt(run, outcome, again);
  else if (owner)
    cleanUp(
      [frame],
      outcome,
      unlessStopped(owner, () => succeed(owner, output, frame.state.sharedChanges, true)),
    );
  else {
    run.outcome = outcome;
    cleanUp([frame], outcome, () => end(run));
  }
}
