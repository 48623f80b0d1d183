import { existsSync } from "node:fs";
import type { Runtime } from "@graph/runtime";

/** Does `work` in the folder where a run began, so that its handlers find their files. */
export async function inFolderOf<T>(runtime: Runtime, id: string, work: () => Promise<T>): Promise<T> {
  const [start] = await runtime.events(id);
  const folder = start?.event === "run_start" ? start.cwd : undefined;
  // The runtime says what it means that the folder is gone.
  if (folder === undefined || !existsSync(folder)) return work();
  const own = process.cwd();
  process.chdir(folder);
  try {
    return await work();
  } finally {
    process.chdir(own);
  }
}
