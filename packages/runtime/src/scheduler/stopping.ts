import type { Frame, Outcome, Run, Visit } from "./run.ts";
import { stopReceiving } from "./signals.ts";
import { beginVisit, newVisit } from "./starting.ts";
import { clearTimer, syncTimer } from "./timers.ts";
import { closeWait } from "./waits.ts";

// Stopping visits and runs before they have finished, and running the `finally` of each graph that is stopped.

/** The visit's work is no longer running, timed or waiting. */
export function makeIdle(visit: Visit): void {
  visit.phase = "idle";
  clearTimer(visit);
  if (visit.openWaits) for (const wait of visit.openWaits) closeWait(wait);
  if (visit.isReceiving) stopReceiving(visit);
}

export function markOver(visit: Visit): void {
  visit.phase = "over";
  visit.frame.run.visits.delete(visit.task);
}

/** The unfinished visits directly inside a visit, without a `finally`: nothing stops one of those. */
function visitsIn(visit: Visit): Iterable<Visit> {
  if (visit.calls) return [...visit.calls.values()].flatMap((call) => (call.outcome ? [] : call.visit));
  return visit.items?.running.values() ?? visit.child?.visits ?? [];
}

/** The visits with all that are inside them, the innermost first. */
function withInnerVisits(visits: Iterable<Visit>): Visit[] {
  return [...visits].flatMap((visit) => [...withInnerVisits(visitsIn(visit)), visit]);
}

const childrenOf = (visits: readonly Visit[]): Frame[] => visits.flatMap(({ child }) => child ?? []);

function abort(visit: Visit): void {
  const { run } = visit.frame;
  if (visit.phase === "working") {
    visit.epoch++;
    run.order({ type: "abort", visit });
  }
  if (visit.phase === "working" || visit.phase === "expanded")
    run.note({ event: "aborted", at: run.now, node: visit.path, task: visit.task });
}

/** Stops a visit for good. It stays in its frame or map, so that a `finally` below it can still be found. */
export function discard(visit: Visit): void {
  if (visit.phase === "over") return;
  if (!visit.frozen) abort(visit);
  makeIdle(visit);
  markOver(visit);
}

/** Discards the visits and all inside them, apart from `waiter`, which goes on once each `finally` there has run. */
export function stopVisits(visits: Visit[], outcome: Outcome, waiter: Visit, proceed: () => void): void {
  const all = withInnerVisits(visits);
  for (const visit of all) if (visit !== waiter) discard(visit);
  cleanUp(childrenOf(all), outcome, unlessStopped(waiter, proceed));
}

/** The outcome of a graph that was called as a tool, and whose caller has moved on. */
export const UNWANTED: Outcome = {
  status: "cancelled",
  error: { code: "cancelled", message: "The node that called this graph no longer waits for it." },
};

/** Runs the `finally` of each frame in turn, or waits for it if it has begun. */
export function cleanUp(frames: readonly Frame[], outcome: Outcome, proceed: () => void, from = 0): void {
  for (let position = from; position < frames.length; position++) {
    const frame = frames[position] as Frame;
    const node = frame.graph.finally;
    if (!node || (frame.cleanup && !frame.cleanup.afterwards)) continue;
    const next = (): void => cleanUp(frames, outcome, proceed, position + 1);
    if (frame.cleanup) frame.cleanup.afterwards?.push(next);
    else {
      frame.cleanup = { outcome, afterwards: [next] };
      const message = { from: undefined, task: 0, value: outcome.output ?? null };
      beginVisit(newVisit(frame, node, [message], 1, finallyEnded));
    }
    return;
  }
  proceed();
}

function finallyEnded({ frame: { cleanup } }: Visit): void {
  const waiting = cleanup?.afterwards ?? [];
  if (cleanup) cleanup.afterwards = undefined;
  for (const proceed of waiting) proceed();
}

/** While a `finally` runs, the visit that waits for it may be stopped, or frozen by a failure elsewhere. */
export function unlessStopped(visit: Visit, proceed: () => void): () => void {
  const { epoch } = visit;
  return () => {
    if (visit.phase === "over" || visit.epoch !== epoch) return;
    if (visit.frozen) visit.frame.run.onResume.push(proceed);
    else proceed();
  };
}

/** Ends the run early: freezes what is in flight, and runs each `finally` from the inside out. */
export function halt(run: Run, outcome: Outcome, onResume?: () => void): void {
  run.outcome = outcome;
  const visits = withInnerVisits(run.root.visits);
  for (const visit of visits) {
    if (visit.phase === "over") continue;
    abort(visit);
    visit.frozen = true;
    if (visit.timer) syncTimer(visit);
  }
  const frames = [...childrenOf(visits), run.root];
  const open = frames.filter(({ cleanup }) => !cleanup);
  run.onResume.push(() => {
    for (const frame of open) frame.cleanup = undefined;
  });
  if (onResume) run.onResume.push(onResume);
  cleanUp(frames, outcome, () => end(run));
}

export function end(run: Run): void {
  const { status, error, output } = run.outcome as Outcome;
  const { state, graph } = run.root;
  run.status = status;
  // An executor replays what a holder stored, and one of version 1 stored no such values.
  const kept = run.start.version > 1 &&
    state.reduced().length > 0 && {
      state: state.snapshot(),
      ...(output !== undefined && graph.plan.returns !== undefined && { value: output }),
    };
  run.note({ event: "run_end", at: run.now, status, ...(error && { error }), ...kept });
}
