// The entry `/driver`. An executor splits a run in two: the driver schedules it in one place, and workers elsewhere do
// its jobs and store its events, with `runtime.engine`. Nothing here needs Node, so it can run in a workflow's sandbox.
// These are the engine's own parts, which any minor release may change.

export { maxRunsOf, takeSlot } from "./budgets/slots.ts";
export { cancelKeyOf, Driver } from "./driver/driver.ts";
export { Emitter } from "./driver/emitter.ts";
export { timedAround } from "./driver/queue-watch.ts";
export { hasSignalFor } from "./driver/signal-queue.ts";
export type { LiveEvent, VisitRecord } from "./events.ts";
export type { ThreadEntry } from "./extensions/writes.ts";
export { Commands } from "./jobs/commands.ts";
export { type Admitter, type Charge, Job, type Opening, type Supervisor } from "./jobs/job.ts";
export { Services } from "./jobs/services.ts";
export { movedMemory } from "./memory/recall.ts";
export { behaviourOf } from "./nodes/index.ts";
export { workOf } from "./nodes/work.ts";
export type { Clock } from "./platform/clock.ts";
export { buildProgram, programOf } from "./program.ts";
export { openWaits } from "./result.ts";
export { runBusy } from "./runs/answers.ts";
export type { ResumeChanges } from "./runs/changes.ts";
export { replayDetached } from "./runs/detached.ts";
export { giveUp } from "./runs/ending.ts";
export type { Engine } from "./runs/engine.ts";
export { resumeKeyOf } from "./runs/executor.ts";
export { release } from "./runs/holding.ts";
export { checkVariables } from "./runs/preconditions.ts";
export { findRun, openRun, planOf, readRun, type StoredRunData } from "./runs/reading.ts";
export { MOST_TAKEOVERS, TOO_MANY_TAKEOVERS } from "./runs/takeover.ts";
export { turnsMissed } from "./runs/turns.ts";
export { frozen, isFact, readEvent, replay, startOf } from "./scheduler/replay.ts";
export type { Run, Visit } from "./scheduler/run.ts";
export type { ScheduleModule } from "./scheduler/schedule.ts";
export type { Reducer } from "./scheduler/state.ts";
export { nextWaitId } from "./scheduler/waits.ts";
export type { Environment } from "./secrets/environment.ts";
export { withSafeMessage } from "./secrets/events.ts";
export { readThread, restoreEvents } from "./stores/reading.ts";
export { keepText, readText } from "./stores/restore.ts";
export { RunStore } from "./stores/run-store.ts";
