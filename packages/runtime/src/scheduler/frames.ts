import { type ErrorInfo, errorInfo } from "@graph/spec/errors";
import type { CompiledNode } from "@graph/spec/plan";
import { DefaultSchedule } from "./default-schedule.ts";
import { fail } from "./failing.ts";
import { succeed } from "./finishing.ts";
import { messageFrom } from "./messages.ts";
import { outcomeOf } from "./outcome.ts";
import { Frame, type OnEnd, type Outcome, type Received } from "./run.ts";
import type { Message, ScheduledCall, ScheduleModule } from "./schedule.ts";
import { beginVisit, newVisit } from "./starting.ts";
import { cleanUp, end, halt, unlessStopped } from "./stopping.ts";

/** Takes one call of a graph from its start to its end. Its schedule decides what happens in between. */
export class ScheduledFrame extends Frame implements ScheduledCall {
  open(): void {
    const { graph, input, run, owner } = this;
    const options = graph.plan.schedule?.options;
    try {
      this.schedule = options
        ? (run.setting.schedule as ScheduleModule).create(this, options)
        : new DefaultSchedule(this);
    } catch (error) {
      this.schedule = new DefaultSchedule(this);
      this.finish(errorInfo(error, "invalid-state"));
      return;
    }
    const fields = Object.keys(graph.plan.input.properties ?? {});
    const value = fields.length === 1 ? (input[fields[0] as string] ?? null) : input;
    const message = { from: undefined, task: owner?.task ?? 0, value };
    for (const edge of graph.start) this.schedule.send(edge, message);
    this.schedule.advance();
  }

  start(node: CompiledNode, messages: Message[], hold?: (proceed: () => void) => void): void {
    const { maxVisits = Infinity, onExhausted, id } = node.plan;
    const history = this.historyOf(node);
    const visit = newVisit(this, node, messages, ++history.started, nodeEnded);
    history.current = visit;
    this.unfinished++;
    const turn = visit.count - history.passedOver;
    for (const other of node.resets) Object.assign(this.historyOf(other), { started: 0, passedOver: 0 });
    visit.exhausted = turn > maxVisits && onExhausted !== undefined;
    if (turn > maxVisits && !visit.exhausted) {
      const message = `"${id}" has had its ${maxVisits} visits. Raise max_visits, or add on_exhausted.`;
      visit.refusal = { code: "max-visits", message };
    }
    beginVisit(visit, hold);
  }

  finish(failure?: ErrorInfo): void {
    const { owner, run } = this;
    const outcome: Outcome = failure ? { status: "failed", error: failure } : outcomeOf(this);
    const { error, output = null } = outcome;
    if (error && owner) fail(owner, error, true, () => this.finish(failure));
    else if (error) halt(run, outcome, () => this.finish(failure));
    else if (owner) {
      const handBack = (): void => succeed(owner, output, this.state.sharedChanges, true);
      cleanUp([this], outcome, unlessStopped(owner, handBack));
    } else {
      run.outcome = outcome;
      cleanUp([this], outcome, () => end(run));
    }
  }

  halt(error: ErrorInfo, onResume: () => void): void {
    halt(this.run, { status: "failed", error }, onResume);
  }
}

const nodeEnded: OnEnd = (visit, value, edges) => {
  const { node, frame, path, task } = visit;
  const { run, schedule } = frame;
  const message = messageFrom(visit, value);
  for (const edge of edges) {
    if (edge.back)
      run.note({ event: "control", at: run.now, node: path, task, to: frame.prefix + edge.to.plan.id });
    const isMarked = edge.back && edge.to.plan.minOk !== undefined;
    schedule.send(edge, isMarked ? ({ ...message, isBack: true } as Received) : message);
  }
  frame.historyOf(node).current = undefined;
  frame.unfinished--;
  schedule.advance(node);
};
