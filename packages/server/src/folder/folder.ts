import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { isTokenFile, realPath } from "@graph/runtime/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import { decodeText } from "@graph/spec/internal/text";
import writeAtomically from "write-file-atomic";

const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** A server that is started in a home folder must still answer. */
const MOST_FOLDERS = 2000;

/** The system's errors that are about the name itself. */
const NAME_ERRORS = new Map([
  ["EEXIST", "a file has the name of one of its folders"],
  ["ENOTDIR", "a file has the name of one of its folders"],
  ["EISDIR", "a folder has that name"],
  ["ENAMETOOLONG", "the name is too long"],
]);

/** These hold secrets, runs and programs. */
const isPrivate = (segment: string): boolean =>
  segment.startsWith(".") || segment.toLowerCase() === "node_modules";

export const revisionOf = (text: string): string =>
  createHash("sha256").update(text).digest("hex").slice(0, 32);

/** The served folder. Paths are relative to it, with `/`. */
export class Folder {
  readonly root: string;

  constructor(dir: string) {
    this.root = realPath(resolve(dir));
    if (!statSync(this.root, { throwIfNoEntry: false })?.isDirectory())
      throw new GraphError("missing-file", `There is no folder "${dir}". Make it, or name another.`);
  }

  absolute(...path: string[]): string {
    return resolve(this.root, ...path);
  }

  relative(file: string): string {
    return relative(this.root, this.absolute(file)).replaceAll(sep, "/");
  }

  /** Whether a path, and whatever it links to, is in the folder and not private. */
  contains(path: string): boolean {
    const file = this.absolute(path);
    return [file, realPath(file)].every((each) => {
      const inside = this.relative(each);
      return !isAbsolute(inside) && !inside.split("/").some(isPrivate);
    });
  }

  /** Whether a request may name a file in this way. */
  accepts(path: string): boolean {
    return path !== "" && !/[\\:\p{Cc}]/u.test(path) && this.relative(path) === path && this.contains(path);
  }

  check(path: string): string {
    if (this.accepts(path)) return path;
    throw new GraphError(
      "invalid-path",
      `"${path}" is not a path in the served folder. Write it as "sub/name.graph.yaml", with no hidden name and no link that leads out.`,
    );
  }

  /** Changes whenever the file does. */
  stamp(path: string): string {
    try {
      const stats = statSync(this.absolute(path), { throwIfNoEntry: false });
      return stats?.isFile() ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "";
    } catch {
      return "";
    }
  }

  modifiedAt(path: string): number {
    return Math.round(statSync(this.absolute(path), { throwIfNoEntry: false })?.mtimeMs ?? 0);
  }

  /** The exact text, with its byte order mark. */
  read(path: string): string | undefined {
    const bytes = this.bytes(path);
    return bytes && decodeText(bytes, `"${path}"`, { keepMark: true });
  }

  bytes(path: string): Buffer | undefined {
    if (this.stamp(path) === "") return undefined;
    try {
      const file = this.absolute(path);
      if (isTokenFile(file)) throw new Error("it holds a server's token");
      if (statSync(file).size > MAX_FILE_BYTES) throw new Error("it is larger than 16 MB");
      return readFileSync(file);
    } catch (error) {
      throw new GraphError("unreadable-file", `Cannot read "${path}": ${messageOf(error)}.`);
    }
  }

  /** Null if there is no file. One that cannot be read has a revision too, so that it can be deleted. */
  revision(path: string): string | null {
    try {
      const text = this.read(path);
      return text === undefined ? null : revisionOf(text);
    } catch {
      return revisionOf(this.stamp(path));
    }
  }

  /** Undefined removes it. Nothing else in this process can come between a caller's last look and the write. */
  write(path: string, text: string | undefined): void {
    const file = this.absolute(path);
    try {
      mkdirSync(dirname(file), { recursive: true });
      if (text === undefined) rmSync(file, { force: true });
      else writeAtomically.sync(file, text);
    } catch (error) {
      const reason = NAME_ERRORS.get(Object(error).code);
      if (reason)
        throw new GraphError("invalid-path", `Cannot save "${path}": ${reason}. Choose another name.`);
      throw new GraphError("unwritable-file", `Cannot change "${path}": ${messageOf(error)}`);
    }
  }

  /** Every file, sorted. Links to folders are not followed. */
  async files(): Promise<string[]> {
    const found: string[] = [];
    const folders = [""];
    for (const prefix of folders) {
      for (const entry of await readdir(this.absolute(prefix), { withFileTypes: true }).catch(() => [])) {
        if (isPrivate(entry.name)) continue;
        if (!entry.isDirectory()) found.push(prefix + entry.name);
        else if (folders.length < MOST_FOLDERS) folders.push(`${prefix}${entry.name}/`);
      }
    }
    return found.sort();
  }
}
