import { createHash } from "node:crypto";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { lstat, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { makePrivateFolder } from "@graph/runtime";

/** What a caller has read and written: sizes, places and hashes, and no text. A `Map` will do. */
export interface Notes {
  get(name: string): string | undefined;
  set(name: string, value: string): unknown;
}

/** The number is the version of the format. */
const FOLDER = ".graph/files-1";
/** Its age says when old notes were last removed. */
const MARKER = ".gitignore";
const DAY_MS = 86_400_000;
const KEPT_MS = 30 * DAY_MS;
const NOTE = /^[\da-f]{32}$/;

export const hashOf = (data: string | Uint8Array): string =>
  createHash("sha256").update(data).digest("hex").slice(0, 32);

/** The notes of one run, in its working folder, where they outlast a pause or a crash. */
export function notesOf(run: string, cwd: string): Notes {
  const folder = resolve(cwd, FOLDER);
  const fileOf = (name: string): string => join(folder, hashOf(`${run}\0${name}`));
  return {
    get(name) {
      const file = fileOf(name);
      return unsaved.get(file) ?? ((existsSync(file) && readFileSync(file, "utf8")) || undefined);
    },
    set(name, value) {
      const file = fileOf(name);
      unsaved.delete(file);
      try {
        prepare(folder);
        writeFileSync(file, value, { mode: 0o600 });
      } catch {
        unsaved.set(file, value);
        if (unsaved.size > MOST_UNSAVED) unsaved.delete(unsaved.keys().next().value as string);
      }
    },
  };
}

/** Where the working folder cannot be written, notes last as long as the process. Oldest first. */
const unsaved = new Map<string, string>();
const MOST_UNSAVED = 100_000;

function prepare(folder: string): void {
  if (existsSync(join(folder, MARKER))) return;
  makePrivateFolder(folder);
  writeFileSync(join(folder, MARKER), "*\n");
}

/** Does its work once a day. Wait for it, or a command that ends soon after would never get through the folder. */
export async function removeOldNotes(cwd: string): Promise<void> {
  const folder = resolve(cwd, FOLDER);
  try {
    if (Date.now() - statSync(join(folder, MARKER)).mtimeMs < DAY_MS) return;
    writeFileSync(join(folder, MARKER), "*\n");
    for (const name of await readdir(folder)) {
      const file = join(folder, name);
      if (NOTE.test(name) && Date.now() - (await lstat(file)).mtimeMs > KEPT_MS) await rm(file);
    }
  } catch {
    // There are no notes, or another process is removing the same ones. What is left goes the next time.
  }
}
