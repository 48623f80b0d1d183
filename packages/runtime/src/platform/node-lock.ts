import { lstat, mkdir, rm, rmdir, utimes } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

// A lock is a folder that its holder renews. proper-lockfile works in the same way, but loading it adds signal
// handlers that kill a program which shuts down with `process.once`, or which meets a limit on the size of files.

/** After this long without renewal, the holder counts as dead. */
const STALE_MS = 10_000;
const PATIENCE_MS = 60_000;
const POLL_MS = 20;

/** Takes the lock at this path from all processes, and gives what releases it. Undefined after a minute's wait. */
export async function takeLock(lock: string): Promise<(() => Promise<void>) | undefined> {
  for (const until = Date.now() + PATIENCE_MS; !(await tryToTake(lock)); await sleep(Math.random() * POLL_MS))
    if (Date.now() > until) return undefined;
  const renewal = setInterval(() => utimes(lock, new Date(), new Date()).catch(() => {}), STALE_MS / 5);
  return () => {
    clearInterval(renewal);
    // A lock that cannot be removed goes stale, and the work is done all the same.
    return rm(lock, { recursive: true, force: true }).catch(() => {});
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
