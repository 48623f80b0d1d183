import type { ErrorInfo } from "@graph/spec/errors";
import type { Json, JsonObject, JsonSchema } from "@graph/spec/json";
import type { Limits, Media, MediaWork } from "@graph/spec/plan";
import type { Attachment, FinishReason, ReplyPart, TokenUsage } from "./extensions/provider.ts";
import type { MemoryVersion, MemoryWrite, ThreadEntry } from "./extensions/writes.ts";

/** The layout of the events below. Each journal states its own in `run_start`. */
export const JOURNAL_VERSION = 2;

export type RunStatus = "running" | "paused" | "ok" | "failed" | "cancelled";
export type EndStatus = Exclude<RunStatus, "running" | "paused">;

/** One write to a state field, before its reducer. */
export type Change = readonly [field: string, value: Json];

interface Stamped<Name extends string> {
  event: Name;
  /** Milliseconds since the epoch. */
  at: number;
}

interface OfVisit<Name extends string> extends Stamped<Name> {
  /** `node`, `parent/child`, or `map/2` for an item. */
  node: string;
  /** Numbers the run's visits from 1. Retries keep their number. */
  task: number;
}

interface OfCall<Name extends string> extends OfVisit<Name> {
  /** Names the call within its visit, the same way each time that the visit is run. */
  call: string;
}

/** Which of its node's mock answers this was, so that a resume goes on from the next. */
interface Scripted {
  scripted?: number;
}

/** In a dry run: the value rests on a placeholder. */
interface MadeUp {
  isMadeUp?: true;
}

export interface GivenFile {
  /** A `data:` URL in base64, or a web address for the model's vendor to fetch. Never a path. */
  url: string;
  mediaType?: string;
  filename?: string;
}

export interface RunStartEvent extends Stamped<"run_start"> {
  version: number;
  graph: string;
  input: JsonObject;
  files?: readonly GivenFile[];
  /** Only those that the caller set. */
  vars?: JsonObject;
  /** By the name of each memory, as it was at the start. */
  memory?: Record<string, JsonObject>;
  /** The memories that the store keeps a version of for this run, in place of a copy in its journal. */
  memoryVersions?: Record<string, MemoryVersion>;
  /** Where the store keeps each memory, unless that is under its name. */
  memoryPlaces?: Record<string, string>;
  /** Memory that moves to a graph's new place, along with the run's first step. */
  adopted?: readonly MemoryWrite[];
  /** The caller's, which can only lower the plan's. */
  limits?: Partial<Limits>;
  /** The names of the variables that were given to it, and that it cannot go on without. */
  env?: readonly string[];
  /** The names of variables that hold credentials, besides those that its plan names. */
  credentials?: readonly string[];
  /** The folder that the plan's paths are relative to, and the file that it was loaded from. */
  dir?: string;
  file?: string;
  isDraft?: true;
  /** Its input is from somebody who may not read this machine's files. */
  isUntrusted?: true;
  /** The caller's working folder. Version 1 has it only if workers do the run. */
  cwd?: string;
  /** Replaces every node's model. */
  model?: string;
  dryRun?: true;
  /** The mock script, so that a resume makes no real call. */
  mock?: JsonObject;
  /** The script was given to this run, so no runtime's takes its place. */
  hasOwnScript?: true;
  forkOf?: string;
  /** It is a mock fork of a real run, whose memory it began with. */
  hasRealMemory?: true;
  /** A fork or a dry run takes no turn on a thread, and keeps here what it had from one. */
  carried?: readonly ThreadEntry[];
  /** The thread that a dry run read. */
  thread?: string;
  /** The id that the caller gave the user's message. */
  messageId?: string;
  /** If the caller chose the id, a fingerprint of what was asked for under it. */
  request?: string;
}

export interface RunResumeEvent extends Stamped<"run_resume"> {
  set?: JsonObject;
  /** They lower those that the run has. */
  limits?: Partial<Limits>;
  /** Takes the place of the script that the run had. */
  mock?: JsonObject;
  /** What its failure and other runs have added to its thread. */
  turns?: readonly ThreadEntry[];
  /** Besides those that it had. */
  env?: readonly string[];
  /** For a run of version 1, whose graph's memory has moved since. */
  memoryPlaces?: Record<string, string>;
}

export interface ResultEvent extends OfVisit<"result">, Scripted, MadeUp {
  value: Json;
  /** Writes that the node made itself. Those of `set` follow from the plan. */
  writes?: readonly Change[];
  /** The choices that a format's handler took. */
  route?: readonly string[];
  /** Why a format's handler passed the visit over. */
  skipped?: string;
  /** The value is a signal's data: its place in the inbox, from 1, or 0 if an earlier attempt or a fork's original took it. */
  signal?: number;
  /** The scheduler worked this out, so a replay does too. */
  derived?: true;
}

export interface FailureEvent extends OfVisit<"failure">, Scripted {
  error: ErrorInfo;
  derived?: true;
}

export interface PromptEvent extends OfCall<"prompt"> {
  text: string;
  system?: string;
  attachments?: readonly Attachment[];
}

export interface Reservation {
  tokens: number;
  cost: number;
}

interface Resent {
  /** An earlier request of the same call was lost. This one is billed too, but is not one more call. */
  isResend?: true;
}

interface Mocked {
  /** A script or a placeholder answers, so `model` is not called. Its cost is an estimate for limits, and is not paid. */
  isMock?: true;
}

export interface ModelCallEvent extends OfCall<"model_call">, Resent, Mocked {
  /** As the graph names it. */
  model: string;
  /** `provider/model`, where `model` is an alias or leaves the provider to a variable. */
  sentTo?: string;
  /** What a `transcribe` or `generate` node asks for. Absent for a chat. */
  makes?: MediaWork["kind"];
  reserved: Reservation;
  /** The default limit on output was lowered to fit a limit of the run, of the `graph` that the call is in, or of its `namespace`. */
  shrunk?: { maxTokens: number; limit: "max_cost" | "max_tokens"; graph?: string; namespace?: string };
  /** Its reservation in its namespace's budget, and the day that it counts for. */
  share?: { key: string; day: string };
}

export interface Billed extends Resent, Mocked {
  usage?: TokenUsage;
  /** In place of `usage`, if the vendor counted only the input. `cost` is then that of the input. */
  inputTokens?: number;
  /** USD. Null if the model has no price, or none for the tier that served it. */
  cost: number | null;
  /** USD that it may have cost besides, where its usage does not tell which rate applied. */
  doubt?: number;
  /** An evaluation had the answer in its cache, so `cost` is 0. This is what it would have cost, which limits count. */
  cached?: Pick<Billed, "cost" | "doubt">;
}

/** What later requests need to know of the one that a reply answers. */
export interface Sent {
  /** A fingerprint of the provider, the model and its address. */
  to: string;
  /** The estimate of its input, to compare with `usage`. */
  tokens?: number;
  /** A fingerprint of its content, if the reply has opaque blocks. */
  prefix?: string;
  /** In a first reply: how many messages the history had, and a fingerprint of the last. */
  history?: { length: number; last: string };
}

export interface ModelReplyEvent extends OfCall<"model_reply">, Billed, Scripted {
  model: string;
  parts: readonly ReplyPart[];
  reason: FinishReason;
  sent?: Sent;
  /** The file that a `generate` node's model gave. */
  made?: Media;
  /** In place of `made`: the vendor's id of the work, which has been paid for and is not finished. */
  job?: string;
}

export interface ModelErrorEvent extends OfCall<"model_error">, Billed, Scripted {
  model: string;
  error: ErrorInfo;
  /** The provider turned the request away, so it is not counted. */
  turnedAway?: true;
  /** It will be sent again after this long. */
  retryInMs?: number;
}

export interface ToolCallEvent extends OfCall<"tool_call"> {
  tool: string;
  args: Json;
  /** The tool's `context.key`. Version 1 has none, and gave `id:task:call`. */
  key?: string;
}

export interface ToolResultEvent extends OfCall<"tool_result"> {
  tool: string;
  value?: Json;
  /** What the tool showed the model besides text. */
  attachments?: readonly Attachment[];
  /** What it gave to `update`. They take effect as part of the visit's `result`. */
  writes?: readonly Change[];
  /** What a `memory` tool wrote. It is stored in one step with this event. */
  remembered?: readonly MemoryWrite[];
  error?: ErrorInfo;
}

/** The tool is a graph, which now runs inside the visit, under the path `node/tool`. `args` include the fixed ones. */
export interface GraphCallEvent extends OfCall<"graph_call"> {
  tool: string;
  args: Json;
}

export interface StepEvent extends OfCall<"step"> {
  /** Absent if the step returned nothing. */
  value?: Json;
  /** The calls that its work made. They are not made again, so a retry keeps their records. */
  calls?: readonly string[];
  /** What its work gave to `context.update`. */
  writes?: readonly Change[];
  /** What a built-in handler charged. Every later charge of the run sees it. */
  charged?: JsonObject;
}

/** Something that a person must answer. */
export interface Wait {
  id: string;
  node: string;
  kind: "human" | "approval" | "pause";
  prompt: string;
  choices: readonly string[];
  /** The answer's fields as JSON Schema, or null if it has none besides `choice`. */
  form: JsonSchema | null;
  /** By choice, the form's required fields that it needs, if some choice does not need them all. It is not stored. */
  needs?: Readonly<Record<string, readonly string[]>>;
  tool?: string;
  args?: Json;
}

export interface WaitEvent extends OfCall<"wait">, Wait {}

export interface AnswerEvent extends OfCall<"answer"> {
  id: string;
  value: JsonObject;
  /** Nobody gave it: a new message on the thread has rejected the approval. */
  isInterrupt?: true;
}

/** A `receive` node that waits. */
export interface Receiver {
  node: string;
  signal: string;
  /** The fields of the data as JSON Schema, or null if any will do. */
  output: JsonSchema | null;
  /** When its timeout passes, in milliseconds since the epoch. */
  deadline?: number;
}

/** The visit waits for a signal, until its `result`, `failure` or `aborted`. */
export interface ReceivingEvent extends OfCall<"receiving">, Scripted {
  signal: string;
}

/** What happened inside a visit. A visit that is run again reads these in place of repeating the work. */
export type VisitRecord =
  | PromptEvent
  | ModelCallEvent
  | ModelReplyEvent
  | ModelErrorEvent
  | ToolCallEvent
  | ToolResultEvent
  | GraphCallEvent
  | StepEvent
  | ReceivingEvent
  | WaitEvent
  | AnswerEvent;

/** What the world tells the scheduler. A run's state is the fold of these. */
export type Fact =
  | RunStartEvent
  | RunResumeEvent
  | (Stamped<"run_pause"> & { wakeAt?: number })
  /** With `isForced`, the run ends at once, and no `finally` runs. */
  | (Stamped<"cancel"> & { isForced?: true })
  /** Hosts have stopped taking it over. It fails as it stands, and a resume goes on as after a crash. */
  | (Stamped<"give_up"> & { error: ErrorInfo })
  /** `limits.max_seconds` has passed. */
  | Stamped<"out_of_time">
  /** A visit's delay or timeout has passed. */
  | OfVisit<"wake">
  /** All the work in a visit with a timeout waits for a slot, or some of it has one again. */
  | OfVisit<"queued">
  | OfVisit<"dequeued">
  /** Whether the node's `when` holds for a visit, which has not started yet. With `error`, it could not be worked out. */
  | (OfVisit<"condition"> & { holds: boolean; error?: ErrorInfo })
  /** A map has its items, or a child graph its input. */
  | (OfVisit<"expand"> & MadeUp & { value: Json })
  | ResultEvent
  | FailureEvent
  | VisitRecord;

/** What the scheduler decided. They are stored for people to read, and a replay passes over them. */
export type Decision =
  | (OfVisit<"start"> & { visit: number; round?: number })
  | (OfVisit<"done"> & { choice?: string; route?: readonly string[] })
  | (OfVisit<"retry"> & { attempt: number })
  | (OfVisit<"delay"> & { until: number })
  /** With a `reason` the visit was passed over, and without one it failed. */
  | (OfVisit<"skipped"> & { reason?: string })
  | OfVisit<"aborted">
  /** A failure route was taken. */
  | (OfVisit<"routed"> & { to: readonly string[] })
  /** A back edge was taken. */
  | (OfVisit<"control"> & { to: string })
  /** An item of a map with `settle` failed. */
  | (OfVisit<"branch_failed"> & { branch: number; error: ErrorInfo })
  /** After a custom reducer, whose code may change, it has the `state`, and as `value` an output that no node gave. */
  | (Stamped<"run_end"> & { status: EndStatus; error?: ErrorInfo; state?: JsonObject; value?: Json });

export type JournalEvent = Fact | Decision;

export interface ToolProgress {
  /** How much is done, in any unit. */
  progress?: number;
  total?: number;
  message?: string;
}

/** Sent to listeners and never stored. */
export type LiveEvent =
  | (OfVisit<"token"> & {
      kind: "text" | "reasoning";
      text: string;
      /** The end user may see it. */
      public?: true;
    })
  | (OfCall<"tool_progress"> & { tool: string } & ToolProgress)
  | (Stamped<"warning"> & { code: string; message: string });

export type RunEvent = JournalEvent | LiveEvent;

export const isLive = (event: RunEvent): event is LiveEvent =>
  event.event === "token" || event.event === "tool_progress" || event.event === "warning";

/** Called once an event is stored. What it throws or rejects with is ignored. */
export type Listener = (event: RunEvent, run: HeardRun) => void;

export interface HeardRun {
  readonly id: string;
  readonly graph: string;
  readonly thread: string | undefined;
  /** This event's place in the journal, from 1. A live event has that of the last stored one. */
  readonly position: number;
  /** The run's state fields as they are now, which may be after later events. */
  readonly state: JsonObject;
  /** An executor holds the run, and this process only follows it. The listeners of a worker hear it too. */
  readonly isRelayed: boolean;
  /** Leaves a text with the run, for the listeners of later resumes. The first for a name stands. */
  note(name: string, text: string): void;
  noted(name: string): string | undefined;
}
