import { create as disposition } from "content-disposition";
import { HttpError } from "../http/errors.ts";

/** What a browser only shows or plays. The type is the uploader's word, so any other is sent as bare bytes, to be saved. */
const PASSIVE = /^(image\/(png|jpeg|gif|webp|avif|bmp)|(audio|video)\/[\w.-]+)$/;
/** These are to be saved too, but may keep their type. */
const HARMLESS = /^(application\/(pdf|json|zip)|text\/(plain|csv|markdown|vtt))$/;

/** Even a browser that took it for a page would run no script in it. */
const POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; img-src 'self'; media-src 'self'; frame-ancestors 'none'";
const PIECE_BYTES = 256 * 1024;

/** `blob.stream()` would copy all of it at once, and keep that for as long as a slow client reads. */
function piecesOf(blob: Blob): ReadableStream<Uint8Array> {
  let at = 0;
  return new ReadableStream({
    async pull(stream) {
      const piece = blob.slice(at, at + PIECE_BYTES);
      at += piece.size;
      if (piece.size > 0) stream.enqueue(new Uint8Array(await piece.arrayBuffer()));
      if (at >= blob.size) stream.close();
    },
  });
}

/** Undefined for the whole. A server may pass over a `Range` that is malformed, or that has several parts. */
function rangeIn(
  { headers }: Request,
  size: number,
  tag: string,
): { start: number; end: number } | undefined {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/i.exec(headers.get("range") ?? "") ?? [];
  const isMalformed = first && last ? Number(last) < Number(first) : !first && !last;
  if (isMalformed || (headers.get("if-range") ?? tag) !== tag) return undefined;
  // Without a first byte, it asks for that many from the end.
  const start = first ? Number(first) : Math.max(size - Number(last), 0);
  if (start < size) return { start, end: Math.min(first && last ? Number(last) : size, size - 1) };
  throw new HttpError(
    "invalid-range",
    `The file has ${size} bytes, and the range is not within them.`,
    {},
    { "Content-Range": `bytes */${size}` },
  );
}

/** The bytes of the media `id`, or the part that the request asks for. */
export function downloadOf(request: Request, id: string, file: Blob, name: string): Response {
  const { type, size } = file;
  const isPassive = PASSIVE.test(type);
  const tag = `"${id}"`;
  const range = rangeIn(request, size, tag);
  const sent = range ? file.slice(range.start, range.end + 1) : file;
  // Old clients read the plain name as they please, so it has only what all read alike.
  const fallback = name.replace(/[^ -~]|["%\\]/gu, "_");
  return new Response(request.method === "HEAD" ? null : piecesOf(sent), {
    status: range ? 206 : 200,
    headers: {
      "Content-Type": isPassive || HARMLESS.test(type) ? type : "application/octet-stream",
      "Content-Length": String(sent.size),
      "Content-Disposition": disposition(name, { type: isPassive ? "inline" : "attachment", fallback }),
      // A sandbox would keep a browser's own player from loading the file.
      "Content-Security-Policy": isPassive ? POLICY : `${POLICY}; sandbox`,
      "Cross-Origin-Resource-Policy": "same-origin",
      "Accept-Ranges": "bytes",
      ETag: tag,
      ...(range && { "Content-Range": `bytes ${range.start}-${range.end}/${size}` }),
    },
  });
}
