import { isObject, type JsonObject } from "@graph/spec/json";
import { fieldOf, literal } from "../../converting/syntax.ts";
import type { LooperNode } from "../graph.ts";
import { member, type PythonValue } from "../python/values.ts";
import { answerSchema } from "../schema.ts";
import { PLACEHOLDER } from "../template.ts";
import { schemaAt } from "./fields.ts";
import { type Around, AS_JSON, asText, Messages, NEW_REASON } from "./messages.ts";

/** A path as an expression writes it. */
export const access = (base: string, keys: readonly string[]): string =>
  keys.reduce((path, key) => (/^\d+$/.test(key) ? `${path}[${Number(key)}]` : fieldOf(path, key)), base);

/** `isText` is false where the value may be null or of another type. */
type Reading = { expression: string; isText?: boolean } | undefined;

/** Rewrites one node's templates with the names of version 1. */
export class Templates {
  readonly messages: Messages;
  readonly #reader: LooperNode;
  readonly #around: Around;
  readonly #vars: JsonObject;

  constructor(reader: LooperNode, around: Around, vars: JsonObject) {
    this.#reader = reader;
    this.#around = around;
    this.#vars = vars;
    this.messages = new Messages(reader, around);
  }

  /** In a `value`, a placeholder that stands alone would keep its type. */
  text(template: string, isValue = false): string {
    const parts = template.split(PLACEHOLDER).flatMap((part, position): (string | Reading)[] => {
      if (position % 2 === 0) return [literal(part)];
      if (part === "node") return [literal(this.#reader.id)];
      return [part === "input" ? this.messages.input() : this.#read(part)];
    });
    const kept = parts.flatMap((part) => part || []);
    const written = kept.map((part) => {
      if (typeof part === "string") return part;
      return `{{ ${isValue && kept.length === 1 && !part.isText ? asText(part.expression) : part.expression} }}`;
    });
    return written.join("");
  }

  /** Undefined where the original is always blank, or version 1 has nothing to put there. */
  #read(path: string): Reading {
    const [root = "", key, ...rest] = path.split(".");
    if (path === "task") return { expression: "input.task", isText: true };
    if (path === "iteration") return { expression: "visit" };
    if (root === "vars") return this.#variable(path, key === undefined ? [] : [key, ...rest]);
    if (root === "state") {
      const isWritten = [...this.#around.names.nodes.values()].some(
        ({ writes }) => writes && writes.key === (key ?? writes.key),
      );
      if (!isWritten) return this.#leaveOut(path);
      this.messages.list(
        "It reads memory, which starts empty and keeps results as they came, in place of the state file.",
      );
      return { expression: access("memory", path.split(".").slice(1)) };
    }
    if (!["inputs", "results", "data", "results_data"].includes(root)) return undefined;
    if (key === undefined) return this.#leaveOut(path);

    const { messages } = this;
    const source = this.#around.names.nodes.get(key);
    const isSent = root === "inputs" || root === "data";
    if (!source || (isSent && !messages.senders.includes(source))) return undefined;
    if (root.endsWith("data")) return this.#data(path, source, isSent, rest);
    if (rest.length > 0) return undefined;
    if (isSent) return { expression: messages.sentText(source), isText: true };
    const result = messages.latest(source);
    const text = messages.textOf(source, result);
    return text === `${result}.trim()` && !this.#around.timing.hasAlwaysRun(key, this.#reader.id)
      ? { expression: `${result} == null ? "" : ${text}`, isText: true }
      : { expression: text, isText: text.endsWith(")") };
  }

  #variable(path: string, keys: string[]): Reading {
    const value = keys.reduce<PythonValue | undefined>(member, this.#vars);
    if (keys.length > 1 && value === undefined) return this.#leaveOut(path);
    const isOddNumber = typeof value === "number" && Math.abs(value) < 1e-4 && value !== 0;
    if ((typeof value === "object" && value !== null) || isOddNumber) this.messages.list(AS_JSON);
    return { expression: access("vars", keys) };
  }

  #data(path: string, source: LooperNode, isSent: boolean, keys: string[]): Reading {
    const { messages } = this;
    const isGate = source.type === "gate";
    const schema = schemaAt(answerSchema(isGate ? { ...source, schema: undefined } : source), keys);
    if (!schema) return keys.length > 0 && !answerSchema(source) ? undefined : this.#leaveOut(path);
    const types = isObject(schema) ? [schema.type].flat() : [];
    if (!types.every((type) => ["string", "boolean", "integer", "null"].includes(type as string)))
      messages.list(AS_JSON);
    if (isGate && keys[0] !== "choice" && (source.mode === "predicate" || messages.canBeSpent(source)))
      messages.list(NEW_REASON);
    const value = access(isSent ? messages.sent(source) : messages.latest(source), keys);
    const arrived = isSent && value.startsWith("results") && messages.arrived(source);
    return { expression: arrived ? `${arrived} ? ${value} : null` : value };
  }

  #leaveOut(path: string): undefined {
    this.messages.list(`{{ ${path} }} has no counterpart, and is left out.`);
  }
}
