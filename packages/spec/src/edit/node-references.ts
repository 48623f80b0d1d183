import { isList, isObject, type Json, mapValues } from "../json/values.ts";

/** A reference to a node, or a string literal, which is passed over. */
const REFERENCE =
  /(?<![\w.])(results|received|errors)\s*(?:\.\s*([\p{L}\p{M}\p{N}_]+)|\[\s*(["'])(.*?)\3\s*\])|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/gu;
const PLACEHOLDER = /\{\{(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^"'])*?\}\}/g;

interface NodeReference {
  id: string;
  /** `results`, `received` or `errors`. */
  scope: string;
  /** The quotation mark around the id. Undefined if it follows a dot. */
  quote?: string;
}

/** Gives what is to stand in place of the reference, or undefined to leave it. */
export type Rewrite = (reference: NodeReference) => string | undefined;

export const rewriteExpression = (expression: string, rewrite: Rewrite): string =>
  expression.replace(
    REFERENCE,
    (whole, scope, name, quote, quoted) => (scope && rewrite({ id: name ?? quoted, scope, quote })) ?? whole,
  );

/** Rewrites the references in each placeholder of each text in the value. */
export function rewriteTemplates(value: Json, rewrite: Rewrite): Json {
  if (isList(value)) return value.map((item) => rewriteTemplates(item, rewrite));
  if (isObject(value)) return mapValues(value, (field) => rewriteTemplates(field, rewrite));
  if (typeof value !== "string") return value;
  return value.replace(PLACEHOLDER, (placeholder) => rewriteExpression(placeholder, rewrite));
}
