import { getOwn, isObject, type JsonObject, type JsonSchema } from "@graph/spec/json";
import { alternativesOf, holdsMedia, isMediaId, isMediaSchema } from "@graph/spec/plan";
import { isBlob } from "./content.ts";

// Finds the places in a value that its schema declares as `media`.

export const isDataUrl = (value: unknown): value is string =>
  typeof value === "string" && /^data:/i.test(value.slice(0, 5));
export const isReference = (value: unknown): value is JsonObject & { id: string } =>
  isObject(value) && isMediaId(value.id);
const isFile = (value: unknown): boolean => isBlob(value) || isDataUrl(value) || isReference(value);

/** `path` is like `photos.2`, and empty for the whole value. */
export type Change = (given: unknown, path: string) => unknown;

/** The value with `change` applied in each such place. Whatever else misses the schema is left for its check. */
export function mapMedia(schema: JsonSchema, given: unknown, change: Change, path = ""): unknown {
  if (given === undefined || given === null || !holdsMedia(schema)) return given;
  if (isMediaSchema(schema)) return change(given, path);
  const inner = (part: unknown, value: unknown, key: string | number): unknown =>
    mapMedia(part as JsonSchema, value, change, path ? `${path}.${key}` : String(key));
  let value: unknown = given;
  if (Array.isArray(given)) value = given.map((item, at) => inner(schema.items, item, at));
  // One file stands for a list of one.
  else if (isMediaSchema(schema.items) && (isFile(given) || typeof given === "string"))
    value = [inner(schema.items, given, 0)];
  else if (Object.prototype.toString.call(given) === "[object Object]" && !isReference(given)) {
    const fields = Object.entries(given).map(([key, field]) => [
      key,
      inner(getOwn(schema.properties, key) ?? schema.additionalProperties, field, key),
    ]);
    value = Object.fromEntries(fields);
  }
  const others = alternativesOf(schema);
  const takesText = others.some(({ type }) => [type ?? "string"].flat().includes("string"));
  const wantsMedia = isFile(value) || (typeof value === "string" && !takesText);
  const media = wantsMedia ? (others.find(isMediaSchema) ?? others.find(holdsMedia)) : undefined;
  if (media) return mapMedia(media, value, change, path);
  for (const other of typeof value === "object" ? others : [])
    if (!isMediaSchema(other)) value = mapMedia(other, value, change, path);
  return value;
}

/** The one required field, or the only one, if it holds media. A single value fills it. */
export function onlyMediaField({ properties = {}, required = [] }: JsonSchema): string | undefined {
  const [only = "", another] = required.length > 0 ? required : Object.keys(properties);
  return another === undefined && holdsMedia(getOwn(properties, only)) ? only : undefined;
}

/** `{ field: value }` if the value is a single one, such as a file or a list of them, and has such a field to fill. */
export function asFields(schema: JsonSchema, given: unknown): unknown {
  const only = onlyMediaField(schema);
  const isSingle = isFile(given) || (!isObject(given) && given !== undefined && given !== null);
  if (only === undefined || !isSingle) return given;
  try {
    // As for any field that is not text.
    return { [only]: typeof given === "string" && /^\s*[[{]/.test(given) ? JSON.parse(given) : given };
  } catch {
    return { [only]: given };
  }
}
