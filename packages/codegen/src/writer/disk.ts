import { lstatSync, readFileSync, statSync } from "node:fs";
import { GraphError, messageOf } from "@graph/spec/errors";
import { decodeText, plainText } from "@graph/spec/internal/text";
import { dirname, join } from "pathe";

// A compile looks at thousands of small files in turn, which is several times faster without waiting for a thread.

// It also reads what was compiled, which is larger than its graph.
const MAX_FILE_MB = 64;

const isAbsence = (error: unknown): boolean =>
  ["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "");

/** A file's text, or undefined if there is no such file: the `read` of a compile from disk. */
export async function readText(path: string): Promise<string | undefined> {
  const bytes = readBytes(path);
  return bytes && decodeText(bytes, `"${path}"`);
}

function readBytes(path: string): Buffer | undefined {
  try {
    const entry = statSync(path, { throwIfNoEntry: false });
    if (!entry) return undefined;
    if (!entry.isFile()) throw new Error(`it is ${entry.isDirectory() ? "a folder" : "not a regular file"}`);
    if (entry.size > MAX_FILE_MB * 2 ** 20) throw new Error(`it is larger than ${MAX_FILE_MB} MB`);
    return readFileSync(path);
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw new GraphError("unreadable-file", `Cannot read "${path}": ${messageOf(error)}.`);
  }
}

type Kind = "absent" | "file" | "folder" | "link" | "other";

export function kindOf(path: string): Kind {
  try {
    const found = lstatSync(path, { throwIfNoEntry: false });
    if (!found) return "absent";
    if (found.isSymbolicLink()) return "link";
    return found.isFile() ? "file" : found.isDirectory() ? "folder" : "other";
  } catch (error) {
    if (isAbsence(error)) return "absent";
    throw new GraphError("unreadable-file", `Cannot read "${path}": ${messageOf(error)}.`);
  }
}

/** Looks at an output folder, once for each path. The folder itself may be a link, since the user named it. */
export class OutputFolder {
  readonly root: string;
  readonly #kinds = new Map<string, Kind>();

  constructor(root: string) {
    this.root = root;
  }

  kind(path: string): Kind {
    const kind = this.#kinds.get(path) ?? kindOf(join(this.root, path));
    this.#kinds.set(path, kind);
    return kind;
  }

  /** Why a file cannot be written or removed there. A link could lead anywhere, so none is followed. */
  obstacle(path: string, wanted: Kind = "file"): string | undefined {
    if (path === ".") return undefined;
    const above = this.obstacle(dirname(path), "folder");
    if (above) return above;
    const kind = this.kind(path);
    if (kind === "absent" || kind === wanted) return undefined;
    return `"${join(this.root, path)}" is ${kind === "link" ? "a symbolic link" : `not a ${wanted}`}`;
  }

  /** Git may check a file out with CRLF, and an editor may add a BOM. Neither is a change. */
  text(path: string): string | undefined {
    if (this.kind(path) === "absent") return undefined;
    const bytes = readBytes(join(this.root, path));
    return bytes && plainText(bytes.toString());
  }
}
