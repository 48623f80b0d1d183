import type { Job } from "../jobs/job.ts";
import { once } from "../once.ts";
import { readBudget } from "./record.ts";

const load = once(() => import("./share.ts"));

/** The code that reserves, if the job's namespace has a cap on its cost. Few have, so it is loaded on demand. */
export async function cappedBy(job: Job): Promise<typeof import("./share.ts") | undefined> {
  const { store, run, clock, mock, isDryRun } = job.services;
  if (!store || mock || isDryRun) return undefined;
  try {
    if ((await readBudget(store, run.setting.namespace, clock.now()))?.maxCost === undefined)
      return undefined;
  } catch (error) {
    throw job.abandon(error);
  }
  return load();
}
