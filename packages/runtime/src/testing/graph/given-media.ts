import { dirname } from "node:path";
import type { Place } from "@graph/spec/internal";
import { isList, isObject, type Json } from "@graph/spec/json";
import { isMedia, type Media, PLACEHOLDER_MEDIA } from "@graph/spec/plan";
import type { Chunk, Store } from "../../extensions/store.ts";
import { type Content, contentOf, MOST_MEDIA_BYTES } from "../../media/content.ts";
import { mapScriptFiles, readMediaFile } from "../../platform/node-media.ts";
import type { Given } from "./case.ts";
import { reportRefusal } from "./checks.ts";

/** The value with a media value, or what `write` makes of it, for each `{ $file: path }`. Their bytes are added to `files`. */
export async function readFiles<T>(
  written: T,
  place: Place,
  files: Chunk[],
  write: (media: Media, at: (string | number)[]) => Json = (media) => media,
): Promise<T> {
  const found = new Map<string, File | undefined>();
  mapScriptFiles(written as Json, (path, at) => {
    if (!found.has(path))
      found.set(
        path,
        reportRefusal(place.at(...at), () => readMediaFile(dirname(place.file), path)),
      );
    return null;
  });
  if (found.size === 0) return written;
  const contents = new Map<string, Content>();
  for (const [path, file] of found) if (file) contents.set(path, await contentOf(file));
  for (const { chunk } of contents.values()) files.push(chunk);
  return mapScriptFiles(written as Json, (path, at) =>
    write(contents.get(path)?.media ?? PLACEHOLDER_MEDIA, at),
  ) as T;
}

/** An expected file is met by the same content under any name, except inside `$equals`, which takes no matcher. */
export const readExpectedFiles = <T>(expect: T, place: Place): Promise<T> =>
  readFiles(expect, place, [], (media, at) =>
    at.includes("$equals") ? media : { $contains: { id: media.id } },
  );

function* mediaIn(value: unknown): Generator<Chunk> {
  if (isMedia(value)) {
    const { id: key, mediaType, size } = value;
    if (Number.isInteger(size) && size >= 0 && size <= MOST_MEDIA_BYTES)
      yield { key, text: JSON.stringify({ mediaType, size }), parts: [], bytes: new Uint8Array(size) };
  } else if (value instanceof Map) yield* mediaIn([...value.values()]);
  else if (isList(value) || isObject(value)) for (const part of Object.values(value)) yield* mediaIn(part);
}

/**
 * Puts a case's files in its store. A case that was recorded from a run has media values without their bytes. With
 * `fillsIn`, which is not for real models, those get blank ones.
 */
export async function seedMedia(
  store: Store,
  namespace: string,
  given: Given,
  fillsIn: boolean,
): Promise<void> {
  const { files = [], ...script } = given;
  for (const chunk of [...files, ...(fillsIn ? mediaIn(script) : [])])
    await store.upload(namespace, chunk, Infinity);
}
