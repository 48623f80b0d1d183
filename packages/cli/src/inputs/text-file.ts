import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { GraphError, messageOf } from "@graph/spec/errors";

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

function decode(bytes: Uint8Array, name: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new GraphError("unreadable-file", `${name} is not UTF-8 text. Save it with the UTF-8 encoding.`);
  }
}

/** By the piece, since a pipe or a device does not say how much it holds. */
async function readAtMost(stream: AsyncIterable<Buffer>, megabytes: number, name: string): Promise<Buffer> {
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
  return decode(await readBytes(path, megabytes), `"${path}"`);
}

/** The same text whichever line ends its editor wrote. */
export async function readLines(path: string): Promise<string> {
  return (await readTextFile(path)).replace(/\r\n?/g, "\n");
}

/** A file that a graph names. Undefined if there is none. */
export async function readNamedFile(path: string): Promise<string | undefined> {
  const entry = await stat(path).catch(() => undefined);
  if (entry?.isFIFO()) throw fileError("read", path, new Error("it is not a regular file"));
  return entry && readTextFile(path);
}

export async function readStdin(): Promise<string> {
  return decode(await readAtMost(process.stdin, MAX_TEXT_MB, "The input"), "The input");
}
