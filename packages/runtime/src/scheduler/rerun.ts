import { GraphError } from "@graph/spec/errors";
import type { Fact, JournalEvent, RunStartEvent, VisitRecord } from "../events.ts";
import { apply, begin } from "./apply.ts";
import { pathsOf } from "./paths.ts";
import { frozen, isFact, readEvent, replay } from "./replay.ts";
import type { Run, Setting, Visit } from "./run.ts";

const OUTCOMES: ReadonlySet<string> = new Set<Fact["event"]>([
  "result",
  "failure",
  "expand",
  "condition",
  "wake",
  "answer",
]);

/**
 * The beginning of a new run that has all the outcomes of `original` except those of the node `from`.
 * What followed from that node then never starts in the new run, so its outcomes fall away by themselves.
 */
export function rerunFrom(
  from: string,
  original: { setting: Setting; journal: readonly JournalEvent[] },
  setting: Setting,
  start: RunStartEvent,
): { run: Run; journal: JournalEvent[] } {
  const old = replay(original.setting, original.journal, 1);
  const fork = new Fork(begin(setting, start), from);
  const undone = undoneFailures(original.journal);
  let isPastFrom = false;
  let fatal: Parameters<Fork["repeat"]> | undefined;
  for (const [index, event] of original.journal.entries()) {
    if (index === 0 || !isFact(event)) continue;
    const fact = frozen(event);
    const visit = "task" in fact ? old.visits.get(fact.task) : undefined;
    // A charge outlasts the failure of its visit.
    const records = (visit?.recordsIfAny?.all() ?? []).filter(
      (record) => fact.event === "result" || (fact.event === "failure" && "charged" in record),
    );
    const isDelay = visit?.timer?.kind === "delay";
    const hadOutcome = old.outcome !== undefined;
    readEvent(old, original.journal, index);
    const { events } = old.step;
    isPastFrom ||= visit !== undefined && fact.event !== "answer" && pathsOf(visit).includes(from);
    // What ended the original early is left out, so the fork gets to do that work again.
    const wasFatal =
      hadOutcome || (old.outcome !== undefined && events.some(({ event }) => event === "failure"));

    if (visit && fact.event === "result" && wasFatal && !hadOutcome) fatal = [visit, fact, records];
    else if (fatal && fact.event === "run_resume") {
      // Unless a resume kept the result, as one does after a reducer is mended.
      const [{ task }] = fatal;
      if (!events.some((each) => each.event === "start" && each.task === task)) fork.repeat(...fatal);
      fatal = undefined;
    }

    if (fact.event === "run_resume" && fact.set && !isPastFrom) fork.patch(fact);
    else if (visit && OUTCOMES.has(fact.event) && !wasFatal && !isDelay && !undone.has(index))
      fork.repeat(visit, fact, records);
  }
  if (undone.size > 0) fork.catchUp();
  if (fork.run.outcome?.status === "ok") {
    throw new GraphError(
      "invalid-call",
      `"${from}" did not run in run "${old.id}", so a fork from it would change nothing.`,
    );
  }
  return fork;
}

/** The positions of the facts that ended a visit in failure, where a resume after too few successes tried it again. */
function undoneFailures(journal: readonly JournalEvent[]): Set<number> {
  const undone = new Set<number>();
  const endedBy = new Map<number, number>();
  let fact = 0;
  for (const [index, event] of journal.entries()) {
    if (isFact(event)) fact = index;
    if (!("task" in event)) continue;
    const isSettled = event.event === "aborted" && journal[index + 1]?.event === "branch_failed";
    if (isSettled || event.event === "skipped" || event.event === "routed") endedBy.set(event.task, fact);
    else if (event.event === "start" && endedBy.has(event.task))
      undone.add(endedBy.get(event.task) as number);
  }
  return undone;
}

class Fork {
  readonly run: Run;
  readonly journal: JournalEvent[];
  readonly #from: string;
  readonly #latestAt = new Map<string, Visit>();
  /** From the original's task to the fork's. */
  readonly #tasks = new Map([[0, 0]]);
  #indexed = 0;
  /** By path, the outcomes for which the fork had no visit yet. */
  readonly #unmatched = new Map<string, Parameters<Fork["repeat"]>[]>();

  constructor(run: Run, from: string) {
    this.run = run;
    this.journal = [...run.step.events];
    this.#from = from;
  }

  patch(fact: Fact & { event: "run_resume" }): void {
    const kept = Object.entries(fact.set ?? {}).filter(([field]) => this.run.root.state.declares(field));
    if (!this.run.outcome) this.#apply({ event: "run_resume", at: fact.at, set: Object.fromEntries(kept) });
  }

  repeat(original: Visit, fact: Fact, records: VisitRecord[]): void {
    const visit = this.#counterpartOf(original);
    if (!visit) {
      const waiting = this.#unmatched.get(original.path) ?? [];
      waiting.push([original, fact, records]);
      this.#unmatched.set(original.path, waiting);
    }
    if (!visit || this.run.outcome) return;
    const { path: node, task } = visit;
    const stamp = { at: 0, node, task };
    if (fact.event === "condition") {
      if (visit.isUndecided) this.#apply({ ...fact, task });
      return;
    }
    // The node has been given a condition since the original did its work.
    if (visit.isUndecided) this.#apply({ event: "condition", ...stamp, holds: true });
    const [wait] = visit.openWaits ?? [];
    const isReleased = fact.event !== "answer" || fact.call === wait?.event.call;
    if (wait && isReleased)
      this.#apply({ event: "answer", ...stamp, call: wait.event.call, id: wait.event.id, value: {} });
    if (fact.event === "answer") return;
    if (visit.timer?.kind === "delay") this.#apply({ event: "wake", ...stamp });

    if (fact.event === "wake" ? !visit.timer : visit.phase !== "working") return;
    for (const record of records) {
      // The original paid for its replies, and its waits are over.
      if (record.event === "model_reply")
        this.#apply({ ...record, task, usage: undefined, inputTokens: undefined, cost: 0 });
      else if ("charged" in record && visit.records.get("step", record.call)) continue;
      else if (["prompt", "tool_call", "tool_result", "step"].includes(record.event))
        this.#apply({ ...record, task });
    }
    // The fork has an inbox of its own.
    if (fact.event === "result" && fact.signal) this.#apply({ ...fact, task, signal: 0 });
    else if (fact.event !== "result" || !fact.writes) this.#apply({ ...fact, task } as Fact);
    else
      this.#apply({
        ...fact,
        task,
        writes: fact.writes.filter(([field]) => visit.frame.state.takesWrites(field)),
      });
  }

  /** An item whose failure is left out keeps its place for longer, so the outcomes of those behind it came too early. */
  catchUp(): void {
    for (let task = 1; task <= this.run.tasks; task++) {
      const path = this.run.visits.get(task)?.path;
      const outcomes = path === undefined ? undefined : this.#unmatched.get(path);
      for (const outcome of outcomes?.splice(0) ?? []) this.repeat(...outcome);
    }
  }

  /** The fork's visit to the same node, if it was set off by the same visits. */
  #counterpartOf(original: Visit): Visit | undefined {
    while (this.#indexed < this.run.tasks) {
      const visit = this.run.visits.get(++this.#indexed);
      if (visit) this.#latestAt.set(visit.path, visit);
    }
    const counterpart = this.#latestAt.get(original.path);
    if (
      !counterpart ||
      counterpart.phase === "over" ||
      counterpart.node.plan.type !== original.node.plan.type ||
      pathsOf(counterpart).includes(this.#from)
    )
      return undefined;
    const causes = ({ messages, parent }: Visit): number[] => [
      parent?.task ?? 0,
      ...messages.map(({ task }) => task),
    ];
    if (String(causes(original).map((task) => this.#tasks.get(task))) !== String(causes(counterpart)))
      return undefined;
    this.#tasks.set(original.task, counterpart.task);
    return counterpart;
  }

  #apply(fact: Fact): void {
    for (const event of apply(this.run, { ...fact, at: this.run.start.at }).events) this.journal.push(event);
  }
}
