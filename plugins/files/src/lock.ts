import { createHash } from "node:crypto";
import { lstat, mkdir, rm, rmdir, utimes } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GraphError } from "@graph/runtime";

// A lock is a folder that its holder renews. proper-lockfile works in the same way, but loading it adds signal
// handlers that kill a program which shuts down with `process.once`, or which meets a limit on the size of files.

/** After this long without renewal, the holder counts as dead. */
const STALE_MS = 10_000;
const PATIENCE_MS = 60_000;
const POLL_MS = 20;

/** The 1 is the version of the format. */
export const SIDE_FILE: RegExp = /^\.graph-1-[\da-f]{16}\.(lock|undo)$/i;

/** A hidden name beside a file, which is there only during a write. Some disks ignore case, so this does too. */
export function sideFile(path: string, ending: "lock" | "undo"): string {
  const hash = createHash("sha256").update(basename(path).normalize().toLowerCase()).digest("hex");
  return join(dirname(path), `.graph-1-${hash.slice(0, 16)}.${ending}`);
}

/** By file, the last in line, so that calls in this process keep their order and need not poll. */
const queues = new Map<string, Promise<unknown>>();

/** Does `work` while no other call, in any process, has the file. `name` is what a message calls it. */
export function withLock<T>(path: string, name: string, work: () => Promise<T>): Promise<T> {
  const done = (queues.get(path) ?? Promise.resolve()).then(async () => {
    const release = await acquire(path, name);
    // A lock that cannot be removed goes stale, and the work is done all the same.
    return work().finally(() => release().catch(() => {}));
  });
  const leave = (): void => {
    if (queues.get(path) === last) queues.delete(path);
  };
  const last = done.then(leave, leave);
  queues.set(path, last);
  return done;
}

/** Gives the function that releases the lock. */
async function acquire(path: string, name: string): Promise<() => Promise<void>> {
  const lock = sideFile(path, "lock");
  try {
    for (
      const until = Date.now() + PATIENCE_MS;
      !(await tryToTake(lock));
      await sleep(Math.random() * POLL_MS)
    )
      if (Date.now() > until)
        throw new GraphError(
          "file-busy",
          `Other processes have been writing "${name}" for a minute. Try again.`,
        );
  } catch (error) {
    if (Object(error).code !== "EACCES") throw error;
    throw new GraphError("unwritable-file", `"${name}" is in a folder that this user may not write to.`);
  }
  const renewal = setInterval(() => utimes(lock, new Date(), new Date()).catch(() => {}), STALE_MS / 5);
  return () => {
    clearInterval(renewal);
    return rm(lock, { recursive: true, force: true });
  };
}

const make = (folder: string): Promise<boolean> =>
  mkdir(folder).then(
    () => true,
    (error) => (error.code === "EEXIST" ? false : Promise.reject(error)),
  );

async function tryToTake(lock: string): Promise<boolean> {
  if (await make(lock)) return true;
  const renewedAt = (await lstat(lock).catch(() => undefined))?.mtimeMs ?? Date.now();
  if (Date.now() - renewedAt < STALE_MS) return false;
  // Of all who find it stale, one can make this folder, which also renews the lock.
  return make(join(lock, String(renewedAt))).catch(async () => {
    // It is gone, or is another user's.
    await rmdir(lock).catch(() => {});
    return false;
  });
}
