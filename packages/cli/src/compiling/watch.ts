import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { readText } from "@graph/codegen/internal";
import type { Read } from "@graph/spec";

const POLL_MS = 200;

const stampOf = (path: string): Promise<string> =>
  stat(path).then(
    ({ ino, size, mtimeMs }) => `${ino} ${size} ${mtimeMs}`,
    () => "absent",
  );

/**
 * Does the work, and again whenever a file that it read or looked for has changed, until Ctrl-C. It polls, which
 * also sees an editor's save by rename, a folder that does not exist yet, and a change on a mounted volume.
 */
export async function watch(work: (read: Read) => Promise<void>): Promise<void> {
  let isStopped = false;
  process.once("SIGINT", () => {
    isStopped = true;
  });
  while (!isStopped) {
    const stamps = new Map<string, string>();
    await work(async (path) => {
      // Before the read, so that a change during the work is not missed.
      if (!stamps.has(path)) stamps.set(path, await stampOf(path));
      return readText(path);
    });
    const hasChanged = async (): Promise<boolean> =>
      (await Promise.all([...stamps].map(async ([path, stamp]) => (await stampOf(path)) !== stamp))).includes(
        true,
      );
    do await sleep(POLL_MS);
    while (!isStopped && !(await hasChanged()));
  }
}
