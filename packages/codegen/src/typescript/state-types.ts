import type { JsonSchema } from "@graph/spec";
import type { StateField } from "@graph/spec/plan";
import { typeText, unionOf } from "./type-text.ts";

const MESSAGE: JsonSchema = {
  type: "object",
  properties: {
    role: { enum: ["user", "assistant", "system"] },
    content: { type: "string" },
    id: { type: ["string", "number"] },
    steps: { type: "array", items: { type: "object" } },
  },
  required: ["role", "content"],
  additionalProperties: false,
};

/** A write may also be in a vendor's own shape, with parts or tool calls. */
const WRITTEN: JsonSchema = {
  type: "object",
  properties: { role: { enum: ["user", "assistant", "system", "developer", "tool"] } },
  required: ["role"],
};

const itemOf = ({ schema, reduce }: StateField): JsonSchema =>
  reduce === "messages" ? MESSAGE : (schema.items ?? {});

/** A version 1 field as code reads it. One that has no default and that no reducer starts is null at first. */
export function valueOfField(field: StateField): string {
  const { schema, reduce } = field;
  if (reduce === "messages" || reduce === "append")
    return typeText({ type: "array", items: itemOf(field) }, "read");
  // Each write to a merged object may be a part of it.
  if (reduce === "merge") return typeText(schema.default ? schema : { ...schema, required: [] }, "read");
  const type = typeText(schema, "read");
  return reduce === "sum" || schema.default !== undefined ? type : unionOf([type, "null"]);
}

/** The type of a write to the field, which is what its reducer takes. */
export function writeOfField(field: StateField): string {
  const { schema, reduce } = field;
  if (typeof reduce !== "string") return "unknown";
  if (reduce === "merge") return typeText({ ...schema, required: [] }, "given");
  if (reduce === "sum") return typeText(schema, "given");
  if (reduce === "replace")
    return unionOf([typeText(schema, "given"), ...(schema.default === undefined ? ["null"] : [])]);
  const item = reduce === "messages" ? { anyOf: [MESSAGE, WRITTEN, { type: "string" }] } : itemOf(field);
  return typeText({ anyOf: [item, { type: "array", items: item }] }, "given");
}
