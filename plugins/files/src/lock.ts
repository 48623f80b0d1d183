import { createHash } from "node:crypto";
import { basename, dirname, join } from "node:path";
import { GraphError, takeLock } from "@graph/runtime";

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
    return work().finally(release);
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
  const release = await takeLock(sideFile(path, "lock")).catch((error) => {
    if (Object(error).code !== "EACCES") throw error;
    throw new GraphError("unwritable-file", `"${name}" is in a folder that this user may not write to.`);
  });
  if (release) return release;
  throw new GraphError("file-busy", `Other processes have been writing "${name}" for a minute. Try again.`);
}
