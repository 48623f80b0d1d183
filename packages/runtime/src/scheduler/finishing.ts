import { describeValue, didYouMean, type ErrorInfo, errorInfo, GraphError } from "@graph/spec/errors";
import { getMember, type Json, sizeOf, toText } from "@graph/spec/json";
import type { Edge, Scope } from "@graph/spec/plan";
import type { Change } from "../events.ts";
import { fail } from "./failing.ts";
import { madeUpWrite } from "./made-up.ts";
import { withUsableChoice } from "./made-up-choice.ts";
import { reasonsOf } from "./reasons.ts";
import type { Visit } from "./run.ts";
import { withNames } from "./scope.ts";
import { makeIdle, markOver, stopVisits, UNWANTED } from "./stopping.ts";
import { pauseAt } from "./waits.ts";

/**
 * The visit has its result. `made` are the writes of its own work, its items or its child.
 * `derived` says that the scheduler worked the result out, so the journal does not have it yet.
 */
export function succeed(visit: Visit, given: Json, made: readonly Change[], derived = false): void {
  const { node, frame, path, task } = visit;
  const { run, schedule } = frame;
  // A child's result comes from no job, which is where the others get their choice in a dry run.
  const lacksChoice =
    visit.isMadeUp && visit.child && node.choices?.has(getMember(given, "choice") as string) === false;
  const value = lacksChoice ? withUsableChoice(visit, given) : given;
  makeIdle(visit);
  const running = visit.calls && [...visit.calls.values()].filter((call) => call.visit.phase !== "over");
  const choice = visit.route ? undefined : node.choices && (getMember(value, "choice") as string);
  const isHeld = node.index >= 0 && schedule.holdResult !== undefined;
  let changes = made;
  let recorded: ErrorInfo | undefined;
  try {
    if (derived) {
      // Results that are each small enough may add up, in a map or a child's outputs, to one that is not.
      sizeOf(value, "The result");
      run.note({ event: "result", at: run.now, node: path, task, value, derived });
    }
    if (!running?.length) {
      recorded = recordedFailure(visit);
      if (choice !== undefined && !node.choices?.has(choice)) throw wrongChoice(visit, value);
      if (node.set.length > 0 && !visit.exhausted && visit.skipped === undefined)
        changes = [...changes, ...renderSet(visit, value, changes)];
      // Writes that must wait, for the item's map or for the schedule, are only tried here.
      if (changes.length > 0)
        frame.state[visit.index >= 0 || isHeld || recorded ? "preview" : "write"](changes);
    }
  } catch (thrown) {
    // Items and children that have finished are not run again, even for this.
    const keepsResult = visit.items !== undefined || visit.child !== undefined;
    failWrites(visit, recorded ?? errorInfo(thrown, "invalid-state"), value, made, keepsResult);
    return;
  }
  // They would succeed now, as after a reducer was mended. The failure stands, and a resume need not do the work again.
  if (recorded) failWrites(visit, recorded, value, made, true);
  else if (running?.length) {
    const graphs = running.map((call) => call.visit);
    stopVisits(graphs, UNWANTED, visit, () => succeed(visit, value, made));
  } else if (isHeld) hold(visit, value, made, choice, changes);
  else conclude(visit, value, choice, changes);
}

/** In a replay: how the visit's writes failed at this point of the step, if they did. */
function recordedFailure({ frame: { run }, task }: Visit): ErrorInfo | undefined {
  const next = run.recorded?.[run.step.events.length];
  const isOwn = next?.event === "failure" && next.task === task;
  return isOwn && next.error.code !== "write-conflict" ? next.error : undefined;
}

/** A resume tries the writes again if it `keepsResult`, and else the work. One that is replayed does what it did. */
function failWrites(
  visit: Visit,
  error: ErrorInfo,
  value: Json,
  made: readonly Change[],
  keepsResult: boolean,
): void {
  fail(visit, error, true, (retry) => {
    const did = visit.frame.run.recorded?.find((event) => "task" in event && event.task === visit.task);
    if (did ? did.event === "start" : !keepsResult) retry();
    else succeed(visit, value, made, true);
  });
}

function hold(
  visit: Visit,
  value: Json,
  made: readonly Change[],
  choice: string | undefined,
  changes: readonly Change[],
): void {
  const { schedule, state } = visit.frame;
  const refusal = schedule.holdResult?.(visit.node, changes, () => {
    const recorded = recordedFailure(visit);
    try {
      state[recorded ? "preview" : "write"](changes);
    } catch (thrown) {
      // A custom reducer may accept each write alone, and refuse one after another.
      failWrites(visit, recorded ?? errorInfo(thrown, "invalid-state"), value, made, false);
      return;
    }
    if (recorded) failWrites(visit, recorded, value, made, true);
    else conclude(visit, value, choice, changes);
  });
  if (refusal) fail(visit, refusal, true);
}

/** Keeps the result, whose writes are dealt with, and ends the visit along the edges that it takes. */
function conclude(visit: Visit, value: Json, choice: string | undefined, changes: readonly Change[]): void {
  const { node, frame, path, task, route, skipped } = visit;
  const { run } = frame;
  const { remember, pause } = node.plan;
  const history = node.index >= 0 ? frame.historyOf(node) : undefined;
  const at = run.now;
  let edges = choice === undefined ? node.next : (node.choices?.get(choice) ?? []);
  if (route?.length) edges = [...node.next, ...route.flatMap((taken) => edgesOf(visit, taken) ?? [])];
  const result = skipped === undefined ? value : null;
  if (history) {
    history.result = result;
    history.errors = reasonsOf(visit);
    if (!visit.isPassedOver) history.given = result;
    history.isMadeUp = visit.isMadeUp;
  }
  if (visit.isMadeUp) for (const [field] of changes) run.madeUpFields?.add(field);
  if (skipped !== undefined) {
    run.note({ event: "skipped", at, node: path, task, reason: skipped });
    leave(visit, result, edges, changes);
    return;
  }

  if (remember && !visit.exhausted) run.remember({ graph: frame.graph.memoryName, value, ...remember });
  if (history) {
    history.exit = choice;
    history.finished++;
    if (visit.recordsIfAny && node.features.isResident) {
      history.exchanges ??= [];
      history.exchanges.push(visit.recordsIfAny);
    }
  }
  if (route?.length) run.note({ event: "done", at, node: path, task, route });
  else if (choice !== undefined) run.note({ event: "done", at, node: path, task, choice });
  else run.note({ event: "done", at, node: path, task });
  if (pause === "after") pauseAt(visit, "after", leave.bind(null, visit, result, edges, changes));
  else leave(visit, result, edges, changes);
}

function leave(visit: Visit, result: Json, edges: readonly Edge[], changes: readonly Change[]): void {
  markOver(visit);
  visit.onEnd(visit, result, edges, changes);
}

/** The edges of a choice that a built-in handler takes. Undefined if there is no such choice. */
export function edgesOf({ node, frame }: Visit, choice: string): Edge[] | undefined {
  return node.choices?.get(choice) ?? frame.schedule.edgesOf?.(node, choice);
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

/** The writes of the node's `set`, whose expressions see the result and the writes that were `made` already. */
function renderSet(visit: Visit, result: Json, made: readonly Change[]): Change[] {
  const { node, frame } = visit;
  const state = made.length > 0 ? frame.state.preview(made) : frame.state;
  const readResult = (): Json => {
    if (visit.isMadeUp) visit.madeUpReads++;
    return result;
  };
  const finished: Scope = {
    value: (name) => (name === "state" ? state.readAll() : visit.value(name)),
    member: (name, key) => {
      if (name === "results" && key === node.plan.id && node.index >= 0) return readResult();
      const before = visit.member(name, key);
      return name === "state" ? state.read(key) : before;
    },
    get madeUpReads() {
      return visit.madeUpReads;
    },
  };
  const scope = Object.assign(
    withNames(finished, { result: readResult, calls: () => visit.records.toolCalls() }),
    // A replay works these writes out again, and must come to what the run did.
    { roundsNumbers: frame.run.start.version === 1 },
  );
  return node.set.flatMap(([field, render]): Change[] => {
    const { madeUpReads } = visit;
    const change: Change = [field, render(scope)];
    return visit.madeUpReads === madeUpReads ? [change] : madeUpWrite(frame, state, change);
  });
}
