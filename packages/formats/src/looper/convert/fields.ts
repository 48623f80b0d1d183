import { getOwn, isList, isObject, type Json, type JsonObject } from "@graph/spec/json";

/** An `output_schema` as the fields of version 1. */
export function fieldsOf({ properties, required }: JsonObject): JsonObject {
  const isRequired = (name: string): boolean => isList(required) && required.includes(name);
  const entries = Object.entries(isObject(properties) ? properties : {});
  return Object.fromEntries(
    entries.map(([name, schema]) => [isRequired(name) ? name : `${name}?`, typeOf(schema)]),
  );
}

/** The short spelling, where there is one. */
function typeOf(schema: Json): Json {
  if (!isObject(schema)) return "any";
  const {
    type,
    enum: values,
    items,
    properties,
    required: _required,
    additionalProperties: _open,
    ...rest
  } = schema;
  const isWords =
    isList(values) && values.length > 1 && values.every((each) => /^[\w-]+$/.test(String(each)));
  if (isObject(properties)) return { type: fieldsOf(schema), ...rest };
  if (Object.keys(rest).length > 0 || (values && !(isWords && type === "string"))) return schema;
  if (isList(values)) return values.join("|");
  if (type !== "array") return isList(type) ? schema : (type ?? "any");
  return [isObject(items) && isObject(items.properties) ? fieldsOf(items) : typeOf(items ?? null)];
}

/** The schema of the value at a path. Undefined if it declares none there. */
export function schemaAt(
  schema: Json | undefined,
  [key, ...rest]: readonly string[],
): JsonObject | undefined {
  if (!isObject(schema)) return undefined;
  if (key === undefined) return schema;
  const inner =
    schema.items && /^\d+$/.test(key)
      ? schema.items
      : getOwn(schema.properties as JsonObject | undefined, key);
  return schemaAt(inner, rest);
}
