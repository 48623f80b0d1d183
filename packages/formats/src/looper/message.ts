import type { JsonObject } from "@graph/spec/json";
import type { NodeSettings } from "./graph.ts";
import { entriesOf, member, type PythonValue, parseJson, str } from "./python/values.ts";

/** A node's result: its text, and its data if it has any. `via` marks a gate that asked no model. */
export type Message = string | { text: string; data: JsonObject; via?: "predicate" | "forced" };

export const textOf = (message: Message): string => (typeof message === "string" ? message : message.text);

/** The data of a model's JSON text. Undefined if it is not JSON. */
export function dataIn(text: string): PythonValue | undefined {
  const value = parseJson(text);
  return value === undefined || entriesOf(value) ? value : { value };
}

/** From the text again, which still tells 2.0 from 2 and has the order of keys. */
export function dataOf(message: Message): PythonValue | undefined {
  if (typeof message === "string") return undefined;
  return message.via ? message.data : (dataIn(message.text) ?? message.data);
}

export function labelOf({ type, labelFrom }: NodeSettings, message: Message): string | undefined {
  const path = type === "gate" ? "data.choice" : labelFrom;
  if (path === undefined) return undefined;
  const roots: PythonValue | undefined = { text: textOf(message), data: dataOf(message) ?? null };
  const value = path.split(".").reduce(member, roots) ?? null;
  return value === null ? undefined : str(value);
}
