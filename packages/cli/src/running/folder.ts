import { existsSync } from "node:fs";
import type { Runtime } from "@graph/runtime";
import { loadDotEnv } from "../inputs/dotenv.ts";

async function enter(folder: string): Promise<void> {
  process.chdir(folder);
  await loadDotEnv();
}

/** Does `work` in the folder where a run began and with its `.env`, so that the run has the files and variables that it had. */
export async function inFolderOf<T>(runtime: Runtime, id: string, work: () => Promise<T>): Promise<T> {
  const [start] = await runtime.events(id);
  const folder = start?.event === "run_start" ? start.cwd : undefined;
  const own = process.cwd();
  // The runtime says what it means that the folder is gone.
  if (folder === undefined || folder === own || !existsSync(folder)) return work();
  try {
    await enter(folder);
    return await work();
  } finally {
    await enter(own);
  }
}
