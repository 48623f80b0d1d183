import type { WaitEvent } from "../events.ts";
import type { OpenWait, Visit } from "./run.ts";
import { syncTimer } from "./timers.ts";

/** The id follows from the journal alone, so it is the same in every process and never used twice in a run. */
export function nextWaitId(visit: Visit): string {
  return `${visit.path}@${visit.task}${visit.waitsOpened > 0 ? `.${visit.waitsOpened}` : ""}`;
}

export function openWait(wait: OpenWait): void {
  const { visit, event } = wait;
  visit.waitsOpened++;
  visit.frame.run.waits.set(event.id, wait);
  visit.openWaits ??= new Set();
  visit.openWaits.add(wait);
  countWait(visit, 1);
}

export function closeWait(wait: OpenWait): void {
  wait.visit.frame.run.waits.delete(wait.event.id);
  wait.visit.openWaits?.delete(wait);
  countWait(wait.visit, -1);
}

/** Stops the visit at its `pause` until it is resumed. */
export function pauseAt(visit: Visit, when: "before" | "after", proceed: () => void): void {
  const { run } = visit.frame;
  const event: WaitEvent = {
    event: "wait",
    at: run.now,
    node: visit.path,
    task: visit.task,
    call: when,
    id: nextWaitId(visit),
    kind: "pause",
    prompt: `Paused ${when} "${visit.path}".`,
    choices: [],
    form: null,
  };
  run.note(event);
  openWait({ visit, event, proceed });
}

export function countWait(from: Visit, change: number): void {
  for (let visit: Visit | undefined = from; visit; visit = visit.parent) {
    visit.waitsInside += change;
    if (visit.timer?.kind === "work") syncTimer(visit);
  }
}
