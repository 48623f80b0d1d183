import { GraphError } from "@graph/spec/errors";
import { freezeJson } from "@graph/spec/json";
import {
  type Decision,
  type Fact,
  JOURNAL_VERSION,
  type JournalEvent,
  type RunStartEvent,
} from "../events.ts";
import { apply, begin } from "./apply.ts";
import type { Effect, Run, Setting } from "./run.ts";

const DECISIONS: ReadonlySet<string> = new Set<Decision["event"]>([
  "start",
  "done",
  "retry",
  "delay",
  "skipped",
  "aborted",
  "routed",
  "control",
  "branch_failed",
  "run_end",
]);

export function isFact(event: JournalEvent): event is Fact {
  if (DECISIONS.has(event.event) || "derived" in event) return false;
  return event.event !== "wait" || event.kind !== "pause";
}

/** Values in a run are frozen and shared. Those read from a store are not yet. */
export const frozen = <T>(event: T): T => freezeJson(event, "A stored event") as T;

/** The first event of a journal, which says what layout the rest has. */
export function startOf(id: string, journal: readonly JournalEvent[]): RunStartEvent {
  const [start] = journal;
  if (start?.event !== "run_start") {
    throw new GraphError("corrupt-journal", `The journal of run "${id}" has lost its first event.`);
  }
  if (start.version > JOURNAL_VERSION) {
    throw new GraphError(
      "newer-version",
      `Run "${id}" was written by a newer version of Graph. Upgrade to open it.`,
    );
  }
  return start;
}

/** The facts of a journal after its first event, ready for `apply`. */
export function* facts(journal: readonly JournalEvent[]): Iterable<Fact> {
  for (const event of journal.slice(1)) if (isFact(event)) yield frozen(event);
}

/** The state of a run after `journal`. */
export function replay(setting: Setting, journal: readonly JournalEvent[]): Run {
  const run = begin(setting, frozen(startOf(setting.id, journal)));
  for (const fact of facts(journal)) apply(run, fact);
  return run;
}

/** Brings a copy of a run past one more stored event, and gives the effects that its holder had of it. */
export function readEvent(run: Run, event: JournalEvent): readonly Effect[] {
  return isFact(event) ? apply(run, frozen(event)).effects : [];
}
