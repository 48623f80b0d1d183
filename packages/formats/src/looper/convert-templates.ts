import { getOwn, isObject, type Json, type JsonObject } from "@graph/spec/json";
import type { LooperGraph, LooperNode } from "./graph.ts";
import { member, type PythonValue } from "./python/values.ts";
import { answerSchema } from "./schema.ts";
import { PLACEHOLDER } from "./template.ts";

const KEYWORDS = ["in", "true", "false", "null"];

/** A path as an expression writes it. */
export function access(base: string, keys: readonly string[]): string {
  const step = (key: string): string => {
    if (/^\d+$/.test(key)) return `[${Number(key)}]`;
    return /^[A-Za-z_]\w*$/.test(key) && !KEYWORDS.includes(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  };
  return base + keys.map(step).join("");
}

/** Text that version 1 must not read as a placeholder. */
export const literal = (text: string): string => text.replace(/\{\{+|\{$/g, (braces) => `{{ "${braces}" }}`);

/** It routes on a label, which in version 1 takes a gate after it. */
export const hasRouter = ({ type, labelFrom, outgoing }: LooperNode): boolean =>
  type !== "gate" && labelFrom !== undefined && outgoing.some(({ when }) => when !== undefined);

/** Rewrites templates with the names of version 1. */
export class Translator {
  readonly lost = new Set<string>();
  /** Those that templates read, whether or not the file declares them. */
  readonly vars = new Set<string>();
  readonly nodes: Map<string, LooperNode>;
  /** Input nodes that only hand the task on, which `start` does. */
  readonly dropped = new Set<LooperNode>();
  readonly #ids = new Map<string, string>();
  readonly #taken = new Set(["finally"]);
  readonly #declared: JsonObject;

  constructor({ nodes, vars }: LooperGraph) {
    this.#declared = vars;
    this.nodes = new Map(nodes.map((node) => [node.id, node]));
    for (const node of nodes) {
      const id = this.freeId(node.id);
      if (id !== node.id) this.lost.add(`The id "${node.id}" is now "${id}".`);
      this.#ids.set(node.id, id);
      const isPlain = node.type === "input" && !node.prompt && !node.writes;
      if (
        isPlain &&
        node.outgoing.every(({ to, when }) => when === undefined && !this.#tellsApart(to, node.id))
      )
        this.dropped.add(node);
    }
  }

  freeId(wanted: string): string {
    let id = wanted.replace(/[^\w-]/g, "_").replace(/^\d+$/, "node_$&");
    while (this.#taken.has(id)) id += "_";
    this.#taken.add(id);
    return id;
  }

  idOf(id: string): string {
    return this.#ids.get(id) as string;
  }

  text(template: string, reader: LooperNode): string {
    const parts = template.split(PLACEHOLDER).map((part, position) => {
      if (position % 2 === 0) return literal(part);
      if (part === "node") return literal(reader.id);
      const expression = this.#expression(part.split("."), reader);
      if (!expression) this.lost.add(`{{ ${part} }} in "${reader.id}" has no counterpart, and is left out.`);
      return expression ? `{{ ${expression} }}` : "";
    });
    return parts.join("");
  }

  /** The value that `reader` has from `sender`, in this visit or else at the latest. */
  valueOf(sender: LooperNode, reader?: LooperNode): string {
    if (this.dropped.has(sender)) return "input.task";
    return access(reader && !hasRouter(sender) ? "received" : "results", [this.idOf(sender.id)]);
  }

  textOf(sender: LooperNode, reader?: LooperNode): string {
    return this.valueOf(sender, reader) + (sender.mode === "predicate" ? ".reason" : "");
  }

  sendersOf({ incoming }: LooperNode): LooperNode[] {
    return [...new Set(incoming.map(({ from }) => this.nodes.get(from) as LooperNode))];
  }

  /** What `{{ input }}` is to `reader`. */
  inputOf(reader: LooperNode): string {
    const [first, ...others] = this.sendersOf(reader);
    if (!first) return '""';
    const isDirect = (sender: LooperNode): boolean => !hasRouter(sender) && sender.mode !== "predicate";
    if (others.length === 0) return isDirect(first) ? "previous" : this.textOf(first, reader);
    if (reader.join === "all")
      this.lost.add(`"${reader.id}" gets its messages in file order under their ids, and not sorted by id.`);
    for (const { id } of [first, ...others].filter((sender) => !isDirect(sender)))
      this.lost.add(`"${reader.id}" gets a choice and its reason from "${id}", in place of its text.`);
    return "previous";
  }

  /** Whether a node's work depends on which of several edges a message came by. */
  #tellsApart(id: string, sender: string): boolean {
    const { incoming, prompt = "{{ input }}", system, source, mode } = this.nodes.get(id) as LooperNode;
    const templates = `${prompt} ${system} ${source ?? (mode === "predicate" && "{{ input }}")}`;
    return (
      incoming.length > 1 && (/\{\{\s*input\s*\}\}/.test(templates) || templates.includes(`inputs.${sender}`))
    );
  }

  #expression([root, key, ...rest]: string[], reader: LooperNode): string | undefined {
    if (key === undefined) {
      if (root === "input") return this.inputOf(reader);
      return getOwn({ task: "input.task", iteration: "visit", vars: "vars", state: "memory" }, root ?? "");
    }
    if (root === "vars") {
      this.vars.add(key);
      const isThere =
        rest.length === 0 ||
        [key, ...rest].reduce<PythonValue | undefined>(member, this.#declared) !== undefined;
      return isThere ? access(root, [key, ...rest]) : undefined;
    }
    if (root === "state")
      return [...this.nodes.values()].some(({ writes }) => writes?.key === key)
        ? access("memory", [key, ...rest])
        : undefined;

    const sender = this.nodes.get(key);
    const inVisit = root === "inputs" || root === "data" ? reader : undefined;
    if (!sender || (inVisit && !reader.incoming.some(({ from }) => from === key))) return undefined;
    if (root === "inputs" || root === "results")
      return rest.length === 0 ? this.textOf(sender, inVisit) : undefined;
    const schema = answerSchema(sender.type === "gate" ? { ...sender, schema: undefined } : sender);
    return (root === "data" || root === "results_data") && declares(schema, rest)
      ? access(this.valueOf(sender, inVisit), rest)
      : undefined;
  }
}

export function declares(schema: Json | undefined, [key, ...rest]: readonly string[]): boolean {
  if (!isObject(schema)) return false;
  if (key === undefined) return true;
  return declares(schema.items ?? getOwn(schema.properties as JsonObject | undefined, key), rest);
}
