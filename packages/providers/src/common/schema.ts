import { getOwn, isObject, type JsonSchema, mapValues } from "@graph/spec/json";

/** The part of JSON Schema that a vendor can hold a model to. */
export interface Dialect {
  /** Whether the vendor enforces a constraint. One that it does not is put in words, and checked by the runtime. */
  enforces(keyword: string, value: unknown): boolean;
  /** Every property must be required, so an optional one is made nullable. */
  allRequired: boolean;
}

/** Keywords that no vendor enforces and that a description cannot replace. A schema with one cannot be strict. */
const UNSUPPORTED = /^(allOf|not|if|patternProperties|prefixItems|dependen\w+|\$(dynamic|recursive)Ref)$/;
const UNNEEDED = /^(\$\w+|definitions|title|x-.*)$/;

// OpenAI's caps. Anthropic's grammar is too large well before them.
const MOST_SCHEMAS = 5000;
const MOST_ENUM_VALUES = 1000;
const MOST_LEVELS = 10;

class NotStrict extends Error {}

interface Position {
  level: number;
  /** Below a union or a reference, where a null cannot be told to stand for an absent property. */
  indirect: boolean;
}

/** The schema in a vendor's strict subset, or undefined if that would rule out values that it allows. */
export function strictSchema(given: JsonSchema, dialect: Dialect): JsonSchema | undefined {
  const root = wellFormed(given) as JsonSchema;
  let schemas = 0;
  let enumValues = 0;

  function convert(schema: unknown, at: Position): JsonSchema {
    if (!isObject(schema) || ++schemas > MOST_SCHEMAS || at.level > MOST_LEVELS) throw new NotStrict();
    const { $ref, ...local } = schema as JsonSchema;
    // References are inlined, so a recursive one runs into the cap on levels.
    if ($ref) return convert({ ...resolve(root, $ref), ...local }, { level: at.level + 1, indirect: true });
    const { type, properties, required, additionalProperties, items, anyOf, oneOf, ...rest } = local;
    const strict = constraints(rest, dialect);
    enumValues += strict.enum?.length ?? 0;
    if (enumValues > MOST_ENUM_VALUES) throw new NotStrict();

    const variants = anyOf ?? oneOf;
    if (Array.isArray(variants)) {
      if (properties || items) throw new NotStrict();
      const inner = { level: at.level + 1, indirect: true };
      return { ...strict, anyOf: variants.map((variant) => convert(variant, inner)) };
    }
    strict.type = type ?? literalType(strict);
    const types = [strict.type].flat();
    const below = { ...at, level: at.level + 1 };
    if (types.includes("array")) strict.items = convert(items, below);
    return types.includes("object") ? { ...strict, ...closedObject(local, below) } : strict;
  }

  function closedObject(schema: JsonSchema, at: Position): JsonSchema {
    const { properties = {}, required = [], additionalProperties } = schema;
    if (additionalProperties !== false || !Array.isArray(required)) throw new NotStrict();
    const converted = mapValues(properties, (property, name) => {
      const strict = convert(property, at);
      if (!dialect.allRequired || required.includes(name)) return strict;
      if (at.indirect) throw new NotStrict();
      return { anyOf: [strict, { type: "null" }] };
    });
    const names = dialect.allRequired ? Object.keys(properties) : required;
    return { properties: converted, required: names, additionalProperties };
  }

  try {
    const strict = convert(root, { level: 0, indirect: false });
    return strict.type === "object" ? strict : undefined;
  } catch (thrown) {
    if (thrown instanceof NotStrict) return undefined;
    throw thrown;
  }
}

/** A tool's schema as every vendor takes it outside strict mode: a plain object at the root. */
export function looseSchema(schema: JsonSchema): JsonSchema & { type: "object" } {
  const { anyOf, oneOf, allOf, not, $schema, ...rest } = schema;
  const described = withNotes(wellFormed(rest) as JsonSchema, { anyOf, oneOf, allOf, not });
  return { ...described, type: "object", properties: described.properties ?? {} };
}

const HOLDS_SCHEMAS = /^(items|prefixItems|contains|additionalProperties|(any|one|all)Of|not|if|then|else)$/;
const NAMES_SCHEMAS = /^(properties|patternProperties|\$defs|definitions)$/;

const HOLDS_DATA = /^(const|default)$/;
const BOUNDS = [
  ["minimum", "exclusiveMinimum"],
  ["maximum", "exclusiveMaximum"],
] as const;

/** Mends what tools' schemas often have and vendors refuse, with no change of meaning. */
export function wellFormed(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(wellFormed);
  if (!isObject(schema)) return schema;
  // Many generators write null for a keyword that they do not set.
  const given = Object.entries(schema).filter(
    ([keyword, value]) => value !== null || HOLDS_DATA.test(keyword),
  );
  const mended = mapValues(Object.fromEntries(given), (value, keyword): unknown => {
    if (NAMES_SCHEMAS.test(keyword) && isObject(value)) return mapValues(value, wellFormed);
    return HOLDS_SCHEMAS.test(keyword) ? wellFormed(value) : value;
  });
  // In draft 4, an exclusive bound is a flag beside the plain one.
  for (const [plain, exclusive] of BOUNDS) {
    if (mended[exclusive] === true && plain in mended) {
      mended[exclusive] = mended[plain];
      delete mended[plain];
    } else if (typeof mended[exclusive] === "boolean") delete mended[exclusive];
  }
  // An array must say what its items are, though they may be anything.
  const lacksItems = [mended.type].flat().includes("array") && typeof mended.items !== "object";
  return lacksItems ? { ...mended, items: {} } : mended;
}

function constraints(keywords: JsonSchema, dialect: Dialect): JsonSchema {
  const kept: JsonSchema = {};
  const notes: JsonSchema = {};
  for (const [keyword, value] of Object.entries(keywords)) {
    if (UNSUPPORTED.test(keyword)) throw new NotStrict();
    if (UNNEEDED.test(keyword)) continue;
    const enforced = /^(description|enum|const)$/.test(keyword) || dialect.enforces(keyword, value);
    (enforced ? kept : notes)[keyword] = value;
  }
  return withNotes(kept, notes);
}

function withNotes(schema: JsonSchema, notes: JsonSchema): JsonSchema {
  const text = JSON.stringify(notes);
  if (text === "{}") return schema;
  return { ...schema, description: [schema.description, `Also: ${text}`].filter(Boolean).join("\n") };
}

/** The type of a schema that only lists its values. One that lists none allows anything. */
function literalType(schema: JsonSchema): string {
  const values = schema.enum ?? ("const" in schema ? [schema.const] : []);
  const [type, other] = new Set(values.map((value) => typeof value));
  if (type === undefined || type === "object" || other) throw new NotStrict();
  return type;
}

function resolve(root: JsonSchema, reference: unknown): JsonSchema {
  const [, section = "", name = ""] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(String(reference)) ?? [];
  const target = getOwn(root[section] as Record<string, unknown> | undefined, name);
  if (!isObject(target)) throw new NotStrict();
  return target;
}

const FORMATS = ["date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

export function isCommonFormat(keyword: string, value: unknown): boolean {
  return keyword === "format" && FORMATS.includes(value as string);
}
