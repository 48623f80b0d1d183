import { basename, extname } from "node:path";
import { readBytes } from "@graph/plugin-files";
import type { Attachment } from "@graph/runtime";

const TYPES = new Map([
  [".jpg", "image/jpeg"],
  [".jpeg", "image/jpeg"],
  [".png", "image/png"],
  [".webp", "image/webp"],
  [".gif", "image/gif"],
  [".wav", "audio/wav"],
  [".mp3", "audio/mpeg"],
]);
/** No provider takes these, and the model is told that they are there. */
const OTHER_MEDIA = /\.(mp4|avi|mov|mkv|webm|m4v|ogg|oga|opus|flac|m4a|aac|heic|bmp|tiff?)$/i;

export const isMedia = (path: string): boolean =>
  TYPES.has(extname(path).toLowerCase()) || OTHER_MEDIA.test(path);

export const extensionOf = (mediaType: string): string | undefined =>
  [...TYPES].find(([, type]) => type === mediaType)?.[0];

/** Undefined if it is gone, too large, or of a kind that no provider takes. */
export async function attachmentOf(reference: string): Promise<(Attachment & { data: string }) | undefined> {
  const [header, type = ""] = /^data:([^;,]+);base64,/.exec(reference) ?? [];
  if (header)
    return extensionOf(type) ? { mediaType: type, data: reference.slice(header.length) } : undefined;
  const [mediaType, name] = [TYPES.get(extname(reference).toLowerCase()), basename(reference)];
  const bytes = mediaType && (await readBytes(reference, name).catch(() => undefined));
  return mediaType && bytes ? { mediaType, name, data: Buffer.from(bytes).toString("base64") } : undefined;
}

export const leftOut = (name = "A file"): string =>
  `[${name} is not attached: this model cannot be sent it.]`;
