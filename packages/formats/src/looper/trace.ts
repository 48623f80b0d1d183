import type { JournalEvent } from "@graph/runtime";
import type { Plan } from "@graph/spec/plan";
import type { NodeConfig } from "./graph.ts";
import { labelOf, type Message, textOf } from "./message.ts";
import { configsOf } from "./mock.ts";
import { byCodePoint } from "./python/text.ts";
import { errorText } from "./state.ts";

const PREVIEW_LENGTH = 160;

type Event<Name> = Extract<JournalEvent, { event: Name }>;
type Tokens = { input: number; output: number };

interface Firing {
  node: NodeConfig;
  visit: number;
  startedAt: number;
  tokens?: Tokens;
  label?: string;
  result?: object;
}

/** A journal, told as graph_looper tells a run. */
export class Trace {
  readonly events: object[] = [];
  readonly results = new Map<string, object>();
  readonly usage = new Map<string, { calls: number; model_calls: number } & Tokens>();
  /** The visits that finished, in a round that failed too. */
  readonly visits = new Map<string, number>();
  task = "";
  seconds = 0;
  readonly #nodes: Map<string, NodeConfig>;
  readonly #firings = new Map<number, Firing>();
  /** How many messages wait on each edge. */
  readonly #queued = new Map<string, number>();

  constructor(plan: Plan, journal: readonly JournalEvent[]) {
    this.#nodes = configsOf(plan);
    const begun = journal[0]?.at ?? 0;
    for (const event of journal) {
      this.seconds = (event.at - begun) / 1000;
      this.#read(event);
    }
  }

  get steps(): number {
    return this.#firings.size;
  }

  finalNode(): string | null {
    return (
      [...this.#nodes.values()].find(({ id, type }) => type === "output" && this.results.has(id))?.id ?? null
    );
  }

  #add(kind: string, details: object): void {
    this.events.push({ seq: this.events.length, at: this.seconds, kind, ...details });
  }

  #read(event: JournalEvent): void {
    const firing = "task" in event ? this.#firings.get(event.task) : undefined;
    if (event.event === "run_start") {
      this.task = event.input.task as string;
      this.#add("run_start", { graph: event.graph, task: this.task });
    } else if (event.event === "run_end") {
      if (event.error) this.#add("error", { message: errorText(event.error) });
      this.#add("run_end", { ok: event.status === "ok", steps: this.steps, seconds: this.seconds });
    } else if (!firing) {
      if (event.event === "start") this.#start(event);
    } else if (event.event === "model_reply" || event.event === "model_error") this.#bill(firing, event);
    else if (event.event === "result") this.#end(firing, event);
    else if (event.event === "done") this.#deliver(firing);
  }

  #start({ node: id, task, visit, at }: Event<"start">): void {
    const node = this.#nodes.get(id) as NodeConfig;
    this.#firings.set(task, { node, visit, startedAt: at });
    const senders = node.incoming.flatMap(({ from, when }) => (this.#queue(from, id, when, -1) ? from : []));
    const usage = this.usage.get(id) ?? { calls: 0, model_calls: 0, input: 0, output: 0 };
    this.usage.set(id, { ...usage, calls: usage.calls + 1 });
    this.#add("node_start", {
      node: id,
      type: node.type,
      visit,
      inputs: [...new Set(senders)].sort(byCodePoint),
    });
  }

  /** False if there was no message to take. */
  #queue(from: string, to: string, when: string | undefined, change: number): boolean {
    const edge = JSON.stringify([from, to, when]);
    const waiting = (this.#queued.get(edge) ?? 0) + change;
    if (waiting >= 0) this.#queued.set(edge, waiting);
    return waiting >= 0;
  }

  #bill(firing: Firing, event: Event<"model_reply" | "model_error">): void {
    const usage = this.usage.get(firing.node.id);
    if (!usage || "turnedAway" in event) return;
    const text =
      "parts" in event ? event.parts.map((part) => (part.type === "text" ? part.text : "")).join("") : "";
    const { inputTokens: input = 0, outputTokens: output = 0 } = event.usage ?? {};
    firing.tokens = event.scripted === undefined ? { input, output } : { input: 0, output: mockTokens(text) };
    if (!event.isResend) usage.model_calls++;
    usage.input += firing.tokens.input;
    usage.output += firing.tokens.output;
  }

  #end(firing: Firing, { value, at }: Event<"result">): void {
    const { node, visit, startedAt, tokens } = firing;
    const message = value as Message;
    const { data, via = tokens ? "model" : "local" } = typeof message === "string" ? {} : message;
    const [text, label, forced] = [textOf(message), labelOf(node, message), via === "forced"];
    const timed = { node: node.id, visit, via, seconds: (at - startedAt) / 1000 };
    firing.label = label;
    firing.result = { ...timed, text, data, label, ...(forced && { forced }), tokens };
    this.visits.set(node.id, (this.visits.get(node.id) ?? 0) + 1);
    this.#add("node_end", { ...timed, label: label ?? null, forced, preview: previewOf(text) });
  }

  #deliver({ node: { id, outgoing }, label, result = {} }: Firing): void {
    this.results.set(id, result);
    const taken = outgoing.filter(({ when }) => when === undefined || when === label);
    for (const { to, when } of taken) {
      this.#queue(id, to, when, 1);
      this.#add("edge", { from: id, to, when: when ?? null });
    }
    if (taken.length === 0 && outgoing.length > 0)
      this.#add("dropped", {
        node: id,
        label: label ?? null,
        message: `No edge from "${id}" matches its label.`,
      });
  }
}

/** A quarter of the length. That of an object is taken with its non-ASCII characters escaped. */
function mockTokens(text: string): number {
  const measured = /^\{".*\}$/s.test(text) ? text.replace(/[^ -~]/g, "\\u0000") : text;
  return Math.floor([...measured].length / 4);
}

function previewOf(text: string): string {
  const characters = [
    ...text
      .replace(/\s+/g, " ")
      .trim()
      .slice(0, 2 * PREVIEW_LENGTH + 1),
  ];
  return characters.length > PREVIEW_LENGTH
    ? `${characters.slice(0, PREVIEW_LENGTH - 1).join("")}…`
    : characters.join("");
}
