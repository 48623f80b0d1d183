import { getOwn, isList, isObject, type JsonSchema, mapValues } from "@graph/spec/json";

// Gemini takes a part of OpenAPI 3.0's schemas, and refuses a request for any keyword outside it. The runtime checks
// a call against the tool's own schema, so all that is left out here is put in words.

const KEYWORDS_OF: Record<string, string[]> = {
  string: ["minLength", "maxLength", "pattern"],
  number: ["minimum", "maximum"],
  integer: ["minimum", "maximum"],
  boolean: [],
  array: ["minItems", "maxItems"],
  object: [],
};
const UNNEEDED = /^(\$\w+|definitions|title|x-.*)$/;

/** References are written out, which can multiply a schema's size. */
const MOST_REFERENCES = 200;

const SCALARS: JsonSchema[] = [{ type: "string" }, { type: "number" }, { type: "boolean" }];
const OBJECT: JsonSchema = { type: "object" };
/** Every schema needs a type, so one that allows anything lists them. */
const ANYTHING: JsonSchema[] = [
  ...SCALARS,
  OBJECT,
  { type: "array", items: { anyOf: [...SCALARS, OBJECT] } },
];

/** Undefined for a tool without arguments, since Gemini refuses `parameters` that have no properties. */
export function openApiSchema(root: JsonSchema): JsonSchema | undefined {
  let references = 0;

  /** `open` has the references that are being written out. One that comes again allows any object. */
  function convert(given: unknown, open: readonly string[]): JsonSchema {
    const { $ref, allOf, anyOf, oneOf, ...own } = schemaOf(given);
    if (typeof $ref === "string") {
      const target = open.includes($ref) || ++references > MOST_REFERENCES ? OBJECT : resolve(root, $ref);
      return convert(merged(target, { ...own, allOf, anyOf, oneOf }), [...open, $ref]);
    }
    if (isList(allOf)) {
      const parts = allOf.map((part) => (isObject(part) && part.$ref ? convert(part, open) : schemaOf(part)));
      return convert([...parts, { ...own, anyOf, oneOf }].reduce(merged), open);
    }
    const variants = anyOf ?? oneOf;
    if (isList(variants) && !own.properties)
      return union(variants.map((variant) => convert(merged(own, schemaOf(variant)), open)));
    const types = typesOf(own);
    if (types.length === 0) return union(ANYTHING.map((any) => withNotes(any, own)));
    return union(types.map((type) => ofType(type, { ...own, anyOf: variants } as JsonSchema, open)));
  }

  function member(given: unknown, open: readonly string[]): JsonSchema {
    const schema = convert(given, open);
    return schema.type === "null" ? { type: "string", nullable: true, description: "Always null." } : schema;
  }

  function ofType(type: string, schema: JsonSchema, open: readonly string[]): JsonSchema {
    if (type === "null") return { type };
    const { type: _type, nullable, properties, required, items, additionalProperties, ...rest } = schema;
    const kept: JsonSchema = { type, ...(nullable === true && { nullable }) };
    const notes: JsonSchema = { ...rest, ...(isObject(additionalProperties) && { additionalProperties }) };
    for (const keyword of KEYWORDS_OF[type] ?? [])
      [kept[keyword], notes[keyword]] = [rest[keyword], undefined];
    const words = valuesOf(schema).filter((value) => typeof value === "string");
    // Only text can be listed, and none of it may be empty.
    if (type === "string" && words.length > 0 && !words.includes(""))
      [kept.enum, notes.enum, notes.const] = [words, undefined, undefined];
    if (type === "array") kept.items = member(isList(items) ? { anyOf: items } : items, open);
    if (type === "object" && isObject(properties) && Object.keys(properties).length > 0) {
      kept.properties = mapValues(properties, (property) => member(property, open));
      if (isList(required)) kept.required = required.filter((name) => Object.hasOwn(properties, name));
    }
    return withNotes(kept, notes);
  }

  const converted = convert(root, ["#"]);
  return converted.properties ? converted : undefined;
}

function schemaOf(given: unknown): JsonSchema {
  return isObject(given) ? (given as JsonSchema) : {};
}

function merged(first: JsonSchema, second: JsonSchema): JsonSchema {
  const set = Object.entries(second).filter(([, value]) => value !== undefined);
  const both: JsonSchema = { ...first, ...Object.fromEntries(set) };
  if (first.properties && second.properties) both.properties = { ...first.properties, ...second.properties };
  if (isList(first.required) && isList(second.required))
    both.required = [...new Set([...first.required, ...second.required])];
  return both;
}

function valuesOf(schema: JsonSchema): unknown[] {
  if (schema.const !== undefined) return [schema.const];
  return isList(schema.enum) ? schema.enum : [];
}

function typesOf(schema: JsonSchema): string[] {
  const ofValues = valuesOf(schema).map((value) =>
    value === null ? "null" : isList(value) ? "array" : typeof value,
  );
  const implied = schema.properties ? ["object"] : schema.items ? ["array"] : ofValues;
  const types = [...new Set([schema.type ?? implied].flat())];
  return types.filter((type) => type === "null" || Object.hasOwn(KEYWORDS_OF, type));
}

/** Null is no type, and nothing may stand beside `anyOf`. */
function union(variants: JsonSchema[]): JsonSchema {
  const flat = variants.flatMap((variant) => (variant.anyOf as JsonSchema[] | undefined) ?? [variant]);
  const typed = flat.filter(({ type }) => type !== "null");
  // Null alone keeps its type, so that a union around it can tell.
  if (typed.length === 0) return { type: "null" };
  const members =
    typed.length < flat.length ? typed.map((variant) => ({ ...variant, nullable: true })) : typed;
  return members.length > 1 ? { anyOf: members } : (members[0] as JsonSchema);
}

function withNotes(schema: JsonSchema, { description, ...notes }: JsonSchema): JsonSchema {
  const text = JSON.stringify(
    Object.fromEntries(Object.entries(notes).filter(([keyword]) => !UNNEEDED.test(keyword))),
  );
  const lines = [description, text === "{}" ? "" : `Also: ${text}`].filter(Boolean);
  return lines.length > 0 ? { ...schema, description: lines.join("\n") } : schema;
}

/** A reference that leads nowhere in this schema allows anything. */
function resolve(root: JsonSchema, reference: string): JsonSchema {
  if (!reference.startsWith("#/")) return {};
  const steps = reference
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return schemaOf(steps.reduce<unknown>((at, step) => getOwn(Object(at), step), root));
}
