// What all entries have in common. They differ only in the platform that `load`, `run` and `createRuntime` use.
export type { Diagnostic } from "@graph/spec";
export { type ErrorInfo, GraphError } from "@graph/spec/errors";
export type { Json, JsonObject, JsonSchema } from "@graph/spec/json";
export type { Media, MockScript, Plan } from "@graph/spec/plan";
export { visibilityOf } from "@graph/spec/plan";
export type { NamespaceBudget } from "./budgets/types.ts";
export type { GraphCode } from "./code.ts";
export type { DefinedGraph } from "./define/defined.ts";
export type { EraseResult } from "./erasure/types.ts";
export type { JournalEvent, Receiver, RunEvent, RunStatus, Wait } from "./events.ts";
export type { Context, Handler, ModelQuestion, ToolContext } from "./extensions/handler.ts";
export {
  type Message,
  type ModelChunk,
  type ModelRequest,
  type Provider,
  ProviderError,
  type ProviderPlugin,
  type TokenUsage,
  type ToolCall,
} from "./extensions/provider.ts";
export type { Store } from "./extensions/store.ts";
export type {
  AiSdkTool,
  Tool,
  ToolCallContext,
  ToolPlugin,
} from "./extensions/tool.ts";
export { remembered } from "./extensions/writes.ts";
export type { Host, HostedRun } from "./host/host.ts";
export type { HostOptions } from "./host/options.ts";
export type { Graph, GraphSource, LoadOptions } from "./load.ts";
export type { GivenMedia } from "./media/types.ts";
export { assertOk, costliest, type RunResult } from "./result.ts";
export type { RunSummary } from "./runs/namespaces.ts";
export type { ForkOptions, ResumeOptions, RunOptions, RuntimeOptions } from "./runs/options.ts";
export type { PruneOptions } from "./runs/prune.ts";
export type { StreamEvent } from "./runs/stream.ts";
export type { OpenWait } from "./runs/waits.ts";
export type { Runtime } from "./runtime.ts";
export type { Spending, Usage } from "./scheduler/usage.ts";
export { storeErrors } from "./stores/errors.ts";
export { memoryStore } from "./stores/memory.ts";
export type { Thread, ThreadMessage, ThreadSummary } from "./threads/types.ts";
export { checkConfig } from "./tools/config.ts";
export type { ResultsAfter, RunId, RunTypes, TypedContext } from "./typed.ts";
export type { UsageReport } from "./usage/types.ts";
