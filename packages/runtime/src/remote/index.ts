// For executors, which split a run in two: `driveRun` schedules it in one place, and workers elsewhere do its jobs and
// store its events, through `runtime.workerApi()`. Nothing here needs Node, so it can run in a workflow's sandbox.

export type { Attempt } from "./attempt.ts";
export { type DriverHooks, driveRun, type RemoteDriver } from "./driver.ts";
export type * from "./protocol.ts";
export type { Replica } from "./replica.ts";
export type { RunAccess } from "./run-access.ts";
export type { WorkerApi } from "./worker-api.ts";
export type { DriverChannel } from "./worker-job.ts";
