import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { GraphError, messageOf } from "@graph/spec/plan";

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

export async function readTextFile(path: string): Promise<string> {
  const bytes = await readFile(path).catch((error) => Promise.reject(fileError("read", path, error)));
  return decode(bytes, `"${path}"`);
}

export async function readStdin(): Promise<string> {
  return decode(await buffer(process.stdin), "The input");
}
