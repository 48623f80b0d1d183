import { GraphError } from "../errors/graph-error.ts";
import { freezeJson } from "../json/copy.ts";
import { MAX_SIZE, sizeOf, tooLarge } from "../json/size.ts";
import { isList, isObject, type Json, setOwn, toText } from "../json/values.ts";
import { compileExpression, type Evaluator, shorten } from "./expression.ts";

export interface Placeholder {
  expression: string;
  /** With its braces. */
  written: string;
}
export type TemplatePart = string | Placeholder;

/** `unclosed` is the start of a placeholder that has no end. */
export function scanTemplate(template: string): { parts: TemplatePart[]; unclosed?: string } {
  const parts: TemplatePart[] = [];
  let position = 0;
  for (let open = template.indexOf("{{"); open >= 0; open = template.indexOf("{{", position)) {
    const close = findClose(template, open + 2);
    if (close < 0) return { parts, unclosed: template.slice(open, open + 30).split("\n")[0] };
    if (open > position) parts.push(template.slice(position, open));
    position = close + 2;
    parts.push({
      expression: template.slice(open + 2, close).trim(),
      written: template.slice(open, position),
    });
  }
  if (position < template.length) parts.push(template.slice(position));
  return { parts };
}

export function explainUnclosed(start: string): string {
  return `"${start}" has no closing }}. To write the braces themselves, use {{ "{{" }}.`;
}

function parseTemplate(template: string): TemplatePart[] {
  const { parts, unclosed } = scanTemplate(template);
  if (unclosed !== undefined) throw new GraphError("invalid-expression", explainUnclosed(unclosed));
  return parts;
}

/** Braces inside the expression's own strings and map literals do not close it. */
function findClose(template: string, from: number): number {
  let depth = 0;
  let quote: string | undefined;
  for (let at = from; at < template.length; at++) {
    const character = template[at];
    if (quote) {
      if (character === "\\") at++;
      else if (character === quote) quote = undefined;
    } else if (character === '"' || character === "'") quote = character;
    else if (character === "{") depth++;
    else if (character === "}" && depth > 0) depth--;
    else if (character === "}" && template[at + 1] === "}") return at;
  }
  return -1;
}

/** Changes the text that the author wrote, and never what an expression inserts. */
type Rewrite = (literal: string) => string;

function compilePart(part: TemplatePart, rewrite?: Rewrite): Evaluator {
  if (typeof part === "string") return rewrite ? () => rewrite(part) : () => part;
  const evaluate = compileExpression(part.expression);
  const subject = `The value of "${shorten(part.expression)}"`;
  return (scope) => {
    const value = evaluate(scope);
    sizeOf(value, subject);
    return freezeJson(value, subject);
  };
}

function extended(text: string, part: Json): string {
  const longer = text + toText(part);
  if (longer.length > MAX_SIZE) throw tooLarge("The rendered text");
  return longer;
}

function concatenate(parts: Evaluator[]): Evaluator<string> {
  return (scope) => {
    let text = "";
    for (const part of parts) text = extended(text, part(scope));
    return text;
  };
}

/** A template that always gives text. */
export function compileText(template: string): Evaluator<string> {
  return concatenate(parseTemplate(template).map((part) => compilePart(part)));
}

/** A template that gives the value of each of its parts. */
export function compileParts(template: string): Evaluator<Json[]> {
  const parts = parseTemplate(template).map((part) => compilePart(part));
  return (scope) => parts.map((part) => part(scope));
}

/** The text of a template from those values. */
export function joinParts(parts: readonly Json[]): string {
  return parts.reduce<string>(extended, "");
}

/** Any value whose strings are templates. One that is a single placeholder keeps its type. The result is frozen. */
export function compileValue(value: Json, rewrite?: Rewrite): Evaluator {
  const render = compileNested(value, rewrite);
  if (typeof value !== "object") return render;
  return (scope) => {
    const rendered = render(scope);
    sizeOf(rendered, "The rendered value");
    return rendered;
  };
}

function compileNested(value: Json, rewrite?: Rewrite): Evaluator {
  if (typeof value === "string") {
    const parts = parseTemplate(value).map((part) => compilePart(part, rewrite));
    return parts.length === 1 ? (parts[0] as Evaluator) : concatenate(parts);
  }
  if (isList(value)) {
    const items = value.map((item) => compileNested(item, rewrite));
    return (scope) => Object.freeze(items.map((item) => item(scope)));
  }
  if (!isObject(value)) return () => value;
  const fields = Object.entries(value).map(([key, field]) => ({
    key,
    render: compileNested(field, rewrite),
  }));
  return (scope) => {
    const rendered: Record<string, Json> = {};
    for (const { key, render } of fields) setOwn(rendered, key, render(scope));
    return Object.freeze(rendered);
  };
}
