import { messageOf } from "@graph/spec/errors";
import { getOwn, isList, isObject, type Json, type JsonObject, mapValues } from "@graph/spec/json";
import type { StandardSchema } from "../extensions/tool.ts";

// Writes a Standard Schema as a graph file would declare it. What a file cannot say is left to the schema's own check.

/** Why a schema cannot be used. */
export class Unusable extends Error {}

const KEPT = new Set(
  `title description format pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
  minItems maxItems minProperties maxProperties enum examples required uniqueItems deprecated default const`.split(
    /\s+/,
  ),
);
/** Its converter refuses these unless it is told to pass over them. None changes a value's type. */
const VALIBOT_CHECKS =
  `check check_items partial_check raw_check every_item some_item trim trim_start trim_end
  to_lower_case to_upper_case`.split(/\s+/);
/** Shared definitions are written out at each use, which could take for ever. */
const MOST_PARTS = 100_000;

/** ArkType's are functions. */
export function isSchema(value: unknown): value is StandardSchema {
  return Object(value) === value && "~standard" in (value as object);
}

function jsonSchemaOf(schema: StandardSchema, side: "input" | "output"): JsonObject {
  const converter = schema["~standard"].jsonSchema;
  if (!converter)
    throw new Unusable(
      "This schema cannot give JSON Schema. Use Zod 4.2 or later, or ArkType, or wrap a Valibot schema in toStandardJsonSchema().",
    );
  const options = { target: "draft-2020-12", libraryOptions: { ignoreActions: VALIBOT_CHECKS } } as const;
  try {
    return JSON.parse(JSON.stringify(converter[side]?.(options) ?? {}));
  } catch (error) {
    const [cause = ""] = messageOf(error).split("\n");
    const advice =
      side === "input"
        ? "A run's values are JSON, so write a date as ISO text, a set as a list and a map as a record."
        : "A run's values are JSON, and keep their declared types. Convert the value in a code node.";
    throw new Unusable(`This schema cannot give JSON Schema (${cause.replace(/\.$/, "")}). ${advice}`);
  }
}

function targetOf(reference: string, root: JsonObject): JsonObject {
  const steps = reference.split("/").slice(1);
  const target = steps.reduce<Json | undefined>(
    (part, step) =>
      getOwn(part as JsonObject, decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~")),
    root,
  );
  if (reference.startsWith("#") && isObject(target)) return target;
  throw new Unusable(`This schema refers to "${reference}", which is not a part of it.`);
}

/** RE2, which checks a file's patterns, has no lookaround and no backreferences. */
function isPortable(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u")) && !/\(\?<?[=!]|\\[1-9k]|\{\d*,?\d{4,}/.test(pattern);
  } catch {
    return false;
  }
}

function longFormOf(root: JsonObject): JsonObject {
  let parts = 0;

  function convert(schema: Json | undefined, around: readonly JsonObject[]): JsonObject {
    if (++parts > MOST_PARTS)
      throw new Unusable(`Written out, this schema has more than ${MOST_PARTS} parts. Simplify it.`);
    if (!isObject(schema)) return { type: "any" };
    const { $ref, ...own } = schema;
    if (typeof $ref === "string") {
      const target = targetOf($ref, root);
      if (!around.includes(target)) return convert({ ...target, ...own }, [...around, target]);
      const description = "Has the same form as the value that it is part of.";
      return { type: target.type ?? "any", description: own.description ?? description };
    }
    const inner = (part: Json | undefined): JsonObject => convert(part, around);
    const { type = "any", properties, additionalProperties: others, items, prefixItems } = schema;
    const form: Record<string, Json> = { type: isList(type) && type.length === 1 ? (type[0] as Json) : type };
    for (const [keyword, value] of Object.entries(schema)) {
      if (KEPT.has(keyword)) form[keyword] = value;
      else if (/^(any|one|all)Of$/.test(keyword) && isList(value))
        form[keyword === "allOf" ? keyword : "anyOf"] = value.map(inner);
    }
    if (typeof form.pattern === "string" && !isPortable(form.pattern)) delete form.pattern;
    // Zod gives every whole number these.
    if (form.minimum === Number.MIN_SAFE_INTEGER) delete form.minimum;
    if (form.maximum === Number.MAX_SAFE_INTEGER) delete form.maximum;
    // The parts of an intersection each know only their own fields.
    if (isList(form.allOf))
      form.allOf = form.allOf.map((part) => ({ ...(part as JsonObject), additionalProperties: true }));
    if (isObject(properties)) form.properties = mapValues(properties, inner);
    if (!schema.patternProperties && (others !== undefined || properties))
      form.additionalProperties = isObject(others) ? inner(others) : others === true;
    if (isList(prefixItems))
      form.items = { type: "any", anyOf: [...prefixItems, ...(items === false ? [] : [items])].map(inner) };
    else if (isObject(items)) form.items = inner(items);
    return form;
  }

  return convert(root, [root]);
}

/** Throws if what the schema gives is plainly of another type than what it takes. */
function refuseConversion(taken: Json | undefined, given: Json | undefined, path: string[]): void {
  if (!isObject(taken) || !isObject(given)) return;
  const kindOf = ({ type }: JsonObject): string => String(type).replace("integer", "number");
  const [from, to] = [kindOf(taken), kindOf(given)];
  if (from !== to && ![from, to].some((kind) => kind === "any" || kind.includes(",")))
    throw new Unusable(
      `This schema turns ${path.length > 0 ? `"${path.join(".")}"` : "its value"} from ${from} into ${to}, but a run's values keep their declared types. Convert the value in a code node.`,
    );
  refuseConversion(taken.items, given.items, path);
  for (const [name, field] of Object.entries(taken.properties ?? {}))
    refuseConversion(field, getOwn(given.properties as JsonObject, name), [...path, name]);
}

/** The long form of a field. A tool's arguments are not stored once converted, so its schema `mayConvert`. */
export function fieldOf(schema: StandardSchema, mayConvert = false): JsonObject {
  const field = longFormOf(jsonSchemaOf(schema, "input"));
  if (!mayConvert) refuseConversion(field, longFormOf(jsonSchemaOf(schema, "output")), []);
  return field;
}

export function fieldsOf(schema: StandardSchema, mayConvert = false): JsonObject {
  const { type, properties = {}, required, additionalProperties } = fieldOf(schema, mayConvert);
  if (type !== "object" || (additionalProperties && !mayConvert))
    throw new Unusable(
      "This must be a schema of an object with named fields and no others. Put a list, a record or a union in one of its fields.",
    );
  const names = new Set(isList(required) ? required : []);
  return Object.fromEntries(
    Object.entries(properties as JsonObject).map(([name, field]) => {
      if (name.endsWith("?")) throw new Unusable(`A field's name cannot end in "?", as "${name}" does.`);
      return [names.has(name) ? name : `${name}?`, field];
    }),
  );
}
