import { didYouMean, GraphError } from "@graph/spec/errors";
import type { Json, JsonObject } from "@graph/spec/json";
import type { Fact, JournalEvent, RunResumeEvent, RunStartEvent, VisitRecord } from "../events.ts";
import { openCall } from "./calls.ts";
import { decide } from "./conditions.ts";
import { fail, forgetUnreportedFailure } from "./failing.ts";
import { succeed } from "./finishing.ts";
import { ScheduledFrame } from "./frames.ts";
import { openItems } from "./items.ts";
import { noteKey } from "./keys.ts";
import { markMadeUp } from "./made-up.ts";
import { NO_CHANGES, Run, type Setting, type Step, type Visit } from "./run.ts";
import { noteSignal, startReceiving } from "./signals.ts";
import { attempt, startWork } from "./starting.ts";
import type { State } from "./state.ts";
import { discard, end, halt } from "./stopping.ts";
import { clearTimer, setQueued, skipDowntime, syncTimer, timeoutMessage } from "./timers.ts";
import { closeWait, openWait } from "./waits.ts";

/** Begins a run. What to do first is in its `step`. */
export function begin(setting: Setting, start: RunStartEvent): Run {
  const run = new Run(setting, start);
  const root = new ScheduledFrame(run, setting.graph, start.input);
  run.root = root;
  root.state.roundsCounts = start.version < 2;
  root.state.carryOver(start.carried ?? setting.carried);
  run.note(start);
  root.open();
  return run;
}

/** Folds one fact into the run, and gives what follows from it. It does no I/O and reads no clock. */
export function apply(run: Run, fact: Fact): Step {
  const before = run.now;
  run.now = fact.at;
  run.worked.hear(fact);
  run.turn?.hear(fact);
  run.recordedEnd = undefined;
  run.step = { events: [fact], effects: [], memory: undefined };
  // What a fork repeats of its original is stored without its writes, so its first step is its resume.
  if (run.adopted && (run.start.forkOf === undefined || (fact.event === "run_resume" && !fact.set))) {
    run.step.memory = run.adopted.map((write) => ({ ...write, thread: null }));
    run.adopted = undefined;
  }
  switch (fact.event) {
    case "result": {
      const visit = visitOf(run, fact);
      visit.route = fact.route;
      visit.skipped = fact.skipped;
      if (fact.isMadeUp) markMadeUp(visit);
      if (fact.signal !== undefined) noteSignal(visit, fact.signal, fact.value);
      succeed(visit, fact.value, fact.writes ?? NO_CHANGES);
      break;
    }
    case "failure":
      fail(visitOf(run, fact), fact.error, false);
      break;
    case "condition":
      decide(visitOf(run, fact), fact);
      break;
    case "expand":
      if (fact.isMadeUp) markMadeUp(visitOf(run, fact));
      expand(visitOf(run, fact), fact.value);
      break;
    case "wake":
      wake(visitOf(run, fact));
      break;
    case "receiving":
      startReceiving(visitOf(run, fact));
      break;
    case "queued":
    case "dequeued":
      setQueued(visitOf(run, fact), fact.event === "queued");
      break;
    case "run_pause":
      run.status = "paused";
      run.wakeAt = fact.wakeAt;
      break;
    case "run_resume":
      resume(run, before, fact);
      break;
    case "cancel":
      cancel(run, fact.isForced);
      break;
    case "give_up":
      skipDowntime(run, before);
      // A run that had failed already is resumed as after that failure.
      if (run.status !== "failed") run.givenUp = { outcome: run.outcome };
      run.outcome = { status: "failed", error: fact.error };
      run.wakeAt = undefined;
      end(run);
      break;
    case "out_of_time": {
      const message = `The run has taken all ${run.limits.maxSeconds} of its seconds. Raise limits.max_seconds.`;
      halt(run, { status: "failed", error: { code: "budget-exceeded", message } });
      break;
    }
    case "run_start":
      throw mismatch(run, fact);
    default:
      record(visitOf(run, fact), fact);
  }
  return run.step;
}

function mismatch(run: Run, { event }: JournalEvent): GraphError {
  return new GraphError(
    "corrupt-journal",
    `The journal of run "${run.id}" has a "${event}" event that does not follow from those before it.`,
  );
}

function visitOf(run: Run, fact: Fact & { task: number; node: string }): Visit {
  const visit = run.visits.get(fact.task);
  if (visit?.path !== fact.node) throw mismatch(run, fact);
  return visit;
}

function record(visit: Visit, event: VisitRecord): void {
  const { run, budgets } = visit.frame;
  if (event.event === "model_call") {
    for (const { meter } of [run, ...budgets]) meter.reserve(event);
  } else if (event.event === "model_reply" || event.event === "model_error") {
    for (const { meter } of [run, ...budgets]) meter.settle(event);
  } else if (event.event === "graph_call") openCall(visit, event);
  else if (event.event === "tool_result") visit.calls?.delete(event.call);
  else if (event.event === "step" && event.charged) run.charges.push(event.charged);
  else if (event.event === "wait") openWait({ visit, event });
  else if (event.event === "answer") {
    const wait = run.waits.get(event.id);
    if (!wait) throw mismatch(run, event);
    closeWait(wait);
    if (wait.proceed) {
      wait.proceed();
      return;
    }
    // An answer that came in time stands, however long the node then takes to hand it on.
    if (visit.timer?.kind === "answer") clearTimer(visit);
    run.order({ type: "answer", visit, call: event.call });
  }
  if (event.event === "tool_result" && event.remembered) {
    run.step.memory ??= [];
    run.step.memory.push(...event.remembered);
  }
  noteKey(visit, event);
  visit.records.add(event);
}

/** A map's work has found its items, or a graph node's work has found its child's input. */
function expand(visit: Visit, value: Json): void {
  const { node, frame } = visit;
  visit.phase = "expanded";
  if (node.child) {
    const child = new ScheduledFrame(frame.run, node.child, value as JsonObject, visit);
    visit.child = child;
    child.open();
  } else openItems(visit, value as Json[]);
}

/** The visit's delay or its timeout has passed. */
function wake(visit: Visit): void {
  const choice = visit.node.features.waits?.choiceOnTimeout;
  if (visit.timer?.kind === "delay") {
    clearTimer(visit);
    attempt(visit);
  } else if (choice !== undefined) {
    visit.epoch++;
    visit.frame.run.order({ type: "abort", visit });
    succeed(visit, Object.freeze({ choice }), NO_CHANGES, true);
  } else fail(visit, { code: "timeout", message: timeoutMessage(visit.node) }, true);
}

export const CANCELLED = {
  status: "cancelled",
  error: { code: "cancelled", message: "The run was cancelled." },
} as const;

function cancel(run: Run, isForced = false): void {
  if (isForced) run.outcome = CANCELLED;
  if (!run.outcome) {
    halt(run, CANCELLED);
    return;
  }
  // The outcome is settled, so this gives up on `finally`.
  for (const visit of run.visits.values()) if (!visit.frozen) discard(visit);
  end(run);
}

/** The state that `field` belongs to: the run's own, or that of a child in which something waits. */
export function stateWith(run: Run, field: string): State {
  const states = [run.root.state, ...Array.from(run.waits.values(), ({ visit }) => visit.frame.state)];
  const state = states.find((candidate) => candidate.declares(field));
  if (state) return state;
  throw new GraphError(
    "invalid-state",
    `There is no state field "${field}".${didYouMean(field, run.root.graph.fields.keys())}`,
  );
}

function resume(run: Run, since: number, event: RunResumeEvent): void {
  const { set = {}, turns, mock, memoryPlaces, limits } = event;
  if (mock && run.start.version < 2) run.isWriting = false;
  run.memoryPlaces = memoryPlaces ?? run.memoryPlaces;
  if (turns) run.root.state.catchUp(turns, run.id);
  for (const change of Object.entries(set)) stateWith(run, change[0]).write([change]);
  skipDowntime(run, since);
  if (limits) run.lower(limits);
  const hadFailed = run.status === "failed" && !run.givenUp;
  if (run.givenUp) run.outcome = run.givenUp.outcome;
  run.givenUp = undefined;
  run.status = "running";
  run.wakeAt = undefined;

  for (const visit of run.visits.values()) {
    if (hadFailed && visit.frozen && visit.phase === "working") forgetUnreportedFailure(visit);
    if (hadFailed) visit.frozen = false;
    if (visit.timer?.isQueued) setQueued(visit, false);
    if (hadFailed && visit.timer) syncTimer(visit);
    if (visit.phase === "working" && !visit.frozen) startWork(visit);
  }
  if (!hadFailed) return;
  run.outcome = undefined;
  const pending = run.onResume;
  run.onResume = [];
  for (const proceed of pending) {
    // One of them may fail the run again, and the rest then wait for the next resume.
    if (run.outcome) run.onResume.push(proceed);
    else proceed();
  }
}
