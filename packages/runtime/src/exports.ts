// What both entries have in common. They differ only in the platform that `load`, `run` and `createRuntime` use.
export type { Diagnostic } from "@graph/spec";
export { checkOptions, type ErrorInfo, GraphError } from "@graph/spec/errors";
export type { Json, JsonObject, JsonSchema } from "@graph/spec/json";
export type { MockScript, Plan } from "@graph/spec/plan";
export type { GraphCode } from "./code.ts";
export type { HeardRun, JournalEvent, Listener, RunEvent, RunStatus, ToolProgress, Wait } from "./events.ts";
export type { Executor } from "./extensions/executor.ts";
export type * from "./extensions/format.ts";
export type { Context, Handler, ModelQuestion, ToolContext } from "./extensions/handler.ts";
export * from "./extensions/provider.ts";
export * from "./extensions/store.ts";
export type {
  OpenTools,
  Tool,
  ToolCallContext,
  ToolPlugin,
  ToolPluginContext,
  ToolSource,
} from "./extensions/tool.ts";
export { type MemoryVersion, type MemoryWrite, remembered, type ThreadEntry } from "./extensions/writes.ts";
export type { Host, HostedRun } from "./host/host.ts";
export type { HostOptions } from "./host/options.ts";
export type { Graph, GraphSource, LoadOptions } from "./load.ts";
export { assertOk, costliest, type RunResult } from "./result.ts";
export type { RunSummary } from "./runs/namespaces.ts";
export type { ForkOptions, ResumeOptions, RunOptions, RuntimeOptions } from "./runs/options.ts";
export type { StreamEvent } from "./runs/stream.ts";
export type { OpenWait } from "./runs/waits.ts";
export type { PruneOptions, Runtime } from "./runtime.ts";
export type { Schedule, ScheduledCall, ScheduleModule } from "./scheduler/schedule.ts";
export type { Spending, Usage } from "./scheduler/usage.ts";
export { storeErrors } from "./stores/errors.ts";
export { memoryStore } from "./stores/memory.ts";
export { summarizeJournal } from "./stores/summary.ts";
export { checkConfig } from "./tools/config.ts";
export type { ResultsAfter, RunId, RunTypes, TypedContext } from "./typed.ts";
