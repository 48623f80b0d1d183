import { isObject, type Json, type JsonSchema } from "@graph/spec/json";
import { isMediaSchema } from "@graph/spec/plan";
import { block, docComment, key, quote } from "./text.ts";

/**
 * Whether the user's code gives the value or reads it. A given value may leave out fields that have defaults, and
 * may be read-only. One that a caller has `sent` to a run may also hold files.
 */
export type Side = "sent" | "given" | "read";

/** An inferred type can double with each node that it passes. Beyond this many parts it is `unknown`. */
const MOST_PARTS = 2000;
const SCALARS = new Map([
  ["string", "string"],
  ["number", "number"],
  ["integer", "number"],
  ["boolean", "boolean"],
  ["null", "null"],
]);

const MEDIA = "{ id: string; mediaType: string; name: string; size: number }";
const DATA_URL = `\`data:\${string}\``;

export function unionOf(members: readonly string[]): string {
  const distinct = [...new Set(members)];
  return distinct.includes("unknown") ? "unknown" : distinct.join(" | ") || "never";
}

export interface Member {
  name: string;
  type: string;
  isOptional?: boolean;
  description?: string;
}

export function objectType(members: readonly Member[], side: Side = "read", more: string[] = []): string {
  const lines = members.map(
    ({ name, type, isOptional, description }) =>
      `${docComment(description)}${key(name)}${isOptional ? "?" : ""}: ${type}`,
  );
  lines.push(...more);
  // No member can be read from the first type, and none can be given to the second.
  if (lines.length === 0) return side === "read" ? "Record<never, never>" : "Record<string, never>";
  const line = lines.join("; ");
  if (line.length <= 60 && !line.includes("\n")) return `{ ${line} }`;
  return block(
    "{",
    lines.map((each) => `${each};`),
    "}",
  );
}

/** The type on one line and without comments, for the manifest. */
export const oneLine = (type: string): string =>
  type
    .replace(/^ *(\/\*\*| \*).*\n/gm, "")
    .replace(/;\n *\}/g, " }")
    .replace(/\n */g, " ");

const valueType = (value: Json): string =>
  typeof value === "string" ? quote(value) : typeof value === "object" && value ? "unknown" : String(value);

/** A JSON Schema as a TypeScript type. What TypeScript cannot say of it is left to the run's own checks. */
export function typeText(root: JsonSchema, side: Side): string {
  let parts = 0;

  function members(schema: JsonSchema): string[] {
    if (!isObject(schema) || ++parts > MOST_PARTS) return ["unknown"];
    const { type, anyOf = schema.oneOf, enum: values, const: only } = schema as JsonSchema;
    if (only !== undefined) return [valueType(only as Json)];
    if (isMediaSchema(schema) && type === "object")
      return side === "sent" ? [MEDIA, "Blob", DATA_URL] : [MEDIA];
    if (values) return values.map(valueType);
    if (Array.isArray(anyOf) && type === undefined) return anyOf.flatMap(members);
    return [type ?? "unknown"].flat().map((kind) => {
      if (kind === "array") return list(schema);
      return kind === "object" ? object(schema) : (SCALARS.get(kind) ?? "unknown");
    });
  }

  const text = (schema: JsonSchema): string => unionOf(members(schema));

  function list({ items = {} }: JsonSchema): string {
    const kinds = members(items);
    const item = unionOf(kinds);
    const isBare = item === kinds[0] && !item.startsWith("readonly ");
    return `${side === "read" ? "" : "readonly "}${isBare || item === "unknown" ? item : `(${item})`}[]`;
  }

  function object({
    properties = {},
    required = [],
    additionalProperties: others = true,
  }: JsonSchema): string {
    const fields = Object.entries(properties).map(([name, field]) => ({
      name,
      type: text(field),
      isOptional: field.default === undefined ? !required.includes(name) : side !== "read",
      description: field.description,
    }));
    if (others === false) return objectType(fields, side);
    if (fields.length > 0) return objectType(fields, side, ["[key: string]: unknown"]);
    return `Record<string, ${others === true ? "unknown" : text(others)}>`;
  }

  return text(root);
}
