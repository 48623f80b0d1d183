import type { Media } from "@graph/spec/plan";
import type { GenerateRequest, MediaBytes } from "../../extensions/provider.ts";
import type { Job } from "../../jobs/job.ts";
import { MOST_MEDIA_BYTES } from "../../media/content.ts";
import { endingsOf, typeByEnding, typeOfFile } from "../../media/file-types.ts";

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
  return type.startsWith(KINDS[make]) ? undefined : `"${model}" was asked for ${make}, and gave ${type}.`;
}

/** The name ends as the type needs, since a server may not give the format that was asked for. */
export function store(job: Job, { bytes, mediaType }: MediaBytes, name: string): Promise<Media> {
  const type = typeOfFile(bytes, mediaType, "");
  const [ending = /\/(\w+)/.exec(type)?.[1]] = endingsOf(type);
  const named = typeByEnding(name);
  const stem = named?.split("/")[0] === type.split("/")[0] ? name.replace(/\.[^.]+$/, "") : name;
  const blob = new Blob([bytes as Uint8Array<ArrayBuffer>], { type });
  return job.media.put(blob, { name: named === type ? name : `${stem}.${ending}` });
}
