import type { Differences } from "../../converting/differences.ts";
import { fieldOf, literal } from "../../converting/syntax.ts";
import type { LooperNode } from "../graph.ts";
import { headingOf } from "../lower.ts";
import { byCodePoint } from "../python/text.ts";
import type { Names } from "./names.ts";
import type { Timing } from "./timing.ts";

/** What converting any node needs to know of its graph. */
export interface Around {
  names: Names;
  timing: Timing;
  differences: Differences;
  /** The most visits of each node. */
  visits: ReadonlyMap<string, number>;
}

export const AS_JSON = "It now gets lists and objects as JSON on one line, and 2.0 as 2.";
export const NEW_REASON = "It gets a gate's reason, which is worded anew where no model gave it.";

/** Any value as text, in which null is empty. */
export const asText = (expression: string): string => `[${expression}].join()`;

/** The expressions with which one node reads what others have sent or made. */
export class Messages {
  readonly #reader: LooperNode;
  readonly #around: Around;
  /** In the order of the edges. */
  readonly senders: LooperNode[];

  constructor(reader: LooperNode, around: Around) {
    this.#reader = reader;
    this.#around = around;
    const { names } = around;
    const all = [...new Set(reader.incoming.map(({ from }) => names.nodes.get(from) as LooperNode))];
    this.senders = all.filter((sender) => names.carriers(sender, reader).length > 0);
  }

  list(sentence: string): void {
    this.#around.differences.list(sentence, this.#reader.id);
  }

  /** The latest result of any node. */
  latest(source: LooperNode): string {
    const { names, timing } = this.#around;
    if (names.dropped.has(source)) return "input.task";
    if (timing.isRacing(this.#reader.id, source.id))
      this.list("It reads the result of a node on another branch, so what it finds now depends on timing.");
    return fieldOf("results", names.idOf(source.id));
  }

  /** What the sender sent for this visit, if it sent anything. */
  sent(sender: LooperNode): string {
    const { names } = this.#around;
    const [carrier, another] = names.carriers(sender, this.#reader);
    if (names.dropped.has(sender) || another || carrier !== names.idOf(sender.id)) return this.latest(sender);
    return this.senders.length === 1 ? "previous" : fieldOf("received", carrier);
  }

  /** A condition for the sender's message being there. Undefined if it always is. */
  arrived(sender: LooperNode): string | undefined {
    const { names, timing } = this.#around;
    const isSure = timing.inboxesOf(this.#reader.id)?.every((inbox) => inbox.includes(sender.id));
    if (isSure || this.senders.length === 1 || names.dropped.has(sender)) return undefined;
    const tests = names.carriers(sender, this.#reader).map((id) => `${fieldOf("received", id)} != null`);
    return tests.length > 1 ? `(${tests.join(" || ")})` : tests[0];
  }

  /** The text of a node's result, which must not be null. */
  textOf(source: LooperNode, result: string): string {
    if (source.type === "gate") {
      const isAsked = source.mode !== "predicate" || source.default === undefined;
      if (isAsked) this.list(AS_JSON);
      if (source.mode === "predicate" || this.canBeSpent(source)) this.list(NEW_REASON);
      return source.mode === "predicate" ? `${result}.reason` : asText(result);
    }
    if (source.type !== "agent") return result;
    if (!source.schema) return `${result}.trim()`;
    this.list(AS_JSON);
    return asText(result);
  }

  canBeSpent({ id, maxVisits }: LooperNode): boolean {
    return (this.#around.visits.get(id) ?? 0) > maxVisits;
  }

  /** The sender's text in this visit, or else `otherwise`. */
  sentText(sender: LooperNode, otherwise = '""'): string {
    const [arrived, text] = [this.arrived(sender), this.textOf(sender, this.sent(sender))];
    return arrived ? `${arrived} ? ${text} : ${otherwise}` : text;
  }

  /** The template for `{{ input }}`: the only text, or each under its heading. */
  input(): string {
    const senders = this.#byId();
    if (this.#comeAlone()) return this.pick("first");
    if (senders.every((sender) => !this.arrived(sender)))
      return senders
        .map((sender) => `## ${literal(headingOf(sender))}\n\n{{ ${this.sentText(sender)} }}`)
        .join("\n\n");
    const parts = senders.map(
      (sender) => `[${JSON.stringify(`## ${headingOf(sender)}\n\n`)}, ${this.sentText(sender, "null")}]`,
    );
    const there = `[${parts.join(", ")}].filter(part, part[1] != null)`;
    return `{{ [${there}].map(parts, size(parts) == 1 ? parts[0][1] : parts.map(part, part.join()).join("\\n\\n")).join() }}`;
  }

  /** The template for the text of the first or last sender, by id, that sent one. */
  pick(end: "first" | "last"): string {
    const senders = end === "first" ? this.#byId().reverse() : this.#byId();
    const [last, ...others] = senders;
    if (!last) return "";
    return `{{ ${others.reduce((otherwise, sender) => this.sentText(sender, otherwise), this.textOf(last, this.sent(last)))} }}`;
  }

  /** The template for all texts that are not empty. */
  concatenated(separator: string): string {
    if (this.#comeAlone()) return this.pick("first");
    const texts = this.#byId().map((sender) => this.sentText(sender));
    return `{{ [${texts.join(", ")}].filter(text, text != "").join(${JSON.stringify(separator)}) }}`;
  }

  #comeAlone(): boolean {
    const inboxes = this.#around.timing.inboxesOf(this.#reader.id);
    return this.senders.length < 2 || (inboxes?.every(({ length }) => length === 1) ?? false);
  }

  #byId(): LooperNode[] {
    return this.senders.toSorted((a, b) => byCodePoint(a.id, b.id));
  }
}
