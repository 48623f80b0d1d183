import { GraphError } from "../errors/graph-error.ts";
import { toJson } from "../json/copy.ts";
import { isList, isObject, type Json, type JsonSchema } from "../json/values.ts";
import { compileSchema, withOwnCheckOf } from "../schema/conform.ts";
import type { BuiltInReducer, CodeRef, StateField } from "./plan.ts";

/** A state field with its first value, and the check of what is written to it. */
export interface Field {
  name: string;
  reduce: BuiltInReducer | CodeRef;
  scope: StateField["scope"];
  initial: Json;
  /** It adds whole numbers, so its total must stay exact. */
  isCount: boolean;
  /** The same for two fields that take the same writes. */
  signature: string;
  /** Checks what is about to be applied: a write, or what a custom reducer made of it. */
  check(value: Json): Json;
}

const EMPTY: Partial<Record<BuiltInReducer, Json>> = { append: [], messages: [], merge: {}, sum: 0 };
const MESSAGE: JsonSchema = {
  type: "object",
  properties: {
    role: { enum: ["user", "assistant", "system", "tool"] },
    content: {},
    id: { type: ["string", "number"] },
  },
  required: ["role", "content"],
};

/** Every message has a `content`, though the AI SDK may give `parts` in its place, and OpenAI only `tool_calls`. */
function asMessage(item: Json): Json {
  if (!isObject(item)) return Object.freeze({ role: "user", content: item });
  const { role, content, parts, tool_calls: calls } = item;
  if (role === "developer") return asMessage(Object.freeze({ ...item, role: "system" }));
  if (content !== undefined || !(isList(parts) || isList(calls))) return item;
  const texts = (isList(parts) ? parts : []).flatMap((part) =>
    isObject(part) && part.type === "text" ? [part.text] : [],
  );
  return Object.freeze({ ...item, content: texts.join("\n\n") });
}

/** A write is a part of the value, so limits on the whole (`minItems`, `required`, `minimum`) do not apply to it. */
function schemaOfWrite({ reduce, schema }: StateField): JsonSchema {
  const { type, items, properties, additionalProperties } = schema;
  if (reduce === "messages") {
    const role = items?.properties?.role;
    return {
      type: "array",
      items: role?.enum ? { ...MESSAGE, properties: { ...MESSAGE.properties, role } } : MESSAGE,
    };
  }
  if (reduce === "append") return items ? { type, items } : { type };
  if (reduce === "sum") return { type };
  if (reduce !== "merge") return schema;
  if (!properties && additionalProperties === undefined) return { type };
  const withoutDefaults = Object.entries(properties ?? {}).map(([key, { default: _, ...property }]) => [
    key,
    property,
  ]);
  return {
    type,
    properties: Object.fromEntries(withoutDefaults),
    additionalProperties: additionalProperties ?? true,
  };
}

export function compileField(field: StateField): Field {
  const { name, reduce, scope, schema } = field;
  const conform = compileSchema(withOwnCheckOf(schema, schemaOfWrite(field)));
  const isSequence = reduce === "append" || reduce === "messages";
  const asItem = (item: Json): Json => (reduce === "messages" ? asMessage(item) : item);
  return {
    name,
    reduce,
    scope,
    initial: toJson(schema.default ?? (typeof reduce === "string" ? EMPTY[reduce] : null), name),
    isCount: reduce === "sum" && schema.type === "integer",
    signature: JSON.stringify([reduce, schema]),
    check(written) {
      // Null clears a field that is replaced, and adds nothing to a sum, an object or a conversation.
      if (written === null && reduce !== "append") return null;
      const { value, problems } = conform(
        isSequence ? (isList(written) ? written : [written]).map(asItem) : written,
      );
      if (problems.length === 0) return value;
      throw new GraphError(
        "invalid-state",
        `The write to the state field "${name}" does not fit it. ${problems.join(" ")}`,
      );
    },
  };
}
