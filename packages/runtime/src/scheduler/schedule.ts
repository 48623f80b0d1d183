import type { ErrorInfo } from "@graph/spec/errors";
import type { Json, JsonObject } from "@graph/spec/json";
import type { CompiledGraph, CompiledNode, Edge, Limits } from "@graph/spec/plan";
import type { Change } from "../events.ts";
import type { State } from "./state.ts";

/** What a visit hands to the next node. */
export interface Message {
  /** Undefined on a `start` edge. */
  from: CompiledNode | undefined;
  /** The visit that sent it. */
  task: number;
  value: Json;
  /** The choice whose edge it came by, if the schedule keeps track of that. */
  choice?: string;
}

/**
 * Queues the messages of one call of a graph, and decides which node starts with which of them. A node has one visit at
 * a time. A replay must come to the same decisions, so a schedule does no I/O and reads no clock.
 */
export interface Schedule {
  send(edge: Edge, message: Message): void;
  /** Starts what may start, or finishes the call. It is called at first, and then after each node's visit has `ended`. */
  advance(ended?: CompiledNode): void;
  /** Takes a node whose visit has ended to be busy again, until the next `advance` for it. False if it is busy already. */
  reopen?(node: CompiledNode): boolean;
  /** The edges of a choice that a built-in handler takes and the node does not list. Undefined refuses it. */
  edgesOf?(node: CompiledNode, choice: string): Edge[] | undefined;
  /** Keeps a result back. Its writes are made, and its visit ends, when the schedule calls `apply`. An error fails the visit. */
  holdResult?(node: CompiledNode, changes: readonly Change[], apply: () => void): ErrorInfo | undefined;
  /** True if it keeps back a failure that would end the run. It must `halt` later, and `retry` on a resume. */
  holdFailure?(node: CompiledNode, error: ErrorInfo, retry: () => void): boolean;
  /** The writes of a map, from those of its items. Default: all of them, in item order. */
  mergeItems?(node: CompiledNode, items: readonly (readonly Change[] | undefined)[]): Change[] | ErrorInfo;
  /** It enforces `max_steps` itself, so no visit is refused for that. */
  readonly checksSteps?: boolean;
  /** If it numbers rounds, the current one. Each `start` event has it. */
  readonly round?: number;
}

/** One call of a graph, as its schedule sees it. */
export interface ScheduledCall {
  readonly graph: CompiledGraph;
  /** What comes before a node's id in its path. */
  readonly prefix: string;
  readonly input: JsonObject;
  readonly state: Pick<State, "write" | "hideUntilWritten">;
  /** How many of its nodes are being visited. */
  readonly unfinished: number;
  /** `steps` counts the run's visits so far. */
  readonly run: { readonly steps: number; readonly limits: Limits };
  historyOf(node: CompiledNode): { readonly finished: number };
  /** Begins a visit. With `hold`, it waits after any pause until the schedule calls `proceed`. */
  start(node: CompiledNode, messages: Message[], hold?: (proceed: () => void) => void): void;
  finish(error?: ErrorInfo): void;
  /** Fails the whole run. */
  halt(error: ErrorInfo, onResume: () => void): void;
}

/** A format's own schedule. */
export interface ScheduleModule {
  /** The module that exports it as `schedule`. An executor bundles that for its sandbox, so it may not need Node. */
  readonly url: string;
  /** `options` are the graph's `schedule.options`. What it throws fails the call. */
  create(call: ScheduledCall, options: JsonObject): Schedule;
}
