import { getOwn } from "@graph/spec/json";

const UNLIKE_THEIR_TYPE: Record<string, string> = {
  "audio/mpeg": "mp3",
  "audio/mp4": "m4a",
  "audio/opus": "ogg",
  "audio/wave": "wav",
  "video/quicktime": "mp4",
};

/** What a file of this type is named with, for a reader that goes by the name. */
export function extensionOf(mediaType: string): string {
  const type = mediaType
    .toLowerCase()
    .replace(/\/x-/, "/")
    .replace(/\s*;.*/s, "");
  return getOwn(UNLIKE_THEIR_TYPE, type) ?? /\/(\w+)/.exec(type)?.[1] ?? "bin";
}
