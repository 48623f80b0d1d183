import type { CompiledNode } from "@graph/spec/plan";
import type { Run, Timer, Visit } from "./run.ts";

export function setTimer(visit: Visit, kind: Timer["kind"], duration: number): void {
  visit.timer = { kind, due: visit.frame.run.now + duration };
  syncTimer(visit);
}

export function timeoutMessage({ plan: { timeout = 0 }, features }: CompiledNode): string {
  return `${features.waits?.late ?? "It did not finish"} within its timeout of ${timeout / 1000} s.`;
}

export function clearTimer(visit: Visit): void {
  if (!visit.timer) return;
  visit.timer = undefined;
  syncTimer(visit);
}

export function setQueued(visit: Visit, isQueued: boolean): void {
  if (!visit.timer) return;
  visit.timer.isQueued = isQueued;
  syncTimer(visit);
}

/** Tells the driver whether the visit's timer runs, after anything that bears on that has changed. */
export function syncTimer(visit: Visit): void {
  const { timer } = visit;
  const { run } = visit.frame;
  const runs =
    timer !== undefined &&
    !visit.frozen &&
    !(timer.kind === "work" && (visit.waitsInside > 0 || timer.isQueued));
  if (timer?.kind === "work") {
    timer.due += run.now - (timer.stoppedAt ?? run.now);
    timer.stoppedAt = runs ? undefined : run.now;
  }
  if (runs) run.timed.add(visit);
  else run.timed.delete(visit);
  run.order({ type: "timer", visit, due: runs ? timer.due : undefined });
}

/** No process ran between `since` and now, so limits on work did not either. */
export function skipDowntime(run: Run, since: number): void {
  if (run.deadline !== undefined) run.deadline += run.now - since;
  for (const visit of [...run.timed]) {
    if (visit.timer?.kind === "work") visit.timer.stoppedAt = since;
    syncTimer(visit);
  }
}
