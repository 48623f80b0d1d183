import * as v from "valibot";

// What the keys of a version 1 file are described with, and the keys that nodes of every type have.

export const NODE_ID = /^[\p{L}\p{M}\p{N}_-]+$/u;
export const RATE = /^(?=[\d.]*[1-9])(\d+(?:\.\d+)?) ?\/ ?(s|sec|second|m|min|minute|h|hour)$/;
export const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)?$/;

/** A required key. */
export function about<S extends v.GenericSchema>(
  schema: S,
  description: string,
): v.GenericSchema<v.InferOutput<S>> {
  return v.pipe(schema, v.description(description)) as v.GenericSchema<v.InferOutput<S>>;
}

/** An optional key. Editors and error messages show its description. */
export function key<S extends v.GenericSchema>(
  schema: S,
  description: string,
): v.OptionalSchema<v.GenericSchema<v.InferOutput<S>>, undefined> {
  return v.optional(about(schema, description));
}

export function oneOrMore<S extends v.GenericSchema>(
  schema: S,
): v.GenericSchema<v.InferOutput<S> | v.InferOutput<S>[]> {
  return v.union([schema, v.array(schema)]);
}

export const text = v.string();
export const flag = v.boolean();
/** Where a name or an argument is meant, YAML's numbers and booleans stand for their text. */
export const word = v.union([v.string(), v.number(), v.boolean()]);
export const words = oneOrMore(word);
export const count = v.pipe(v.number(), v.integer("a whole number"), v.minValue(0, "0 or more"));
export const positive = v.pipe(v.number(), v.integer("a whole number"), v.minValue(1, "1 or more"));
export const amount = v.pipe(v.number(), v.minValue(0, "0 or more"));
export const duration = v.union([
  amount,
  v.pipe(text, v.regex(DURATION, "seconds, or a duration such as 30s, 5m, 2h or 3d")),
]);
const RATE_WORDING = "a number of requests a second, or a rate such as 5/s, 500/min or 1000/h";
export const rate = v.union([
  v.pipe(v.number(), v.gtValue(0, RATE_WORDING)),
  v.pipe(text, v.regex(RATE, RATE_WORDING)),
]);
export const codeRef = v.pipe(
  text,
  v.regex(/^[^#]+(#[^#\s]+)?$/, "a file and its export, such as ./file.ts#name"),
);
/** The user's own data: its keys are not ours, so `x-` keys stay. */
export const data = v.looseObject({});
export const strings = v.objectWithRest({}, word);
/**
 * A mapping whose keys are the author's to name. `withoutNotes` has sorted out its `x-` keys before it is read, so
 * those that are left are names.
 */
export function named<S extends v.GenericSchema>(
  value: S,
): v.GenericSchema<Record<string, v.InferOutput<S>>> {
  return Object.assign(v.record(text, value), { isNamed: true });
}

export const fields = named(v.unknown());

const branch = v.object({
  to: words,
  description: key(text, "Tells a model or a person when to choose this."),
});

export const commonKeys = {
  next: key(
    v.union([word, v.array(word), named(v.union([word, v.array(word), branch]))]),
    "A node, a list of nodes that start together, or a map from choice to either.",
  ),
  when: key(
    v.union([text, flag]),
    "An expression, without {{ }}. If it does not hold, the node is passed over and what follows goes on.",
  ),
  min_ok: key(
    positive,
    "The node fails if fewer of a map's items, or of the branches that it joins, succeed.",
  ),
  max_visits: key(positive, "How often the node does its work. Default 3 with `on_exhausted`."),
  on_exhausted: key(word, "The choice taken once `max_visits` is spent."),
  reset: key(words, "Nodes whose visit counts start afresh when this one runs."),
  retry: key(
    v.union([count, v.object({ count, delay: v.optional(duration) })]),
    "Further attempts after a failure.",
  ),
  timeout: key(duration, "The longest that one attempt may take."),
  delay: key(duration, "A wait before the visit."),
  on_failure: key(
    v.union([v.picklist(["abort", "skip"]), v.object({ next: words })]),
    "abort, skip, or { next: node } to send the error to.",
  ),
  set: key(fields, "State field to template, applied through the field's reducer."),
  remember: key(
    v.object({ key: text, append: v.optional(flag), limit: v.optional(positive) }),
    "Keep the result in `memory` for later runs.",
  ),
  pause: key(v.picklist(["before", "after"]), "Stop here until the run is resumed."),
  public: key(
    flag,
    "Whether the end user sees its text as it comes. Default: only if nothing can still block it. false also keeps its approvals from them, and the whole node from tenants.",
  ),
  units: key(amount, "Abstract cost, counted against `limits.max_units`."),
  join: key(v.picklist(["auto", "all", "any"]), "When a node with several incoming edges runs."),
  title: key(word, "For diagrams, generated code and headings in `previous`."),
  description: key(text, "For diagrams and generated code."),
};

/** The values of these keys as they are read. Any may be missing, since the check goes on past mistakes. */
export type Keys<Entries extends v.ObjectEntries> = Partial<
  v.InferOutput<v.ObjectSchema<Entries, undefined>>
>;
export type CommonKeys = Keys<typeof commonKeys>;
export type Word = v.InferOutput<typeof word>;

export const outputKey = key(fields, "The fields that the result must have.");
