import type { Frame, Outcome } from "./frame.ts";
import type { Run } from "./run.ts";
import { visitFinally } from "./starting.ts";
import type { Visit } from "./visit.ts";

/** The unfinished visits directly inside a visit, without a `finally`: nothing stops one of those. */
function visitsIn(visit: Visit): Iterable<Visit> {
  if (visit.calls) return [...visit.calls.values()].flatMap((call) => (call.outcome ? [] : call.visit));
  return visit.items?.running.values() ?? visit.child?.visits ?? [];
}

/** The visits with all that is inside them, each after its own insides. */
export function withInsides(visits: Iterable<Visit>): Visit[] {
  return [...visits].flatMap((visit) => [...withInsides(visitsIn(visit)), visit]);
}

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
      visitFinally(frame, node, outcome.output ?? null);
    }
    return;
  }
  proceed();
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

export function end(run: Run): void {
  const { status, error } = run.outcome as Outcome;
  run.status = status;
  run.note(
    error ? { event: "run_end", at: run.now, status, error } : { event: "run_end", at: run.now, status },
  );
}
