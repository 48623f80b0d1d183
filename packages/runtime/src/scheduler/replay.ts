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

/** The state of a run after the first `length` events of `journal`. */
export function replay(setting: Setting, journal: readonly JournalEvent[], length = journal.length): Run {
  const run = begin(setting, frozen(startOf(setting.id, journal)));
  for (let index = 1; index < Math.min(length, journal.length); index++) readEvent(run, journal, index);
  return run;
}

/**
 * Brings a copy of a run past one of its stored events, and gives the effects that its holder had of it. The decisions
 * after that event say how its step went, and it is `replay-diverged` if the step cannot go that way now.
 */
export function readEvent(run: Run, events: readonly JournalEvent[], index: number): readonly Effect[] {
  const fact = events[index] as JournalEvent;
  if (!isFact(fact)) return [];
  if (run.hasEnded && !/^(run_resume|give_up|cancel)$/.test(fact.event))
    throw diverged(run, run.outcome?.error);
  let end = index + 1;
  while (end < events.length && !isFact(events[end] as JournalEvent)) end++;
  const recorded = events.slice(index, end);
  run.recorded = recorded;
  try {
    apply(run, frozen(fact));
  } catch (error) {
    throw GraphError.is(error) && error.code === "reducer-failed" ? diverged(run, error) : error;
  } finally {
    run.recorded = undefined;
  }
  checkEndings(run, recorded);
  const last = recorded.at(-1);
  if (last?.event === "run_end" && last.state) {
    run.recordedEnd = frozen(last);
    run.root.state.restore(frozen(last.state));
  }
  return run.step.effects;
}

type Ending = JournalEvent & { event: "failure" | "run_end" };

const isEnding = (event: JournalEvent): event is Ending =>
  event.event === "failure" || event.event === "run_end";
const keyOf = (ending: Ending | undefined): number | string | undefined =>
  ending?.event === "failure" ? ending.task : ending?.status;

/** Work's results are facts, so a reducer or an expression can change the course of a run only by failing. */
function checkEndings(run: Run, recorded: readonly JournalEvent[]): void {
  if (!recorded.some(isEnding) && !run.step.events.some(isEnding)) return;
  const [then, now] = [recorded.filter(isEnding), run.step.events.filter(isEnding)];
  // The journal may stop in the middle of a step.
  const count = Math.max(then.length, run.step.events.slice(0, recorded.length).filter(isEnding).length);
  for (let at = 0; at < count; at++)
    if (keyOf(then[at]) !== keyOf(now[at])) throw diverged(run, now[at]?.error);
}

const diverged = ({ id }: Run, cause: { message: string } | undefined): GraphError =>
  new GraphError(
    "replay-diverged",
    `A replay of run "${id}" does not go as the run did. ${cause ? cause.message.replace(/\.?$/, ". ") : ""}A reducer must be pure, and must still accept the run's writes: put it back as it was.`,
  );
