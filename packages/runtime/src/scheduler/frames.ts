import { type ErrorInfo, errorInfo } from "@graph/spec/errors";
import type { CompiledNode } from "./compile.ts";
import { DefaultSchedule } from "./default-schedule.ts";
import { fail } from "./failing.ts";
import { succeed } from "./finishing.ts";
import { outcomeOf } from "./outcome.ts";
import type { Frame, OnEnd, Outcome } from "./run.ts";
import type { Message, ScheduledCall, ScheduleModule } from "./schedule.ts";
import { beginVisit, newVisit } from "./starting.ts";
import { cleanUp, end, halt, unlessStopped } from "./stopping.ts";

// One call of a graph from its start to its end. Its schedule decides what happens in between.

export function openFrame(frame: Frame): void {
  const { graph, input, run } = frame;
  const call = new Call(frame);
  const options = graph.plan.schedule?.options;
  try {
    frame.schedule = options
      ? (run.schedule as ScheduleModule).create(call, options)
      : new DefaultSchedule(call);
  } catch (error) {
    frame.schedule = new DefaultSchedule(call);
    call.finish(errorInfo(error, "invalid-state"));
    return;
  }
  const fields = Object.keys(graph.plan.input.properties ?? {});
  const value = fields.length === 1 ? (input[fields[0] as string] ?? null) : input;
  const message = { from: undefined, task: frame.owner?.task ?? 0, value };
  for (const edge of graph.start) frame.schedule.send(edge, message);
  frame.schedule.advance();
}

class Call implements ScheduledCall {
  readonly graph: Frame["graph"];
  readonly prefix: string;
  readonly input: Frame["input"];
  readonly state: Frame["state"];
  readonly #frame: Frame;

  constructor(frame: Frame) {
    ({ graph: this.graph, prefix: this.prefix, input: this.input, state: this.state } = frame);
    this.#frame = frame;
  }

  get unfinished(): number {
    return this.#frame.unfinished;
  }

  steps(): { taken: number; most: number } {
    const { steps, limits } = this.#frame.run.budgets[0];
    return { taken: steps, most: limits.maxSteps ?? Infinity };
  }

  hasFinished(node: CompiledNode): boolean {
    return this.#frame.historyOf(node).finished > 0;
  }

  start(node: CompiledNode, messages: Message[], hold?: (proceed: () => void) => void): void {
    const frame = this.#frame;
    const { maxVisits = Infinity, onExhausted, id } = node.plan;
    const history = frame.historyOf(node);
    const visit = newVisit(frame, node, messages, ++history.started, nodeEnded);
    history.current = visit;
    frame.unfinished++;
    for (const other of node.resets) frame.historyOf(other).started = 0;
    visit.exhausted = visit.count > maxVisits && onExhausted !== undefined;
    if (visit.count > maxVisits && !visit.exhausted) {
      const message = `"${id}" has had its ${maxVisits} visits. Raise max_visits, or add on_exhausted.`;
      visit.refusal = { code: "max-visits", message };
    }
    beginVisit(visit, hold);
  }

  finish(failure?: ErrorInfo): void {
    const frame = this.#frame;
    const { owner, run } = frame;
    const outcome: Outcome = failure ? { status: "failed", error: failure } : outcomeOf(frame);
    const { error, output = null } = outcome;
    if (error && owner) fail(owner, error, true, () => this.finish(failure));
    else if (error) halt(run, outcome, () => this.finish(failure));
    else if (owner) {
      const handBack = (): void => succeed(owner, output, frame.state.sharedChanges, true);
      cleanUp([frame], outcome, unlessStopped(owner, handBack));
    } else {
      run.outcome = outcome;
      cleanUp([frame], outcome, () => end(run));
    }
  }

  halt(error: ErrorInfo, onResume: () => void): void {
    halt(this.#frame.run, { status: "failed", error }, onResume);
  }
}

const nodeEnded: OnEnd = ({ node, frame, path, task }, value, edges) => {
  const { run, schedule } = frame;
  const message = { from: node, task, value };
  for (const edge of edges) {
    if (edge.back)
      run.note({ event: "control", at: run.now, node: path, task, to: frame.prefix + edge.to.plan.id });
    schedule.send(edge, message);
  }
  frame.historyOf(node).current = undefined;
  frame.unfinished--;
  schedule.advance(node);
};
