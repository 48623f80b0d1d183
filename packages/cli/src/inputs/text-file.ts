import { createReadStream } from "node:fs";
import { mkdir, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { GraphError, messageOf } from "@graph/spec/errors";
import { decodeText, plainText } from "@graph/spec/internal/text";

const MAX_TEXT_MB = 16;
const REASONS: Record<string, string> = {
  ENOENT: "there is no such file or folder",
  EISDIR: "it is a folder",
  EACCES: "permission is denied",
};

export function fileError(verb: "read" | "write", path: string, error: unknown): GraphError {
  const { code = "" } = error as NodeJS.ErrnoException;
  const whenReading = code === "ENOENT" ? "missing-file" : "unreadable-file";
  const message = `Cannot ${verb} "${path}": ${REASONS[code] ?? messageOf(error)}.`;
  return new GraphError(verb === "read" ? whenReading : "unwritable-file", message);
}

/** Makes its folder too. */
export async function saveFile(file: string, text: string, flag: "w" | "wx" = "w"): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text, { flag });
  } catch (error) {
    throw fileError("write", file, error);
  }
}

/** By the piece, since a pipe or a device does not say how much it holds. */
export async function readAtMost(
  stream: AsyncIterable<Buffer>,
  megabytes: number,
  name: string,
): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of stream) {
    size += piece.length;
    if (size > megabytes * 2 ** 20)
      throw new GraphError("too-large", `${name} is larger than ${megabytes} MB.`);
    pieces.push(piece);
  }
  return Buffer.concat(pieces);
}

/** A file that the user names, which may be a pipe. */
export function readBytes(path: string, megabytes: number): Promise<Buffer> {
  return readAtMost(createReadStream(path), megabytes, `"${path}"`).catch((error) =>
    Promise.reject(GraphError.is(error) ? error : fileError("read", path, error)),
  );
}

export async function readTextFile(path: string, megabytes: number = MAX_TEXT_MB): Promise<string> {
  return decodeText(await readBytes(path, megabytes), `"${path}"`);
}

/** The same text whichever line ends its editor wrote. */
export async function readLines(path: string): Promise<string> {
  return plainText(await readTextFile(path));
}

/** A file that a graph names. Undefined if there is none. */
export async function readNamedFile(path: string): Promise<string | undefined> {
  const entry = await stat(path).catch(() => undefined);
  if (entry?.isFIFO()) throw fileError("read", path, new Error("it is not a regular file"));
  return entry && readTextFile(path);
}

export async function readStdin(): Promise<string> {
  return decodeText(await readAtMost(process.stdin, MAX_TEXT_MB, "The input"), "The input");
}
