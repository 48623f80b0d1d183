import { isList, isObject, type Json, type JsonObject, type JsonSchema } from "../json/values.ts";
import { scanTemplate } from "../plan/template.ts";
import { parseFields } from "../schema/fields.ts";
import { DURATION, RATE, type Word } from "./keys.ts";
import { noteOrigins } from "./origins.ts";
import type { Place } from "./place.ts";

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function milliseconds(duration: string | number | undefined): number | undefined {
  if (typeof duration !== "string") return duration === undefined ? undefined : Math.round(duration * 1000);
  const [, amount, unit = "s"] = DURATION.exec(duration) ?? [];
  return Math.round(Number(amount) * (MILLISECONDS[unit] ?? 0));
}

export function perSecond(rate: string | number | undefined): number | undefined {
  if (typeof rate !== "string") return rate;
  const [, requests, unit = "s"] = RATE.exec(rate) ?? [];
  return (Number(requests) * 1000) / (MILLISECONDS[unit.charAt(0)] ?? 0);
}

export function wordOf(word: Word | undefined): string | undefined {
  return word === undefined ? undefined : String(word);
}

/** A key that takes one name or a list, as each name with its place. */
export function placedWords(words: Word | Word[] | undefined, place: Place): [name: string, place: Place][] {
  if (words === undefined) return [];
  return Array.isArray(words)
    ? words.map((word, at) => [String(word), place.at(at)])
    : [[String(words), place]];
}

export function reporter(place: Place): Parameters<typeof parseFields>[1] {
  return (code, message, path) => place.at(...path).error(code, message, { key: code === "unknown-key" });
}

export function lowerFields(
  fields: Record<string, unknown> | undefined,
  place: Place,
): JsonSchema | undefined {
  const schema = fields && parseFields(fields as JsonObject, reporter(place));
  if (schema) noteOrigins(schema, fields as JsonObject, place);
  return schema;
}

/** Calls `visit` for each string in a value. */
export function eachString(
  value: Json | undefined,
  place: Place,
  visit: (text: string, place: Place) => void,
): void {
  if (typeof value === "string") visit(value, place);
  else if (isList(value)) for (const [at, item] of value.entries()) eachString(item, place.at(at), visit);
  else if (isObject(value))
    for (const [key, field] of Object.entries(value)) eachString(field, place.at(key), visit);
}

/** The expression of a string that is exactly one placeholder, and so keeps its value's type. */
export function soleExpression(template: string): string | undefined {
  const { parts, unclosed } = scanTemplate(template);
  const [part, another] = parts;
  return typeof part === "object" && !another && unclosed === undefined ? part.expression : undefined;
}
