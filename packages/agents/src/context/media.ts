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
/** No provider takes these in a chat, and the model is told that they are there. */
const OTHER_TYPES = new Map([
  [".ogg", "audio/ogg"],
  [".oga", "audio/ogg"],
  [".opus", "audio/ogg"],
  [".flac", "audio/flac"],
  [".m4a", "audio/mp4"],
  [".aac", "audio/aac"],
  [".mp4", "video/mp4"],
  [".m4v", "video/mp4"],
  [".avi", "video/x-msvideo"],
  [".mov", "video/quicktime"],
  [".mkv", "video/x-matroska"],
  [".webm", "video/webm"],
  [".heic", "image/heic"],
  [".bmp", "image/bmp"],
  [".tif", "image/tiff"],
  [".tiff", "image/tiff"],
]);
const ALL_TYPES = new Map([...TYPES, ...OTHER_TYPES]);
const DATA_URL = /^data:([^;,]+);base64,/;

/** Of a path or a `data:` URL. */
export const mediaTypeOf = (reference: string): string | undefined =>
  DATA_URL.exec(reference)?.[1] ?? ALL_TYPES.get(extname(reference).toLowerCase());

export const isMedia = (path: string): boolean => mediaTypeOf(path) !== undefined;

export const isAttachable = (mediaType: string): boolean => [...TYPES.values()].includes(mediaType);

export const dataUrlOf = async (file: Blob): Promise<string> =>
  `data:${file.type || "application/octet-stream"};base64,${Buffer.from(await file.arrayBuffer()).toString("base64")}`;

/** Throws if it is gone or too large. */
export async function fileOf(reference: string): Promise<File> {
  const [header, type = ""] = [DATA_URL.exec(reference)?.[0], mediaTypeOf(reference)];
  const name = header ? `file${extensionOf(type) ?? ""}` : basename(reference);
  const bytes = header
    ? Buffer.from(reference.slice(header.length), "base64")
    : await readBytes(reference, name);
  return new File([bytes as Uint8Array<ArrayBuffer>], name, { type });
}

export const extensionOf = (mediaType: string): string | undefined =>
  [...ALL_TYPES].find(([, type]) => type === mediaType)?.[0];

/** Undefined if it is gone, too large, or of a kind that no provider takes. */
export async function attachmentOf(reference: string): Promise<(Attachment & { data: string }) | undefined> {
  const [header, type = ""] = DATA_URL.exec(reference) ?? [];
  if (header)
    return isAttachable(type) ? { mediaType: type, data: reference.slice(header.length) } : undefined;
  const [mediaType, name] = [TYPES.get(extname(reference).toLowerCase()), basename(reference)];
  const bytes = mediaType && (await readBytes(reference, name).catch(() => undefined));
  return mediaType && bytes ? { mediaType, name, data: Buffer.from(bytes).toString("base64") } : undefined;
}

export const leftOut = (name = "A file"): string =>
  `[${name} is not attached: this model cannot be sent it.]`;
