import type { Json, JsonSchema } from "@graph/spec";
import { getOwn } from "@graph/spec/json";

/** Of the text of a type, which bounds how deep it can nest. */
export const LONGEST_TYPE = 1000;

const PLAIN: Record<string, string> = {
  str: "string",
  int: "integer",
  float: "number",
  bool: "boolean",
  none: "null",
  dict: "object",
  mapping: "object",
  list: "array",
  sequence: "array",
};

/** Splits at each `separator` that is outside brackets and quotes. */
function split(text: string, separator: string): string[] {
  const parts = [""];
  let depth = 0;
  for (const [token] of text.matchAll(/"[^"]*"|'[^']*'|./gs)) {
    depth += Number(token === "[" || token === "(") - Number(token === "]" || token === ")");
    if (token === separator && depth === 0) parts.push("");
    else parts[parts.length - 1] += token;
  }
  return parts.map((part) => part.trim());
}

/** `typing.List[str]` as `list` and its arguments. */
export function parts(type: string): { head: string; args: string[] } {
  const [, head = type, inner] = /^(?:\w+\.)*(\w+)\s*(?:\[(.*)\])?$/s.exec(type.trim()) ?? [];
  return { head: head.toLowerCase(), args: inner === undefined ? [] : split(inner, ",") };
}

export function isMessageList(type: string): boolean {
  const { head, args } = parts(type);
  return getOwn(PLAIN, head) === "array" && ["basemessage", "anymessage"].includes(parts(args[0] ?? "").head);
}

export function schemaOf(type: string): JsonSchema {
  const alternatives = split(type, "|");
  if (alternatives.length > 1) return unionOf(alternatives);
  const { head, args } = parts(type);
  if (head === "optional") return unionOf([...args, "None"]);
  if (head === "union") return unionOf(args);
  if (head === "literal" && args.length > 0 && args.every((arg) => /^(["']).*\1$/.test(arg)))
    return { type: "string", enum: args.map((arg) => arg.slice(1, -1)) };
  const kind = getOwn(PLAIN, head);
  if (kind === "array" && args[0]) return { type: kind, items: schemaOf(args[0]) };
  if (kind === "object" && args[1]) return { type: kind, additionalProperties: schemaOf(args[1]) };
  return kind ? { type: kind } : {};
}

function unionOf(types: string[]): JsonSchema {
  const schemas = types.map(schemaOf);
  if (schemas.some(({ type }) => type === undefined)) return {};
  const [only, another] = schemas.filter(({ type }) => type !== "null");
  const type = [...new Set(schemas.flatMap((schema) => schema.type ?? []))];
  return another || only?.enum ? { type } : { ...only, type };
}

const EMPTY: Record<string, Json> = {
  string: "",
  integer: 0,
  number: 0,
  boolean: false,
  object: {},
  array: [],
};

export const kindOf = ({ type }: JsonSchema): string | undefined =>
  [type].flat().find((kind) => kind !== "null");

/** GraphForge gives `Optional[str]` the empty text, and makes a type that it does not know required. */
export function defaultOf(type: string, schema: JsonSchema): Json | undefined {
  // The empty text is not among a Literal's values, and to pick one of those would decide for the graph.
  if (kindOf(schema) === "string" && /\bliteral\b/i.test(type))
    return [schema.type].flat().includes("null") ? null : undefined;
  return getOwn(EMPTY, kindOf(schema) ?? "") ?? (parts(type).head === "optional" ? null : undefined);
}
