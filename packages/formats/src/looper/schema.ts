import { isList, isObject, type Json, type JsonObject, mapValues } from "@graph/spec/json";
import type { NodeSettings } from "./graph.ts";

/** What the model is asked to answer in, if not in plain text. */
export function answerSchema({ type, schema, choices }: NodeSettings): JsonObject | undefined {
  if (schema || type !== "gate") return schema && (closed(schema) as JsonObject);
  const properties = { choice: { type: "string", enum: choices }, reason: { type: "string" } };
  return closed({ type: "object", properties }) as JsonObject;
}

const BY_NAME = ["properties", "$defs", "definitions"];
const NESTED = ["items", "prefixItems", "anyOf", "oneOf", "allOf"];

/** Each object takes no other keys, and requires all of its own unless it says which. */
function closed(schema: Json): Json {
  if (isList(schema)) return schema.map(closed);
  if (!isObject(schema)) return schema;
  const copy = mapValues(schema, (value, keyword) => {
    if (BY_NAME.includes(keyword) && isObject(value)) return mapValues(value, closed);
    return NESTED.includes(keyword) ? closed(value) : value;
  });
  const { type, properties = null } = schema;
  if (![type].flat().includes("object") && !isObject(properties)) return copy;
  const required = schema.required ?? (isObject(properties) ? Object.keys(properties) : []);
  return { ...copy, required, additionalProperties: false };
}
