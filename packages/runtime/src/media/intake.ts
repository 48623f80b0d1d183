import { describeValue, GraphError } from "@graph/spec/errors";
import { getOwn, isObject, type JsonObject, type JsonSchema } from "@graph/spec/json";
import {
  alternativesOf,
  holdsMedia,
  isMediaId,
  isMediaSchema,
  type Media,
  PLACEHOLDER_MEDIA,
} from "@graph/spec/plan";
import type { Chunk, Chunks, Store } from "../extensions/store.ts";
import { contentOf, type Facts, fileOfDataUrl, isBlob } from "./content.ts";
import { nameOfMedia } from "./names.ts";
import { chunkIn, factsIn, notStored, placesOf } from "./storing.ts";

const isDataUrl = (value: unknown): value is string => typeof value === "string" && /^data:/i.test(value);
const isReference = (value: unknown): value is JsonObject & { id: string } =>
  isObject(value) && isMediaId(value.id);
const isFile = (value: unknown): boolean => isBlob(value) || isDataUrl(value) || isReference(value);

/** Turns what a caller gives for `media` fields into media values. It stores nothing, since the call may yet be refused. */
export class Intake {
  readonly #store: Store;
  readonly #namespace: string;
  readonly #code: string;
  readonly #added = new Map<string, Chunk>();
  readonly #facts = new Map<string, Facts>([[PLACEHOLDER_MEDIA.id, PLACEHOLDER_MEDIA]]);

  /** `code` is that of its errors. */
  constructor(store: Store, namespace: string, code: string) {
    this.#store = store;
    this.#namespace = namespace;
    this.#code = code;
  }

  /** What the run must be given, before or with the values. */
  get chunks(): Chunks {
    return { added: [...this.#added.values()], roots: [...this.#facts.keys()] };
  }

  /** A file by itself, or a list of them, fills the one required field, as any single value does. */
  async takeFields(schema: JsonSchema, given: unknown, subject: string): Promise<unknown> {
    const { properties = {}, required = [] } = schema;
    const [only = "", another] = required.length > 0 ? required : Object.keys(properties);
    const isSingle = isBlob(given) || isReference(given) || (!isObject(given) && given != null);
    const fills = isSingle && another === undefined && holdsMedia(getOwn(properties, only));
    if (isBlob(given) && !fills && !isMediaSchema(schema))
      throw new GraphError(
        this.#code,
        `${subject} is a file, and there is no one field for it to fill. Give an object with ${Object.keys(properties).join(", ")}.`,
      );
    return this.take(schema, fills && !isMediaSchema(schema) ? { [only]: given } : given, subject);
  }

  /** Whatever does not fit the schema in another way is left for its check. */
  async take(schema: JsonSchema, given: unknown, subject: string, path = ""): Promise<unknown> {
    if (given === undefined || given === null || !holdsMedia(schema)) return given;
    if (isMediaSchema(schema)) return this.#mediaOf(given, path ? `"${path}"` : "It", subject);
    const inner = (part: unknown, value: unknown, key: string | number): Promise<unknown> =>
      this.take(part as JsonSchema, value, subject, path ? `${path}.${key}` : String(key));
    let value = given;
    if (Array.isArray(given)) {
      const items: unknown[] = [];
      for (const item of given) items.push(await inner(schema.items, item, items.length));
      value = items;
    } else if (isObject(given) && !isBlob(given) && schema.type !== "array") {
      const fields: [string, unknown][] = [];
      for (const [key, field] of Object.entries(given))
        fields.push([
          key,
          await inner(getOwn(schema.properties, key) ?? schema.additionalProperties, field, key),
        ]);
      value = Object.fromEntries(fields);
    } else if (schema.type === "array" && isFile(given)) {
      throw new GraphError(
        this.#code,
        `${subject} does not fit. "${path}" takes a list, and this is one file.`,
      );
    }
    for (const other of alternativesOf(schema)) {
      const applies = isMediaSchema(other) ? isFile(value) : !isFile(value);
      if (applies) value = (await this.take(other, value, subject, path)) as object;
    }
    return value;
  }

  async #mediaOf(given: unknown, place: string, subject: string): Promise<Media> {
    const refuse = (problem: string): GraphError =>
      new GraphError(this.#code, `${subject} does not fit. ${place} ${problem}`);
    if (isReference(given)) {
      const facts = await this.#factsOf(given.id);
      if (!facts) throw refuse(`cannot be read. ${notStored(given.id)}`);
      const { mediaType, size } = facts;
      if ((given.mediaType ?? mediaType) !== mediaType || (given.size ?? size) !== size)
        throw refuse(`has another type or size than the media "${given.id}". Pass it on as you got it.`);
      const name = nameOfMedia(typeof given.name === "string" ? given.name : "", mediaType);
      return { id: given.id, mediaType, name, size };
    }
    const blob = isDataUrl(given) ? fileOfDataUrl(given, place) : given;
    if (blob === undefined)
      throw refuse('is a malformed data: URL. It must be like "data:image/png;base64,…".');
    if (!isBlob(blob)) {
      const what = ArrayBuffer.isView(given) ? "bare bytes" : describeValue(given);
      const advice =
        typeof given === "string" ? " A path is never read here, and an address never fetched." : "";
      throw refuse(
        `must be media: a Blob, a File, a data: URL or a stored media value, not ${what}.${advice}`,
      );
    }
    const { media, chunk } = await contentOf(blob, undefined, place);
    this.#added.set(media.id, chunk);
    this.#facts.set(media.id, media);
    return media;
  }

  async #factsOf(id: string): Promise<Facts | undefined> {
    const [own, other] = placesOf(this.#namespace);
    let facts = this.#facts.get(id) ?? (await factsIn(this.#store, own, [id])).get(id);
    const copy = facts ? undefined : await chunkIn(this.#store, other, id);
    if (copy) {
      this.#added.set(id, copy);
      facts = JSON.parse(copy.text);
    }
    if (facts) this.#facts.set(id, facts);
    return facts;
  }
}
