import { constants, open } from "node:fs/promises";
import { getBOMEncoding, isomorphicDecode, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { GraphError } from "@graph/runtime";
import { withLineFeeds } from "./line-endings.ts";

export const MAX_FILE_BYTES: number = 32 * 2 ** 20;

/** The bytes of a regular file. `name` is what a message calls it. */
export async function readBytes(path: string, name: string): Promise<Uint8Array> {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer for ever.
  const file = await open(path, constants.O_RDONLY | (constants.O_NONBLOCK ?? 0));
  try {
    const stats = await file.stat();
    if (!stats.isFile())
      throw new GraphError(
        "not-a-file",
        `"${name}" is ${stats.isDirectory() ? "a folder" : "not a regular file"}.`,
      );
    if (stats.size > MAX_FILE_BYTES)
      throw new GraphError("too-large", `"${name}" is larger than 32 MB, the most that is read. Split it.`);
    return await file.readFile();
  } finally {
    await file.close();
  }
}

export interface Contents {
  /** With `\n` for every line ending. */
  text: string;
  /** Which parts of a PDF are missing from `text`, and why. `text` has a note in brackets in the place of each. */
  unread?: string;
}

const PDF_NAME = /\.pdf$/i;

/** Viewers take a PDF with other bytes before its header. A text may only mention one, so there the name decides. */
export function isPdf(bytes: Uint8Array, name: string): boolean {
  const header = PDF_NAME.test(name) ? /%PDF-/ : /^(\xef\xbb\xbf)?\s*%PDF-/;
  return header.test(isomorphicDecode(bytes.subarray(0, 1024)));
}

/** What a PDF or a text file holds. Throws `not-text` for anything else. */
export async function contentsOf(bytes: Uint8Array, name: string): Promise<Contents> {
  if (bytes.length === 0 && PDF_NAME.test(name))
    throw new GraphError("unreadable-file", `The PDF "${name}" is empty. Get another copy.`);
  const contents = isPdf(bytes, name)
    ? await (await import("./pdf/read.ts")).readPdf(bytes, name)
    : { text: plainText(bytes, name) };
  return { ...contents, text: withLineFeeds(contents.text) };
}

export async function textOf(bytes: Uint8Array, name: string): Promise<string> {
  return (await contentsOf(bytes, name)).text;
}

/** UTF-8, or the UTF-16 that a byte order mark announces. */
function plainText(bytes: Uint8Array, name: string): string {
  try {
    const announced = getBOMEncoding(bytes);
    const text = new TextDecoder(announced ?? "utf-8", { fatal: true }).decode(bytes);
    if (announced === "utf-8" || !text.includes("\0")) return text;
  } catch {
    // Refused below, like a binary file that happens to decode.
  }
  throw new GraphError("not-text", `"${name}" is not UTF-8 text or a PDF. If it is text, save it as UTF-8.`);
}

const REASONS: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "has a file where its path needs a folder",
  EEXIST: "has a file where its path needs a folder",
  EISDIR: "is a folder",
  EACCES: "may not be used by this user",
  EPERM: "may not be used by this user",
  ELOOP: "is a link that leads in a circle",
  ENAMETOOLONG: "is too long a name",
  ENOSPC: "cannot be written, as the disk is full",
  EDQUOT: "cannot be written, as this user has no room left on the disk",
  EFBIG: "would be larger than this system allows",
  EROFS: "is on a read-only disk",
};

/** Rewords a file system error, whose own message would give the absolute path away. */
export function fileError(error: unknown, name: string): unknown {
  const { code, syscall } = error as NodeJS.ErrnoException;
  if (GraphError.is(error) || !code || !syscall) return error;
  const kind = code === "ENOENT" ? "missing-file" : "unreadable-file";
  return new GraphError(kind, `"${name}" ${REASONS[code] ?? `cannot be used (${code})`}.`);
}

/** The text of the PDF or text file at `path`. `name` is what a message calls it. */
export async function readText(path: string, name: string = path): Promise<string> {
  try {
    return await textOf(await readBytes(path, name), name);
  } catch (error) {
    throw fileError(error, name);
  }
}
