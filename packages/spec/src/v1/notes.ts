import type { Document } from "../document.ts";
import { isList, isObject, type Json, type JsonObject, mapValues } from "../json/values.ts";
import type { DocumentPath } from "../locator.ts";
import { isFieldType, isLongForm, NESTING_KEYWORDS } from "../schema/fields.ts";
import { toolShape } from "./shape.ts";

// A key that starts with `x-` is a note, which is ignored. But where the author chooses the keys, it may be a name such
// as `x-ray`. There it is a name if it holds no anchor and its value is what a name takes.

type Takes = (value: Json, key: string) => boolean;

export const mayBeNote = (key: string): boolean => key.startsWith("x-");

const TOOL_KEYS = Object.keys(toolShape.entries);

const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
const isNode = (value: Json): boolean => isObject(value) && typeof value.type === "string";
const isModel: Takes = (value) =>
  isObject(value)
    ? typeof value.model === "string"
    : typeof value === "string" && /^(\w[\w-]*\/|\$\{)\S+$/.test(value);
const isTool: Takes = (value) =>
  isObject(value) && Object.keys(value).every((key) => TOOL_KEYS.includes(key));
const isState: Takes = (value) =>
  isFieldType(value) || (isObject(value) && ("reduce" in value || "scope" in value));

/** Every word in the value, except in descriptions. */
function wordsIn(value: Json | undefined): string[] {
  if (isList(value)) return value.flatMap(wordsIn);
  if (!isObject(value)) return value === undefined ? [] : [String(value)];
  return "to" in value && !isObject(value.to) && "description" in value
    ? wordsIn(value.to)
    : Object.values(value).flatMap(wordsIn);
}

const namedBy = (node: Json | undefined): string[] =>
  ["next", "on_failure", "reset"].flatMap((key) => wordsIn(objectOf(node)[key]));

/** The nodes with an `x-` id that nothing leads to. Such a one may be a node that was switched off. */
export function idleNodes(nodes: JsonObject, start: Json | undefined, defaults?: Json): Set<string> {
  const idle = new Set(Object.keys(nodes).filter(mayBeNote));
  if (idle.size === 0) return idle;
  const named = Object.entries(nodes).flatMap(([id, node]) => (idle.has(id) ? [] : namedBy(node)));
  const pending = new Set([...wordsIn(start), ...namedBy(defaults), ...named]);
  for (const id of pending) if (idle.delete(id)) for (const next of namedBy(nodes[id])) pending.add(next);
  return idle;
}

/** The value of a version 1 file, without the notes among its nodes, choices, fields, variables, models and tools. */
export function withoutNotes({ value, hasAnchor }: Document): Json {
  if (!isObject(value)) return value;
  type Clean = (value: Json, path: DocumentPath) => Json;
  const names =
    (takes: Takes, inner?: Clean): Clean =>
    (mapping, path) => {
      if (!isObject(mapping)) return mapping;
      const isName = (key: string, entry: Json): boolean =>
        !mayBeNote(key) || (takes(entry, key) && !hasAnchor?.([...path, key]));
      const kept = Object.entries(mapping).filter(([key, entry]) => isName(key, entry));
      return Object.fromEntries(
        kept.map(([key, entry]) => [key, inner ? inner(entry, [...path, key]) : entry]),
      );
    };
  const keys =
    (cleaners: Record<string, Clean>): Clean =>
    (mapping, path) =>
      isObject(mapping)
        ? mapValues(mapping, (entry, key) =>
            Object.hasOwn(cleaners, key) ? (cleaners[key] as Clean)(entry, [...path, key]) : entry,
          )
        : mapping;

  /** A type, down through its lists and fields. A keyword such as `default` holds the author's data, which stays. */
  const type: Clean = (written, path) => {
    if (isList(written)) return written.map((each, at) => type(each, [...path, at]));
    return isObject(written) && isLongForm(written) ? longForm(written, path) : fields(written, path);
  };
  const fields = names(isFieldType, type);
  const longForm = keys({
    ...Object.fromEntries(NESTING_KEYWORDS.map((keyword) => [keyword, type])),
    type: (inner, path) => (isObject(inner) ? fields : type)(inner, path),
    properties: names(() => true, type),
  });
  const state = names(isState, type);
  const declared = objectOf(state(value.state ?? null, ["state"]));
  const set = names((_, key) => Object.hasOwn(declared, key) || Object.hasOwn(declared, `${key}?`));
  const node = (ids: JsonObject): Clean => {
    const isWay: Takes = (way) => {
      const to = isObject(way) ? way.to : way;
      return (
        to !== undefined &&
        [to].flat().every((id) => typeof id !== "object" && Object.hasOwn(ids, String(id)))
      );
    };
    const each: Clean = (inner, path) => clean(inner, path);
    const clean = keys({ next: names(isWay), output: fields, form: fields, set, nodes, each });
    return clean;
  };
  const nodes: Clean = (mapping, path) => {
    if (!isObject(mapping)) return mapping;
    // One that holds an anchor is a pattern for others, unless something leads to it.
    const idle = idleNodes(mapping, path.length === 1 ? value.start : undefined, value.defaults);
    const kept = Object.fromEntries(
      Object.entries(mapping).filter(
        ([id, entry]) => !mayBeNote(id) || (isNode(entry) && !(idle.has(id) && hasAnchor?.([...path, id]))),
      ),
    );
    const clean = node(kept);
    return mapValues(kept, (entry, id) => clean(entry, [...path, id]));
  };
  return keys({
    input: fields,
    output: fields,
    vars: names(() => true),
    state,
    models: names(isModel),
    tools: names(isTool, keys({ input: fields })),
    defaults: keys({ set }),
    nodes,
    finally: node({}),
  })(value, []);
}
