import type { JournalEvent } from "../events.ts";
import { apply } from "../scheduler/apply.ts";
import { frozen, isFact } from "../scheduler/replay.ts";
import type { Effect, Run } from "../scheduler/run.ts";

/** Brings a copy of a run past one more stored event, and gives the effects that its holder had of it. */
export function readEvent(run: Run, event: JournalEvent): readonly Effect[] {
  return isFact(event) ? apply(run, frozen(event)).effects : [];
}
