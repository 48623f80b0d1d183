import { isObject, type JsonSchema } from "../json/values.ts";

/** A picture, a sound, a video or any other file. The bytes are in the store, and are read by `media.get`. */
export type Media = {
  /** From a hash of the content. */
  readonly id: string;
  /** Such as `image/png`, in lower case and without parameters. */
  readonly mediaType: string;
  /** A file's name, without folders. */
  readonly name: string;
  /** In bytes. */
  readonly size: number;
};

const ID = /^media_[0-9a-f]{32}$/;

/** What a dry run and a mock give for a `media` field: a picture of one pixel, which every namespace can read. */
export const PLACEHOLDER_MEDIA: Media = Object.freeze({
  id: "media_00000000000000000000000000000000",
  mediaType: "image/png",
  name: "placeholder.png",
  size: 67,
});

/** What the type `media` stands for. */
export const mediaSchema = (): JsonSchema => ({
  type: "object",
  format: "media",
  properties: {
    id: { type: "string" },
    mediaType: { type: "string" },
    name: { type: "string" },
    size: { type: "integer" },
  },
  required: ["id", "mediaType", "name", "size"],
  additionalProperties: false,
});

export const isMediaSchema = (schema: JsonSchema | null | undefined): boolean =>
  schema?.format === "media" && [schema.type].flat().includes("object");

export const isMediaId = (value: unknown): value is `media_${string}` =>
  typeof value === "string" && value.length === 38 && ID.test(value);

/** Whether it has the form of one. Only the store knows whether there are such bytes. */
export const isMedia = (value: unknown): value is Media =>
  isObject(value) &&
  isMediaId(value.id) &&
  typeof value.mediaType === "string" &&
  typeof value.name === "string" &&
  typeof value.size === "number";

/** The schemas that a value is also checked against, by `anyOf` and the like. */
export const alternativesOf = ({ anyOf, oneOf, allOf }: JsonSchema): JsonSchema[] =>
  [anyOf, oneOf, allOf].flatMap((list) => (Array.isArray(list) ? list : []));

/** Whether it is `media`, or has such a field or item at any depth. */
export function holdsMedia(schema: JsonSchema | boolean | null | undefined): boolean {
  if (typeof schema !== "object" || schema === null) return false;
  // Servers write null for a keyword that they do not set.
  const { properties, items, additionalProperties } = schema;
  return (
    isMediaSchema(schema) ||
    [...Object.values(properties ?? {}), items, additionalProperties, ...alternativesOf(schema)].some(
      holdsMedia,
    )
  );
}

/** The media that a value holds at any depth, in order. One that is there twice under one name comes once. */
export function mediaIn(value: unknown): Media[] {
  const found = new Map<string, Media>();
  const search = (part: unknown): void => {
    if (isMedia(part)) found.set(`${part.id} ${part.name}`, part);
    else if (typeof part === "object" && part !== null) Object.values(part).forEach(search);
  };
  search(value);
  return [...found.values()];
}

/** As a model is shown it: vendors refuse a format that they do not know. */
export function withPlainMedia(schema: JsonSchema): JsonSchema {
  if (!holdsMedia(schema)) return schema;
  const plain = (_key: string, part: JsonSchema): unknown => {
    if (!isMediaSchema(part)) return part;
    const advice = "A media value, copied whole from the conversation.";
    return { ...part, format: undefined, description: [part.description, advice].filter(Boolean).join(" ") };
  };
  return JSON.parse(JSON.stringify(schema, plain));
}
