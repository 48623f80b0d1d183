import type { Json, JsonObject, JsonSchema } from "@graph/runtime";
import { getOwn, isList, isObject, mapValues } from "@graph/spec/json";
import { alternativesOf, holdsMedia, isMediaId, isMediaSchema } from "@graph/spec/plan";
import { nameInAddress } from "../file-name.ts";
import { idInAddress } from "./media-out.ts";

// A tool's arguments are JSON, and have no kind of value for a file.

const HOW =
  "A file, as a data: URL like data:audio/wav;name=note.wav;base64,… or as the id of a file in an earlier result. Paths and other URLs are not read.";

/** `schema` with `replace` applied to each `media` in it. */
function rewritten(schema: JsonSchema, replace: (media: JsonSchema) => JsonSchema): JsonSchema {
  if (!holdsMedia(schema)) return schema;
  if (isMediaSchema(schema)) return replace(schema);
  const inner = (part: unknown): JsonSchema => rewritten(part as JsonSchema, replace);
  return mapValues(schema as Record<string, unknown>, (part, key) => {
    if (key === "properties") return mapValues(part as JsonObject, inner);
    if (["anyOf", "oneOf", "allOf"].includes(key)) return (part as unknown[]).map(inner);
    return key === "items" || key === "additionalProperties" ? inner(part) : part;
  });
}

/** Every client and every model can give a text. */
export const inputForClients = (schema: JsonSchema): JsonSchema =>
  rewritten(schema, ({ title, description, type }) => ({
    type: [type].flat().includes("null") ? ["string", "null"] : "string",
    ...(title !== undefined && { title }),
    description: [description, HOW].filter(Boolean).join("\n"),
  }));

/** Validators complain of a `format` that they do not know. */
export const outputForClients = (schema: JsonSchema): JsonSchema =>
  rewritten(schema, ({ format: _ours, ...rest }) => rest);

const dataUrl = (type: Json | undefined, name: string, encoded: string): string =>
  `data:${String(type ?? "").replace(/[;,].*/s, "")};name=${encodeURIComponent(name)};base64,${encoded}`;

/** One of MCP's own content blocks, an id or a link of ours, as the runtime takes it. Anything else is left for its check. */
function fileOf(given: Json): Json {
  const { type, data, mimeType, resource, uri = given, name } = isObject(given) ? given : ({} as JsonObject);
  const id = isMediaId(given) ? given : idInAddress(uri);
  if (id !== undefined) return { id, ...(typeof name === "string" && { name }) };
  if ((type === "image" || type === "audio") && typeof data === "string") return dataUrl(mimeType, "", data);
  if (type !== "resource" || !isObject(resource)) return given;
  const { blob, text } = resource;
  if (typeof blob === "string") return dataUrl(resource.mimeType, nameInAddress(resource.uri), blob);
  if (typeof text !== "string") return given;
  return dataUrl(
    resource.mimeType ?? "text/plain",
    nameInAddress(resource.uri),
    Buffer.from(text).toString("base64"),
  );
}

export function withFiles(schema: JsonSchema | undefined, given: Json): Json {
  if (!schema || !holdsMedia(schema)) return given;
  if (isMediaSchema(schema)) return fileOf(given);
  const value = alternativesOf(schema).reduce((sofar, other) => withFiles(other, sofar), given);
  if (isList(value)) return value.map((item) => withFiles(schema.items, item));
  if (!isObject(value)) return value;
  return mapValues(value, (field, key) =>
    withFiles(getOwn(schema.properties, key) ?? (schema.additionalProperties as JsonSchema), field),
  );
}
