import type { Work } from "../jobs/job.ts";

/** For work whose code few programs need. The items of a map begin it only when their slot is near. */
export function onDemand(load: () => Promise<Work>): Work {
  let work: Promise<Work> | undefined;
  return (job) =>
    job.inTurn(() =>
      job.busy(async () => {
        work ??= load();
        return (await work)(job);
      }),
    );
}
