import { describeValue, GraphError } from "@graph/spec/errors";
import { isObject } from "@graph/spec/json";
import { isMediaId, type Media, PLACEHOLDER_MEDIA } from "@graph/spec/plan";
import type { Chunk, Store } from "../extensions/store.ts";
import { givenNamespace, storedNamespace } from "../runs/namespaces.ts";
import { bytesOfBase64, contentOf, type Facts } from "./content.ts";
import { nameOfMedia } from "./names.ts";

const UPLOAD_KEPT_MS = 24 * 3_600_000;
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";

export async function upload(
  store: Store,
  namespace: string,
  blob: Blob,
  name: string | undefined,
  now: number,
): Promise<Media> {
  const { media, chunk } = await contentOf(blob, name);
  await store.dropUploads(now);
  await store.upload(namespace, chunk, now + UPLOAD_KEPT_MS);
  return media;
}

/** Mock runs are stored apart, but belong to the same caller, who may hand a file from one kind of run to the other. */
export function placesOf(namespace: string): [own: string, other: string] {
  const given = givenNamespace(namespace);
  return [namespace, given === namespace ? storedNamespace(given, true) : given];
}

/** Those of the ids that a stored namespace has, without reading their bytes. */
export async function factsIn(store: Store, namespace: string, ids: string[]): Promise<Map<string, Facts>> {
  const chunks = ids.length > 0 ? await store.chunks(namespace, ids) : [];
  return new Map(chunks.map(({ key, text }) => [key, JSON.parse(text)]));
}

export async function chunkIn(store: Store, namespace: string, id: string): Promise<Chunk | undefined> {
  const [found] = await store.chunks(namespace, [id]);
  const bytes = found && (await store.bytes(namespace, id));
  return bytes && { key: id, text: found.text, parts: [], bytes };
}

/** It says the same whether or not another namespace has the id. */
export const notStored = (id: string): string =>
  `There is no media "${id}" in this namespace. It was never stored here, or went with the last run that had it. Give the file again.`;

export async function readMedia(store: Store, namespace: string, media: Media | string): Promise<File> {
  const { id, name } = isObject(media) ? media : { id: media, name: undefined };
  if (typeof id !== "string")
    throw new GraphError("invalid-call", `A media value or its id is needed, not ${describeValue(media)}.`);
  const fileOf = (bytes: Uint8Array, type: string): File =>
    new File([bytes as Uint8Array<ArrayBuffer>], nameOfMedia(typeof name === "string" ? name : "", type), {
      type,
    });
  if (id === PLACEHOLDER_MEDIA.id) return fileOf(bytesOfBase64(PIXEL), PLACEHOLDER_MEDIA.mediaType);
  for (const place of isMediaId(id) ? placesOf(namespace) : []) {
    const chunk = await chunkIn(store, place, id);
    if (chunk?.bytes) return fileOf(chunk.bytes, (JSON.parse(chunk.text) as Facts).mediaType);
  }
  throw new GraphError("unknown-media", notStored(id.slice(0, 60)));
}
