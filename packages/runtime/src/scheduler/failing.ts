import type { ErrorInfo } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import { cleanUp, end, unlessStopped, withInsides } from "./cleanup.ts";
import { leave, NO_CHANGES, rest } from "./finishing.ts";
import type { Outcome } from "./frame.ts";
import type { Run } from "./run.ts";
import { advance, attempt, attemptAfter, startTimeout } from "./starting.ts";
import { syncTimer } from "./timers.ts";
import type { Visit } from "./visit.ts";

/** A budget that is spent, or that cannot be kept, is never retried, skipped or routed. */
const isHard = (error: ErrorInfo): boolean =>
  error.code === "budget-exceeded" || error.code === "unpriced-model";

/** What the visit's own settings do about a failure. Undefined: it passes to what is around the visit. */
function remedy(
  visit: Visit,
  error: ErrorInfo,
): "retry" | "skip" | "route" | "settle" | "report" | "ignore" | undefined {
  const { retry, onFailure } = visit.node.plan;
  const map = visit.index >= 0 ? visit.parent?.node.plan : undefined;
  if (!isHard(error) || (error.contained && error.node !== visit.path)) {
    if (visit.retries < (retry?.count ?? 0) && !visit.refusal) return "retry";
    if (onFailure) return onFailure === "skip" ? "skip" : "route";
    if (map?.type === "map" && map.settle) return "settle";
    // A model or a handler hears that its tool failed. A `tool` node fails with it, as a `graph` node would.
    if (visit.call && visit.parent?.node.plan.type !== "tool") return "report";
  }
  return visit.isFinally ? "ignore" : undefined;
}

/**
 * An attempt has failed. `derived` says that the scheduler found this out, so the journal does not have it yet.
 * If it ends the run, `again` is what a resume does in place of a new attempt.
 */
export function fail(visit: Visit, failure: ErrorInfo, derived: boolean, again?: () => void): void {
  const { run } = visit.frame;
  const error: ErrorInfo = Object.freeze({ ...failure, node: failure.node ?? visit.path });
  if (derived)
    run.note({ event: "failure", at: run.now, node: visit.path, task: visit.task, error, derived });
  if (derived && visit.phase === "working") run.order({ type: "abort", visit });
  const wasExpanded = visit.phase === "expanded";
  rest(visit);

  let handler: Visit | undefined = visit;
  while (handler && !remedy(handler, error)) handler = handler.parent;
  if (handler) {
    visit.epoch++;
    const outcome: Outcome = { status: "failed", error };
    const inside = withInsides([visit]);
    for (const other of inside) if (other !== visit) discard(other);
    const frames = inside.flatMap(({ child }) => child ?? []);
    cleanUp(
      frames,
      outcome,
      unlessStopped(visit, () => recover(visit, error)),
    );
    return;
  }

  // Nothing will catch it. Everything is left standing, so that a resume can go on from here.
  for (let outer: Visit | undefined = visit; outer; outer = outer.parent) {
    const { path: node, task } = outer;
    if (outer !== visit) run.note({ event: "failure", at: run.now, node, task, error, derived: true });
    if (outer === visit) run.note({ event: "aborted", at: run.now, node, task });
  }
  const { rounds } = visit.frame;
  if (rounds?.options.finishesRound && !visit.parent && !derived) {
    rounds.failures.push({ visit, error });
    advance(visit.frame);
    return;
  }
  halt(run, { status: "failed", error }, () => {
    if (again) again();
    else if (wasExpanded) {
      visit.phase = "expanded";
      startTimeout(visit);
    } else attemptAnew(visit, error);
  });
}

/** What a resume does with the visit that failed the run. */
export function attemptAnew(visit: Visit, error: ErrorInfo): void {
  visit.retries = 0;
  const { plan } = visit.node;
  // A format's handler that has refused a model's answer would only refuse it again.
  const asksAgain = "builtIn" in plan && error.code === "invalid-output";
  visit.recordsIfAny?.forget(plan.type, error, asksAgain ? "retry" : "resume");
  attempt(visit);
}

function recover(visit: Visit, error: ErrorInfo): void {
  const { node, frame, path, task, parent } = visit;
  const { run } = frame;
  const stamp = { at: run.now, node: path, task };
  const action = remedy(visit, error);
  if (action === "retry") {
    run.note({ event: "retry", ...stamp, attempt: ++visit.retries + 1 });
    visit.recordsIfAny?.forget(node.plan.type, error, "retry");
    attemptAfter(visit, node.plan.retry?.delay ?? 0);
    return;
  }

  if (action && node.index >= 0) {
    const tally = frame.tally(node);
    tally.finished++;
    tally.exit = action === "route" ? false : undefined;
    if (action === "skip") tally.result = null;
  }
  if (action === "route") {
    run.note({ event: "routed", ...stamp, to: node.onFailure.map(({ to }) => frame.prefix + to.plan.id) });
    leave(visit, error as unknown as JsonObject, node.onFailure, NO_CHANGES);
    return;
  }
  run.note({ event: action === "skip" ? "skipped" : "aborted", ...stamp });
  if (action === "settle" && parent) {
    run.note({
      event: "branch_failed",
      at: run.now,
      node: parent.path,
      task: parent.task,
      branch: visit.index,
      error,
    });
  }
  if (action) leave(visit, null, node.next, NO_CHANGES, error);
  else fail(parent as Visit, error, true);
}

function noteAbort(visit: Visit): void {
  const { run } = visit.frame;
  if (visit.phase === "working") {
    visit.epoch++;
    run.order({ type: "abort", visit });
  }
  if (visit.phase === "working" || visit.phase === "expanded") {
    run.note({ event: "aborted", at: run.now, node: visit.path, task: visit.task });
  }
}

/** Stops a visit for good. It stays in its frame or map, so that a `finally` below it can still be found. */
export function discard(visit: Visit): void {
  if (visit.phase === "over") return;
  if (!visit.frozen) noteAbort(visit);
  rest(visit);
  visit.phase = "over";
  visit.frame.run.visits.delete(visit.task);
}

/** Ends the run early: freezes what is in flight, and runs each `finally` from the inside out. */
export function halt(run: Run, outcome: Outcome, again?: () => void): void {
  run.outcome = outcome;
  const visits = withInsides(run.root.visits);
  for (const visit of visits) {
    if (visit.phase === "over") continue;
    noteAbort(visit);
    visit.frozen = true;
    if (visit.timer) syncTimer(visit);
  }
  const frames = [...visits.flatMap(({ child }) => child ?? []), run.root];
  const open = frames.filter(({ cleanup }) => !cleanup);
  run.onResume.push(() => {
    for (const frame of open) frame.cleanup = undefined;
  });
  if (again) run.onResume.push(again);
  cleanUp(frames, outcome, () => end(run));
}
