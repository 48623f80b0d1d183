import {
  chmodSync,
  closeSync,
  lstatSync,
  mkdirSync,
  openSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { dirname, resolve } from "node:path";

// For stores and plugins that keep a run's data on disk, which other users of the machine must not read.

/** The folders that Graph names itself. Any other that exists is the user's, and may be shared on purpose. */
const OUR_FOLDER = /[/\\](\.graph([/\\](index|agents))?|\.graphloop|\.checkpoints)$/;
const OTHERS = 0o077;
const SQLITE_ENDINGS = ["", "-wal", "-shm", "-journal"];

/** Makes what is missing of a folder, for this user alone. One that exists is changed only if Graph named it. */
export function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // A link may lead to any folder, so it is not followed.
  for (let at = resolve(folder); OUR_FOLDER.test(at); at = dirname(at))
    restrict(at, lstatSync, (stats) => stats.isDirectory());
}

/** Makes an empty file if there is none. A later change of mode would not shut out a reader who has it open. */
export function createPrivateFile(path: string): void {
  try {
    closeSync(openSync(path, "wx", 0o600));
  } catch {
    // It exists, or whoever opens it next meets the same fault and explains it.
  }
}

/** Takes other users' rights away from a file. A device, a pipe or another user's file stays as it is. */
export function makePrivate(path: string): void {
  restrict(path, statSync, (stats) => stats.isFile());
}

/** Call it once the database is known to be ours. SQLite gives later logs the mode of the main file. */
export function makeDatabasePrivate(path: string): void {
  const real = realpathSync(path);
  for (const ending of SQLITE_ENDINGS) restrict(real + ending, lstatSync, (stats) => stats.isFile());
}

/** It goes by the path, since closing a descriptor would drop the process's SQLite locks on that file. */
function restrict(path: string, stat: (path: string) => Stats, fits: (stats: Stats) => boolean): void {
  try {
    const stats = stat(path);
    if (fits(stats) && stats.uid === process.geteuid?.() && stats.mode & OTHERS)
      chmodSync(path, stats.mode & 0o7777 & ~OTHERS);
  } catch {
    // It is absent, or on a disk that is read-only or has no modes. None of these is a reason not to open it.
  }
}
