import { GraphError } from "./errors/graph-error.ts";

/** UTF-8, without its byte order mark unless `keepMark`. `subject` is what the error calls the bytes. */
export function decodeText(bytes: Uint8Array, subject: string, { keepMark = false } = {}): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: keepMark }).decode(bytes);
  } catch {
    throw new GraphError("unreadable-file", `${subject} is not UTF-8 text. Save it with the UTF-8 encoding.`);
  }
}

/** The same text whichever editor saved it: without a byte order mark, and with LF line ends. */
export const plainText = (text: string): string => text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
