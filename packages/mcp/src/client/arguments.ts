import type { Json, JsonSchema, Media, ToolCallContext } from "@graph/runtime";
import { getOwn, isList, isObject, mapValues } from "@graph/spec/json";
import { alternativesOf, isMedia, mediaIn } from "@graph/spec/plan";

// A server cannot read our store, so a media value goes to it as its bytes, in the form that its schema asks for.

/** With what it may be by `$ref`, `anyOf` and the like. */
function formsOf(schema: unknown, root: JsonSchema, seen = new Set<unknown>()): JsonSchema[] {
  if (!isObject(schema) || seen.has(schema)) return [];
  seen.add(schema);
  const [, section = "", name = ""] = /^#\/(\$defs|definitions)\/([^/]+)$/.exec(String(schema.$ref)) ?? [];
  const named = getOwn(root[section] as Record<string, unknown> | undefined, name);
  return [schema, ...[named, ...alternativesOf(schema)].flatMap((other) => formsOf(other, root, seen))];
}

function encode(
  { mediaType, name }: Media,
  data: string,
  forms: JsonSchema[],
  key: string,
): Json | undefined {
  const has = (...names: string[]): JsonSchema | undefined =>
    forms.find(({ properties = {} }) => names.every((each) => each in properties));
  if (has("id", "mediaType")) return undefined;
  const block = has("data", "mimeType");
  if (block) {
    const fields = { data, mimeType: mediaType, type: mediaType.replace(/\/.*/, ""), name, filename: name };
    return Object.fromEntries(Object.entries(fields).filter(([each]) => getOwn(block.properties, each)));
  }
  const said = [key, ...forms.flatMap((form) => [form.contentEncoding, form.format, form.description])].join(
    "\n",
  );
  const wantsUrl = /data[: _-]? ?ur[il]|data:/i.test(said);
  if (!wantsUrl && /base_?64|b64|^(byte|binary)$/im.test(said)) return data;
  // Many servers read a data: URL with a pattern that allows no parameters.
  const named = /;name=|^data-url$/m.test(said) ? `;name=${encodeURIComponent(name)}` : "";
  return `data:${mediaType}${named};base64,${data}`;
}

function encodeAll(args: Json, root: JsonSchema, dataOf: (media: Media) => string): Json {
  const visit = (value: Json, schemas: unknown[], key: string): Json => {
    if (typeof value !== "object" || value === null) return value;
    const forms = schemas.flatMap((schema) => formsOf(schema, root));
    if (isMedia(value)) return encode(value, dataOf(value), forms, key) ?? value;
    if (isList(value)) {
      // What a list's description says, it says of its items.
      const items = forms.flatMap(({ items, description }) => [items, { description }]);
      return value.map((item) => visit(item, items, key));
    }
    return mapValues(value, (field, name) =>
      visit(
        field,
        forms.map((form) => getOwn(form.properties, name) ?? form.additionalProperties),
        name,
      ),
    );
  };
  return visit(args, [root], "");
}

/** The arguments in the shape that they will be sent in, with no file read yet. */
export const shapeOf = (args: Json, schema: JsonSchema): Json => encodeAll(args, schema, () => "AAAA");

export async function withBytes(
  args: Json,
  schema: JsonSchema,
  store: ToolCallContext["media"],
): Promise<Json> {
  const data = new Map<string, string>();
  for (const { id } of mediaIn(args))
    data.set(id, Buffer.from(await (await store.get(id)).arrayBuffer()).toString("base64"));
  return data.size === 0 ? args : encodeAll(args, schema, ({ id }) => data.get(id) as string);
}
