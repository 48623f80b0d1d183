import { GraphError } from "../errors/graph-error.ts";
import { getOwn, isObject, type Json, type JsonSchema, mapValues } from "../json/values.ts";
import { isMediaSchema, PLACEHOLDER_MEDIA } from "../schema/media.ts";

const FORMATTED: Record<string, string> = {
  date: "2000-01-01",
  "date-time": "2000-01-01T00:00:00Z",
  time: "00:00:00Z",
  duration: "P1D",
  email: "name@example.com",
  hostname: "example.com",
  ipv4: "192.0.2.1",
  ipv6: "2001:db8::1",
  uri: "https://example.com/",
  url: "https://example.com/",
  uuid: "00000000-0000-4000-8000-000000000000",
};

const MOST_ITEMS = 100_000;

function assertFew(items: number, label: string): void {
  if (items > MOST_ITEMS)
    throw new GraphError(
      "too-large",
      `A placeholder for "${label}" would be too large. Give the field "examples".`,
    );
}

const numberAt = (schema: JsonSchema, keyword: string): number | undefined =>
  schema[keyword] as number | undefined;

/**
 * A value that fits the schema, for a dry run. Lists get an item, so that what follows has something to do.
 * No text can be made up for a `pattern`: such a field needs `examples` or a `default`.
 */
export function placeholder(schema: JsonSchema, label: string, variant = 0, copies = 1): Json {
  const given = [schema.const, schema.default, (schema.examples as Json[] | undefined)?.[0]].find(
    (value) => value !== undefined,
  );
  if (given !== undefined) return given as Json;
  if (isMediaSchema(schema)) return PLACEHOLDER_MEDIA;
  if (schema.enum) return schema.enum[variant % schema.enum.length] ?? null;
  const [alternative] = (schema.anyOf ?? schema.oneOf ?? schema.allOf ?? []) as JsonSchema[];
  if (alternative) return placeholder({ type: schema.type, ...alternative }, label, variant, copies);

  switch ([schema.type].flat()[0] ?? (schema.properties ? "object" : "string")) {
    case "object":
      return mapValues(schema.properties ?? {}, (property, name) =>
        placeholder(property, name, variant, copies),
      );
    case "array": {
      const length = Math.min(numberAt(schema, "minItems") || 1, numberAt(schema, "maxItems") ?? Infinity);
      assertFew(copies * length, label);
      return Array.from({ length }, (_, position) =>
        placeholder(isObject(schema.items) ? schema.items : {}, label, position, copies * length),
      );
    }
    case "integer":
    case "number":
      return placeholderNumber(schema, variant);
    case "boolean":
      return variant % 2 === 0;
    case "null":
      return null;
    default: {
      assertFew((copies * (numberAt(schema, "minLength") ?? 0)) / 100, label);
      const text =
        getOwn(FORMATTED, String(schema.format)) ?? `(${label}${variant > 0 ? ` ${variant + 1}` : ""})`;
      return text.padEnd(numberAt(schema, "minLength") ?? 0, ".").slice(0, numberAt(schema, "maxLength"));
    }
  }
}

function placeholderNumber(schema: JsonSchema, variant: number): number {
  const [minimum, maximum] = [
    numberAt(schema, "minimum") ?? -Infinity,
    numberAt(schema, "maximum") ?? Infinity,
  ];
  const [above, below] = [
    numberAt(schema, "exclusiveMinimum") ?? -Infinity,
    numberAt(schema, "exclusiveMaximum") ?? Infinity,
  ];
  const [low, high] = [Math.max(minimum, above), Math.min(maximum, below)];
  const unit = numberAt(schema, "multipleOf") ?? 1;
  const nearLow = Math.ceil(low / unit) * unit;
  const nearHigh = Math.floor(high / unit) * unit;
  const candidates = [
    unit * (variant + 1),
    nearLow + unit * variant,
    nearLow + unit,
    nearHigh,
    nearHigh - unit,
  ];
  return (
    candidates.find((value) => value >= minimum && value <= maximum && value > above && value < below) ??
    (low + high) / 2
  );
}
