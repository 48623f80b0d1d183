import type { Media } from "@graph/spec/plan";
import type { GenerateRequest, MediaBytes } from "../../extensions/provider.ts";
import type { Job } from "../../jobs/job.ts";
import { MOST_MEDIA_BYTES } from "../../media/content.ts";
import { endingsOf, typeByEnding, typeOfFile } from "../../media/file-types.ts";
import { nameOfMedia } from "../../media/names.ts";

// The files that models give.

const KINDS = { speech: "audio/", image: "image/", video: "video/" };

/** Why a provider's result cannot be the node's, if it cannot. */
export function problemWith(
  result: unknown,
  make: GenerateRequest["make"],
  model: string,
): string | undefined {
  const { bytes, mediaType } = Object(result) as Partial<MediaBytes>;
  if (!(bytes instanceof Uint8Array) || typeof mediaType !== "string")
    return `The provider of "${model}" must give { bytes, mediaType }, with a Uint8Array, or { job }.`;
  if (bytes.length === 0) return `"${model}" gave an empty file.`;
  if (bytes.length > MOST_MEDIA_BYTES)
    return `"${model}" gave more than the ${MOST_MEDIA_BYTES / 2 ** 20} MiB that media may have. Ask for less.`;
  const type = typeOfFile(bytes, mediaType, "");
  return isOfKind(type, make) ? undefined : `"${model}" was asked for ${make}, and gave ${type}.`;
}

export const isOfKind = (type: string, make: GenerateRequest["make"]): boolean =>
  type.startsWith(KINDS[make]);

/** The name ends as the type needs, since a server may not give the format that was asked for. */
export function nameFor(type: string, name: string): string {
  const [ending = /\/(\w+)/.exec(type)?.[1]] = endingsOf(type);
  const named = typeByEnding(name);
  const stem = named?.split("/")[0] === type.split("/")[0] ? name.replace(/\.[^.]+$/, "") : name;
  return nameOfMedia(named === type ? name : `${stem}.${ending}`, type);
}

export function store(job: Job, { bytes, mediaType }: MediaBytes, name: string): Promise<Media> {
  const type = typeOfFile(bytes, mediaType, "");
  return job.media.put(new Blob([bytes as Uint8Array<ArrayBuffer>], { type }), { name: nameFor(type, name) });
}
