import { describeValue, GraphError } from "@graph/spec/errors";
import type { JsonSchema } from "@graph/spec/json";
import { type Media, PLACEHOLDER_MEDIA } from "@graph/spec/plan";
import type { Chunk, Chunks, Store } from "../extensions/store.ts";
import { contentOf, type Facts, fileOfDataUrl, isBlob } from "./content.ts";
import { asFields, isDataUrl, isReference, mapMedia } from "./fields.ts";
import { nameOfMedia } from "./names.ts";
import { chunkIn, factsIn, notStored, placesOf } from "./storing.ts";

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

  /** For the fields of an input or a form, where a single value fills the one that is required. */
  takeFields(schema: JsonSchema, given: unknown, subject: string): Promise<unknown> {
    const fields = asFields(schema, given);
    if (!isBlob(fields)) return this.take(schema, fields, subject);
    const names = Object.keys(schema.properties ?? {}).join(", ");
    throw new GraphError(
      this.#code,
      `${subject} is a file, and there is no one field for it to fill. Give an object with ${names}.`,
    );
  }

  async take(schema: JsonSchema, given: unknown, subject: string): Promise<unknown> {
    // By the object that becomes the media value, what was given in its place.
    const places = new Map<object, [given: unknown, path: string]>();
    const taken = mapMedia(schema, given, (value, path) => {
      // Two alternatives of a schema may lead to one place.
      if (places.has(value as object)) return value;
      const media = {};
      places.set(media, [value, path]);
      return media;
    });
    const ids = [...places.values()].flatMap(([value]) => (isReference(value) ? value.id : []));
    for (const [id, facts] of await factsIn(this.#store, this.#namespace, ids)) this.#facts.set(id, facts);
    for (const [media, [value, path]] of places)
      Object.assign(media, await this.#mediaOf(value, path ? `"${path}"` : "It", subject));
    return taken;
  }

  async #mediaOf(given: unknown, place: string, subject: string): Promise<Media> {
    const refuse = (problem: string): GraphError =>
      new GraphError(this.#code, `${subject} does not fit. ${place} ${problem}`);
    if (isReference(given)) {
      const facts = this.#facts.get(given.id) ?? (await this.#copy(given.id));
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
      const advice = typeof given === "string" ? " No path is read here, and no address is fetched." : "";
      throw refuse(
        `must be media: a Blob, a File, a data: URL or a stored media value, not ${what}.${advice}`,
      );
    }
    const { media, chunk } = await contentOf(blob, undefined, place);
    this.#added.set(media.id, chunk);
    this.#facts.set(media.id, media);
    return media;
  }

  async #copy(id: string): Promise<Facts | undefined> {
    const chunk = await chunkIn(this.#store, placesOf(this.#namespace)[1], id);
    if (!chunk) return undefined;
    this.#added.set(id, chunk);
    this.#facts.set(id, JSON.parse(chunk.text));
    return this.#facts.get(id);
  }
}
