// What else the authors of providers, tools, stores, formats and executors need. `/bare` leaves these out.
export { checkOptions } from "@graph/spec/errors";
export type { HeardRun, Listener, ToolProgress } from "./events.ts";
export type { Executor } from "./extensions/executor.ts";
export type * from "./extensions/format.ts";
export type * from "./extensions/provider.ts";
export type * from "./extensions/store.ts";
export type { OpenTools, ToolPluginContext, ToolSource } from "./extensions/tool.ts";
export type { MemoryVersion, MemoryWrite, ThreadEntry } from "./extensions/writes.ts";
export type { Schedule, ScheduledCall, ScheduleModule } from "./scheduler/schedule.ts";
export { summarizeJournal } from "./stores/summary.ts";
