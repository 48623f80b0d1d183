import { constants, open } from "node:fs/promises";
import { getBOMEncoding, isomorphicDecode, TextDecoder } from "@exodus/bytes/encoding-lite.js";
import { GraphError } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";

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

/** The text of a PDF or a text file, with `\n` for every line ending. Throws `not-text` for anything else. */
export async function textOf(bytes: Uint8Array, name: string): Promise<string> {
  const isPdf = isomorphicDecode(bytes.subarray(0, 5)) === "%PDF-";
  const text = isPdf ? await pdfText(bytes, name) : plainText(bytes, name);
  return text.replace(/\r\n?/g, "\n");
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

async function pdfText(bytes: Uint8Array, name: string): Promise<string> {
  const { extractText, getDocumentProxy } = await import("unpdf");
  let pages: string[];
  try {
    // PDF.js takes the buffer over, so it gets a copy. It would also write its warnings to stdout.
    const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 });
    pages = (await extractText(pdf).finally(() => pdf.loadingTask.destroy())).text;
  } catch (error) {
    throw new GraphError("unreadable-file", `The PDF "${name}" cannot be read: ${messageOf(error)}`);
  }
  if (pages.some((page) => page.trim() !== "")) return pages.join("\n\n");
  throw new GraphError(
    "unreadable-file",
    `The PDF "${name}" holds no text. If it is a scan, run OCR on it first.`,
  );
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
