import type { ErrorInfo, Schedule, ScheduledCall } from "@graph/runtime";
import type { CompiledNode, Edge } from "@graph/spec/plan";
import { type Change, gather, replaces } from "./gather.ts";
import { GOTO, type RoundOptions } from "./options.ts";
import { type Message, Queues } from "./queues.ts";

const inPlanOrder = (a: { node: CompiledNode }, b: { node: CompiledNode }): number =>
  a.node.index - b.node.index;

/**
 * Runs a graph in rounds, as graph_looper and LangGraph do. All ready nodes start together and see the values from
 * before the round. Their results apply in plan order once the last is in. A pause holds the whole round.
 */
export class Rounds implements Schedule {
  readonly checksSteps = true;
  round = 0;
  readonly mergeItems: Schedule["mergeItems"];
  readonly #call: ScheduledCall;
  readonly #options: RoundOptions;
  readonly #between: ReadonlySet<string>;
  readonly #queues: Queues;
  /** The nodes whose queues have changed since they were last found not to be ready. */
  #candidates = new Set<CompiledNode>();
  readonly #results: { node: CompiledNode; apply(): void }[] = [];
  readonly #failures: { node: CompiledNode; error: ErrorInfo; retry(): void }[] = [];
  /** Who has written each `replace` field in this round. */
  readonly #writers = new Map<string, CompiledNode>();
  #hasOutput = false;

  constructor(call: ScheduledCall, options: RoundOptions) {
    const { graph, input, state } = call;
    this.#call = call;
    this.#options = options;
    this.#between = new Set(options.between);
    this.#queues = new Queues(graph);
    this.mergeItems = options.refusesConflicts ? gather : undefined;
    if (!options.stateFromInput) return;
    for (const [name, { reduce }] of graph.fields) if (reduce === "replace") state.hideUntilWritten(name);
    state.write(Object.entries(input).filter(([name]) => graph.fields.has(name)));
  }

  send(edge: Edge, message: Message): void {
    this.#queues.add(edge, message);
    this.#candidates.add(edge.to);
  }

  edgesOf(from: CompiledNode, choice: string): Edge[] | undefined {
    const to = choice.startsWith(GOTO) ? from.graph.byId.get(choice.slice(GOTO.length)) : undefined;
    return to && [{ from, to, back: false }];
  }

  holdResult(node: CompiledNode, changes: readonly Change[], apply: () => void): ErrorInfo | undefined {
    const replaced = changes.flatMap(([name]) => (replaces(node, name) ? name : []));
    const field = this.#options.refusesConflicts
      ? replaced.find((name) => this.#writers.has(name))
      : undefined;
    if (field !== undefined) {
      const ids = [this.#writers.get(field) as CompiledNode, node].map(({ plan }) => `"${plan.id}"`).sort();
      const message = `${ids.join(" and ")} both wrote "${field}" in one round. Give the field a reducer, or let only one write it.`;
      return { code: "write-conflict", message };
    }
    for (const name of replaced) this.#writers.set(name, node);
    this.#results.push({ node, apply });
    this.advance();
    return undefined;
  }

  holdFailure(node: CompiledNode, error: ErrorInfo, retry: () => void): boolean {
    if (!this.#options.finishesRound) return false;
    this.#failures.push({ node, error, retry });
    this.advance();
    return true;
  }

  advance(ended?: CompiledNode): void {
    const { unfinished } = this.#call;
    this.#hasOutput ||= ended?.plan.builtIn?.actsAs === "output";
    if (unfinished === 0) this.#startRound();
    else if (this.#results.length + this.#failures.length >= unfinished) this.#endRound();
  }

  /** The run's error is the first in plan order, so it does not depend on which came first. */
  #endRound(): void {
    const failures = this.#failures.splice(0).sort(inPlanOrder);
    if (failures[0]) {
      this.#call.halt(failures[0].error, () => {
        for (const { retry } of failures) retry();
      });
    } else for (const { apply } of this.#results.splice(0).sort(inPlanOrder)) apply();
  }

  #startRound(): void {
    const all = [...this.#candidates].filter((node) => this.#queues.isReady(node));
    const between = all.filter(({ plan }) => this.#between.has(plan.id));
    const ready = (between.length > 0 ? between : all).sort((a, b) => a.index - b.index);
    const isOver = this.#options.endsAtOutput ? this.#hasOutput : ready.length === 0;
    const error = isOver
      ? undefined
      : (this.#overLimit() ?? (ready.length === 0 ? this.#stall() : undefined));
    if (isOver || error) {
      this.#call.finish(error);
      return;
    }

    this.#writers.clear();
    if (between.length === 0) {
      this.round++;
      this.#candidates = new Set(ready);
    }
    const starts: (() => void)[] = [];
    let paused = ready.length;
    for (const [position, node] of ready.entries()) {
      this.#call.start(node, this.#queues.take(node), (start) => {
        starts[position] = start;
        if (--paused === 0) for (const each of starts) each();
      });
    }
  }

  /** A round is never cut short, so the last may take the run past `max_steps`. */
  #overLimit(): ErrorInfo | undefined {
    const { steps: taken, limits } = this.#call.run;
    const { maxSteps: most = Infinity } = limits;
    const code = "budget-exceeded";
    if (taken >= most)
      return {
        code,
        message: `The run has taken ${taken} steps, and max_steps is ${most}. Raise limits.max_steps.`,
      };
    if (this.round < (this.#options.maxRounds ?? Infinity)) return undefined;
    return { code, message: `The graph has not ended after ${this.round} rounds. Give its loop a way out.` };
  }

  #stall(): ErrorInfo {
    const { nodes } = this.#call.graph;
    const ran = nodes.filter((node) => this.#call.historyOf(node).finished > 0).map(({ plan }) => plan.id);
    const waiting = nodes.flatMap((node) => {
      const senders = this.#queues.missingSenders(node);
      return senders.length > 0 ? `${node.plan.id} still waiting on ${senders.join(", ")}` : [];
    });
    const cause = waiting.join("; ") || "No node holds a message";
    const message = `The run stalled before it reached an output. These ran: ${ran.join(", ")}. ${cause}.`;
    return { code: "stalled", message };
  }
}
