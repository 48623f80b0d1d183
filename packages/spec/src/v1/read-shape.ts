import * as v from "valibot";
import { describeValue } from "../errors/describe.ts";
import { didYouMean, nearest } from "../errors/suggest.ts";
import { getOwn, isList, isObject, type Json, type JsonObject, setOwn } from "../json/values.ts";
import type { Place } from "./place.ts";

/** The parts of a valibot schema that hold other schemas. */
interface Shape extends v.GenericSchema {
  entries?: Record<string, Shape>;
  rest?: Shape;
  value?: Shape;
  item?: Shape;
  wrapped?: Shape;
  options?: unknown[];
  isNamed?: boolean;
}

/** Advice for a key that is wrong here but right somewhere else. */
type Advice = ((key: string, known: string[]) => string | undefined) & {
  /** It holds at every depth, and not just for the value's own keys. */
  isDeep?: boolean;
};

const below = (advice: Advice | undefined): Advice | undefined => (advice?.isDeep ? advice : undefined);

/**
 * Reports every part of `value` that does not fit `schema`, and gives the parts that do. Valibot's own parse gives
 * nothing after one mistake, so the later checks could not run until that was mended.
 */
export function readShape<T>(
  schema: v.GenericSchema,
  value: Json,
  place: Place,
  advice?: Advice,
): T | undefined {
  return read(schema as Shape, value, place, advice) as T | undefined;
}

function read(declared: Shape, value: Json, place: Place, advice?: Advice): Json | undefined {
  const options = alternatives(declared);
  const shape = options.find((option) => accepts(option, value));
  if (!shape) return refuse(place, expectation(declared), value, declared);
  if (isObject(value) && shape.type !== "unknown") return readMapping(shape, value, place, advice);
  // Keep a number as the file spells it: as a name or an argument, 3.10 is not 3.1.
  if (typeof value !== "object" && typeof value !== "string" && takesWord(options))
    return place.spelling ?? String(value);
  const { item } = shape;
  if (isList(value) && item && value.length > 0) {
    const items = value.map((element, position) => read(item, element, place.at(position), below(advice)));
    return items.includes(undefined) ? undefined : (items as Json[]);
  }
  const result = v.safeParse(shape, value);
  if (result.success) return value;
  const [issue] = result.issues;
  return refuse(place, issue.kind === "validation" ? issue.message : expectation(declared), value, shape);
}

function readMapping(shape: Shape, mapping: JsonObject, place: Place, advice?: Advice): Json {
  if (shape.type === "loose_object") return mapping;
  const { entries = {} } = shape;
  const kept: Record<string, Json> = {};
  const meant = new Set<string>();
  for (const [written, value] of Object.entries(mapping)) {
    if (written.startsWith("x-") && !shape.rest && !shape.isNamed) continue;
    let key = written;
    let entry = getOwn(entries, key) ?? shape.value ?? shape.rest;
    if (!entry) {
      const known = Object.keys(entries);
      const elsewhere = advice?.(key, known);
      place
        .at(key)
        .error("unknown-key", `"${key}" is not a key here.${elsewhere ?? didYouMean(key, known)}`, {
          key: true,
        });
      // Reading it as the key that was meant avoids a second message about that one's absence.
      key = (!elsewhere && nearest(key, known)) || "";
      entry = getOwn(mapping, key) === undefined ? getOwn(entries, key) : undefined;
      if (!entry) {
        place.at(written).drop();
        continue;
      }
      place.at(key).writtenAs(written);
    }
    meant.add(key);
    // A key with no value counts as absent, unless null is a value that it takes.
    if (value === null && entry.wrapped && entry.wrapped.type !== "unknown") continue;
    const accepted = read(entry, value, place.at(key), below(advice));
    if (accepted !== undefined) setOwn(kept, key, accepted);
  }
  for (const [key, entry] of requiredEntries(shape)) {
    if (meant.has(key)) continue;
    const description = v.getDescription(entry);
    place.error("missing-key", `"${key}" is missing${description ? `. ${description}` : "."}`, { key: true });
    place.at(key).drop();
  }
  return kept;
}

function perShape<T>(derive: (shape: Shape) => T): (shape: Shape) => T {
  const known = new WeakMap<Shape, T>();
  return (shape) => known.get(shape) ?? (known.set(shape, derive(shape)).get(shape) as T);
}

const requiredEntries = perShape(({ entries = {} }) =>
  Object.entries(entries).filter(([, entry]) => entry.type !== "optional"),
);

const alternatives: (shape: Shape) => Shape[] = perShape((shape) => {
  if (shape.wrapped) return alternatives(shape.wrapped);
  return shape.type === "union" ? (shape.options as Shape[]).flatMap(alternatives) : [shape];
});

function takesWord(options: Shape[]): boolean {
  return ["string", "number", "boolean"].every((type) => options.some((option) => option.type === type));
}

function accepts(shape: Shape, value: Json): boolean {
  if (shape.type === "unknown") return true;
  if (isList(value)) return shape.type === "array";
  if (isObject(value)) return Boolean(shape.entries ?? shape.value);
  return shape.type === typeof value || (value !== null && ["picklist", "literal"].includes(shape.type));
}

function expectation(shape: Shape): string {
  const names: Record<string, string> = {
    string: "text",
    number: "a number",
    boolean: "true or false",
    array: "a list",
  };
  const all = alternatives(shape);
  const shown = takesWord(all) ? all.filter(({ type }) => type !== "number" && type !== "boolean") : all;
  const options = shown.flatMap((option) =>
    option.type === "picklist" ? (option.options ?? []).map(String) : [names[option.type] ?? "a mapping"],
  );
  return new Intl.ListFormat("en-GB", { type: "disjunction" }).format(new Set(options));
}

function refuse(place: Place, expected: string, value: Json, shape: Shape): undefined {
  const choices = shape.type === "picklist" ? (shape.options ?? []).map(String) : [];
  let hint = typeof value === "string" && nearest(value, choices) ? didYouMean(value, choices) : "";
  if (place.name === "command" && typeof value === "string") {
    hint = value.includes("{{")
      ? ' No shell reads it, and a placeholder fills one argument, as in [npm, run, "{{ vars.script }}"].'
      : ` No shell reads it, so write the arguments apart: ${JSON.stringify(value.trim().split(/\s+/))}.`;
  } else if (expected === "text" && typeof value !== "object") hint = " Put it in quotes.";
  const subject = `${place.inList ? "An entry of " : ""}"${place.name}"`;
  place.error("type-mismatch", `${subject} must be ${expected}, not ${describeValue(value)}.${hint}`);
  place.drop();
  return undefined;
}
