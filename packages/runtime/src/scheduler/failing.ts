import type { ErrorInfo } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import { TOO_FEW_OK } from "./min-ok.ts";
import { reasonsOf } from "./reasons.ts";
import { reviveBranches } from "./reviving.ts";
import { NO_CHANGES, type Visit } from "./run.ts";
import { attempt, attemptAfter, startTimeout } from "./starting.ts";
import { halt, makeIdle, markOver, stopVisits } from "./stopping.ts";

/** A budget that is spent, or that cannot be kept, is never retried, skipped or routed. */
const isFatal = (error: ErrorInfo): boolean =>
  error.code === "budget-exceeded" || error.code === "unpriced-model";

type Remedy = "retry" | "skip" | "route" | "settle" | "report" | "ignore";

/** What the visit's own settings do about a failure. Undefined: it passes to the visit around this one. */
function remedy(visit: Visit, error: ErrorInfo): Remedy | undefined {
  const { retry, onFailure } = visit.node.plan;
  const outer = visit.parent?.node.features;
  if (!isFatal(error) || (error.contained && error.node !== visit.path)) {
    if (visit.retries < (retry?.count ?? 0) && !visit.refusal && !visit.isUndecided) return "retry";
    if (onFailure) return onFailure === "skip" ? "skip" : "route";
    if (visit.index >= 0 && outer?.items?.settle) return "settle";
    // A model or a handler hears that its tool failed. A `tool` node fails with it, as a `graph` node would.
    // No model can log in, so that failure stops the run for a resume.
    if (visit.call && !outer?.toolCall && error.code !== "missing-login") return "report";
  }
  return visit.isFinally ? "ignore" : undefined;
}

function isCaught(visit: Visit | undefined, error: ErrorInfo): boolean {
  return visit !== undefined && (remedy(visit, error) !== undefined || isCaught(visit.parent, error));
}

/**
 * In an outage several calls fail together, and the first freezes the others before they have reported it. A resume
 * tries those again too, or each would fail the run in turn with its old error.
 */
export function forgetUnreportedFailure(visit: Visit): void {
  const error = visit.recordsIfAny?.lastFailure(visit.node);
  if (error && !isCaught(visit, error)) visit.records.forget(visit.node, error, "resume");
}

/**
 * An attempt has failed. `derived` says that the scheduler found this out, so the journal does not have it yet.
 * If it ends the run, `onResume` is what a resume does in place of `retry`, a new attempt.
 */
export function fail(
  visit: Visit,
  failure: ErrorInfo,
  derived: boolean,
  onResume?: (retry: () => void) => void,
): void {
  const { run, schedule } = visit.frame;
  const error: ErrorInfo = Object.freeze({ ...failure, node: failure.node ?? visit.path });
  if (derived)
    run.note({ event: "failure", at: run.now, node: visit.path, task: visit.task, error, derived });
  if (derived && visit.phase === "working") run.order({ type: "abort", visit });
  const wasExpanded = visit.phase === "expanded";
  makeIdle(visit);

  if (isCaught(visit, error)) {
    visit.epoch++;
    stopVisits([visit], { status: "failed", error }, visit, () => recover(visit, error));
    return;
  }

  // Nothing will catch it. No visit is discarded, so that a resume can go on from here.
  run.note({ event: "aborted", at: run.now, node: visit.path, task: visit.task });
  for (let outer = visit.parent; outer; outer = outer.parent)
    run.note({ event: "failure", at: run.now, node: outer.path, task: outer.task, error, derived: true });
  const retry = (): void => {
    if (wasExpanded) {
      visit.phase = "expanded";
      startTimeout(visit);
      return;
    }
    if (visit.refusal?.code === TOO_FEW_OK) {
      reviveBranches(visit);
      return;
    }
    const asksAgain = visit.node.features.judgesAnswers && error.code === "invalid-output";
    visit.retries = 0;
    visit.recordsIfAny?.forget(visit.node, error, asksAgain ? "retry" : "resume");
    attempt(visit);
  };
  const isHeld = !visit.parent && !derived && schedule.holdFailure?.(visit.node, error, retry);
  if (!isHeld) halt(run, { status: "failed", error }, onResume?.bind(null, retry) ?? retry);
}

/** Applies the visit's remedy, or passes the failure outwards. All that was inside the visit has stopped. */
function recover(visit: Visit, error: ErrorInfo): void {
  const { node, frame, path, task } = visit;
  const { run } = frame;
  const parent = visit.parent as Visit;
  const stamp = { at: run.now, node: path, task };
  const action = remedy(visit, error);
  if (action === "retry") {
    run.note({ event: "retry", ...stamp, attempt: ++visit.retries + 1 });
    visit.recordsIfAny?.forget(node, error, "retry");
    attemptAfter(visit, node.plan.retry?.delay ?? 0);
    return;
  }

  if (action === "route")
    run.note({ event: "routed", ...stamp, to: node.onFailure.map(({ to }) => frame.prefix + to.plan.id) });
  else run.note({ event: action === "skip" ? "skipped" : "aborted", ...stamp });
  if (!action) {
    fail(parent, error, true);
    return;
  }
  visit.error = error;
  if (node.index >= 0) {
    const history = frame.historyOf(node);
    history.finished++;
    history.exit = action === "route" ? false : undefined;
    history.errors = reasonsOf(visit);
    if (action === "skip") history.result = history.given = null;
  }
  if (action === "settle") {
    const map = { at: run.now, node: parent.path, task: parent.task };
    run.note({ event: "branch_failed", ...map, branch: visit.index, error });
  }
  markOver(visit);
  if (action === "route") visit.onEnd(visit, error as unknown as JsonObject, node.onFailure, NO_CHANGES);
  else visit.onEnd(visit, null, node.next, NO_CHANGES, error);
}
