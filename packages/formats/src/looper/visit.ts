import type { FormatContext } from "@graph/runtime";
import { getOwn } from "@graph/spec/json";
import type { NodeConfig } from "./graph.ts";
import { dataOf, type Message, textOf } from "./message.ts";
import { byCodePoint } from "./python/text.ts";
import { mapping, member, type PythonValue } from "./python/values.ts";
import { applyWrites, type Write } from "./state.ts";
import { render } from "./template.ts";

/** One visit of a node: what has arrived, and what its templates see. */
export class NodeVisit {
  readonly node: NodeConfig;
  readonly context: FormatContext;
  /** By sender, in edge order. Of two edges from one sender, the later counts. */
  readonly inbox = new Map<string, Message>();

  constructor(node: NodeConfig, context: FormatContext) {
    this.node = node;
    this.context = context;
    const edge = (from: string, when: string | undefined): string => JSON.stringify([from, when]);
    const arrived = new Map(context.inbox.map(({ from, choice, value }) => [edge(from, choice), value]));
    for (const { from, when } of node.incoming)
      if (arrived.has(edge(from, when))) this.inbox.set(from, arrived.get(edge(from, when)));
  }

  /** Each sender and its text, in the order of their ids. */
  texts(): [from: string, text: string][] {
    return [...this.inbox]
      .sort(([a], [b]) => byCodePoint(a, b))
      .map(([from, message]) => [from, textOf(message)]);
  }

  input(): string {
    const texts = this.texts();
    if (texts.length <= 1) return texts[0]?.[1] ?? "";
    const headings = new Map(this.node.incoming.map(({ from, heading }) => [from, heading]));
    return texts.map(([from, text]) => `## ${headings.get(from)}\n\n${text}`).join("\n\n");
  }

  render(template: string): string {
    return render(template, (root, key) => this.#read(root, key));
  }

  #read(root: string, key: string | undefined): PythonValue | undefined {
    const { context, inbox } = this;
    const narrowed = (value: PythonValue | undefined): PythonValue | undefined =>
      key === undefined ? value : member(value, key);
    const part = root.endsWith("data") ? (message: Message) => dataOf(message) ?? {} : textOf;
    const pick = (message: Message | undefined): PythonValue | undefined =>
      message === undefined ? undefined : part(message);
    const all = (messages: [string, Message][]): PythonValue =>
      mapping(messages.map(([id, message]) => [id, part(message)]));
    switch (root) {
      case "inputs":
      case "data":
        return key === undefined ? all([...inbox]) : pick(inbox.get(key));
      case "results":
      case "results_data":
        return key === undefined ? all(Object.entries(context.results)) : pick(getOwn(context.results, key));
      case "state": {
        const writes: readonly Write[] = context.state.writes ?? [];
        return narrowed(
          applyWrites(
            context.memory.state,
            writes.filter((write) => write.key === (key ?? write.key)),
          ),
        );
      }
      case "vars":
        return narrowed(context.vars);
      case "task":
        return narrowed(context.input.task);
      case "input":
        return narrowed(this.input());
      case "iteration":
        return narrowed(context.visit);
      default:
        return narrowed(root === "node" ? this.node.id : undefined);
    }
  }
}
