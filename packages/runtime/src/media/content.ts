import { describeValue, GraphError } from "@graph/spec/errors";
import type { Media } from "@graph/spec/plan";
import type { Chunk } from "../extensions/store.ts";
import { typeOfFile } from "./file-types.ts";
import { nameOfMedia } from "./names.ts";

/** A store reads and writes a file whole. */
export const MOST_MEDIA_BYTES: number = 100 * 2 ** 20;

/** A media value with what the store needs for it. */
export type Content = { media: Media; chunk: Chunk };
/** The text of a media's chunk is the JSON of this. */
export type Facts = Pick<Media, "mediaType" | "size">;

export const isBlob = (value: unknown): value is Blob => value instanceof Blob;

export function checkMediaSize(size: number, subject: string): void {
  if (size <= MOST_MEDIA_BYTES) return;
  throw new GraphError(
    "too-large",
    `${subject} has ${size.toLocaleString("en")} bytes, and media may have ${MOST_MEDIA_BYTES / 2 ** 20} MiB. Shorten it, compress it or cut it into parts.`,
  );
}

async function sha256(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(hash, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function contentOf(blob: Blob, name?: string, subject = "The file"): Promise<Content> {
  if (!isBlob(blob))
    throw new GraphError(
      "invalid-call",
      `media.put() takes a Blob or a File, not ${ArrayBuffer.isView(blob) ? "bytes" : describeValue(blob)}. Write new Blob([bytes], { type: "image/png" }).`,
    );
  if (name !== undefined && typeof name !== "string")
    throw new GraphError("invalid-call", `"name" must be text, not ${describeValue(name)}.`);
  checkMediaSize(blob.size, subject);
  const bytes = new Uint8Array(await blob.arrayBuffer());
  const given = name ?? (blob as Partial<File>).name;
  const mediaType = typeOfFile(bytes, blob.type, given ?? "");
  // With the type, so that nobody changes what an id stands for by storing the same bytes as something else.
  const hash = await sha256(new TextEncoder().encode(`${mediaType} ${await sha256(bytes)}`));
  const id = `media_${hash.slice(0, 32)}`;
  const facts: Facts = { mediaType, size: bytes.length };
  return {
    media: Object.freeze({ id, mediaType, name: nameOfMedia(given, mediaType), size: bytes.length }),
    chunk: { key: id, text: JSON.stringify(facts), parts: [], bytes },
  };
}

export function bytesOfBase64(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** Undefined if it is malformed. A `name` among its parameters names the file. */
export function fileOfDataUrl(url: string, subject: string): File | undefined {
  const comma = url.indexOf(",");
  if (comma < 0) return undefined;
  const [type = "", ...parameters] = url.slice("data:".length, comma).split(";");
  const data = url.slice(comma + 1);
  const isBase64 = parameters.at(-1)?.toLowerCase() === "base64";
  checkMediaSize(Math.floor(isBase64 ? (data.length * 3) / 4 - 2 : data.length / 3), subject);
  try {
    const name = parameters.find((each) => /^(file)?name=/i.test(each))?.replace(/^\w+=/, "") ?? "";
    const text = decodeURIComponent(data);
    return new File([isBase64 ? bytesOfBase64(text) : text], decodeURIComponent(name), { type });
  } catch {
    return undefined;
  }
}
