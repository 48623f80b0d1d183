import type { ErrorInfo } from "@graph/spec/errors";
import { getMember, getOwn, type Json, type JsonObject, mapValues, setOwn, toText } from "@graph/spec/json";
import type { CompiledGraph, CompiledNode, Edge, Limits, Scope } from "@graph/spec/plan";
import type { Change, EndStatus, JournalEvent, RunStartEvent, RunStatus, WaitEvent } from "../events.ts";
import type { MemoryWrite, ThreadEntry } from "../extensions/writes.ts";
import { afterWrites } from "../memory/writes.ts";
import { TurnLog } from "../turns/log.ts";
import { Budget, lowered } from "./budget.ts";
import { added } from "./lists.ts";
import { Records } from "./records.ts";
import type { Message, Schedule, ScheduleModule } from "./schedule.ts";
import { type Reducers, State } from "./state.ts";
import { TaskTable } from "./task-table.ts";
import type { UsageMeter } from "./usage.ts";
import type { UsedKeys } from "./used-keys.ts";
import { WorkClock } from "./work-clock.ts";

// The state of a run is a tree. The run has a frame, a frame has visits, and a visit may have a frame or visits inside.

/** What the scheduler asks a driver to do, once the step's events are stored. */
export type Effect =
  /** Run the visit's work, unless its `epoch` has moved on. */
  | { type: "start"; visit: Visit; epoch: number }
  | { type: "abort"; visit: Visit }
  /** Send `wake` at `due`, in place of any earlier order for this visit. */
  | { type: "timer"; visit: Visit; due: number | undefined }
  /** The answer to this call is among the visit's records. */
  | { type: "answer"; visit: Visit; call: string };

/** What follows from one fact. `events` starts with that fact, and `memory` is stored along with them. */
export interface Step {
  events: JournalEvent[];
  effects: Effect[];
  memory: MemoryWrite[] | undefined;
}

/** All that a run depends on, besides its journal. */
export interface Setting {
  id: string;
  /** As the caller gave it. */
  namespace: string;
  graph: CompiledGraph;
  limits: Limits;
  reducers: Reducers;
  /** Needed if one of its graphs has a `schedule`. */
  schedule?: ScheduleModule;
  thread: string | undefined;
  /** The thread's entries when the run began. */
  carried: readonly ThreadEntry[];
}

export interface Outcome {
  status: EndStatus;
  output?: Json;
  error?: ErrorInfo;
}

export interface OpenWait {
  visit: Visit;
  event: WaitEvent;
  /** For a `pause`, which has no work to hand the answer to. */
  proceed?: () => void;
}

export const NO_CHANGES: readonly Change[] = [];
const NO_MEMORY: JsonObject = Object.freeze({});

/** The state of a run. It is changed in place, by `apply` alone. */
export class Run {
  readonly id: string;
  readonly thread: string | undefined;
  /** Set if it takes a turn on a thread. */
  readonly turn: TurnLog | undefined;
  limits: Limits;
  readonly setting: Setting;
  readonly start: RunStartEvent;
  /** Set by `begin`. */
  root!: Frame;
  readonly budgets: readonly [Budget];
  readonly meter: UsageMeter;
  /** The visits that have not finished. */
  readonly visits = new TaskTable<Visit>();
  /** Those whose timer is running. */
  readonly timed = new Set<Visit>();
  /** What built-in handlers have charged, in order. */
  readonly charges: JsonObject[] = [];
  readonly waits = new Map<string, OpenWait>();
  /** By the signal's name, the visits that wait for one, the longest waiting first. */
  readonly receivers = new Map<string, Set<Visit>>();
  /** By their places in the inbox. */
  readonly signalsTaken = new Set<number>();

  status: RunStatus = "running";
  /** Known before the run ends, while `finally` runs. */
  outcome: Outcome | undefined;
  /** The `run_end` that a replay has read, until the next fact. */
  recordedEnd: (JournalEvent & { event: "run_end" }) | undefined;
  /** Set from `give_up` to the next resume, with the outcome that it had before. */
  givenUp: { outcome: Outcome | undefined } | undefined;
  /** The time of the latest fact: the scheduler's only clock. */
  now: number;
  readonly worked: WorkClock = new WorkClock();
  /** When `max_seconds` runs out. */
  deadline: number | undefined;
  wakeAt: number | undefined;
  tasks = 0;
  /** What a failed run does when it is resumed. */
  onResume: (() => void)[] = [];
  step: Step = { events: [], effects: [], memory: undefined };
  /** While a fact is replayed: the events that its step had when it was stored. */
  recorded: readonly JournalEvent[] | undefined;
  /** Whether it may write to memory and to its thread. A mock run of version 1 has those of real runs, and may not. */
  isWriting: boolean;
  memoryPlaces: RunStartEvent["memoryPlaces"];
  /** Until its first step, which stores them. */
  adopted: MemoryWrite[] | undefined;
  /** Set once a dry run has used a placeholder: the state fields whose values may rest on one. */
  madeUpFields: Set<string> | undefined;
  /** Writes wait until the memory is read, so that one which only grows is never copied. */
  readonly #memory = new Map<string, { values: JsonObject; pending: MemoryWrite[] }>();

  constructor(setting: Setting, start: RunStartEvent) {
    this.id = setting.id;
    this.thread = start.thread ?? setting.thread;
    this.turn = setting.thread === undefined ? undefined : new TurnLog(setting.id);
    this.limits = start.limits ? lowered(setting.limits, start.limits) : setting.limits;
    this.setting = setting;
    this.budgets = [new Budget(this.limits)];
    this.meter = this.budgets[0].meter;
    this.start = start;
    this.now = start.at;
    this.worked.hear(start);
    this.isWriting = !start.dryRun && !(start.mock && start.version < 2);
    this.memoryPlaces = start.memoryPlaces;
    this.adopted = start.adopted && [...start.adopted];
    const { maxSeconds } = this.limits;
    this.deadline = maxSeconds === undefined ? undefined : start.at + maxSeconds * 1000;
  }

  get hasEnded(): boolean {
    return this.status !== "running" && this.status !== "paused";
  }

  get steps(): number {
    return this.budgets[0].steps;
  }

  /** What it has spent so far counts toward the new limits. */
  lower(given: Partial<Limits>): void {
    const before = this.limits.maxSeconds;
    this.limits = this.budgets[0].limits = lowered(this.limits, given);
    const { maxSeconds } = this.limits;
    if (maxSeconds === undefined || maxSeconds === before) return;
    this.deadline = Math.min(this.deadline ?? Infinity, this.now + maxSeconds * 1000 - this.worked.ms);
  }

  note(event: JournalEvent): void {
    this.step.events.push(event);
  }

  order(effect: Effect): void {
    this.step.effects = added(this.step.effects, effect);
  }

  memoryOf(graph: string): JsonObject {
    const memory = this.#memory.get(graph);
    if (memory) memory.values = afterWrites(memory.values, memory.pending.splice(0));
    return memory?.values ?? getOwn(this.start.memory, graph) ?? NO_MEMORY;
  }

  remember(write: MemoryWrite): void {
    const memory = this.#memory.get(write.graph) ?? { values: this.memoryOf(write.graph), pending: [] };
    this.#memory.set(write.graph, memory);
    memory.pending.push(write);
    this.step.memory ??= [];
    this.step.memory.push({ ...write, graph: getOwn(this.memoryPlaces, write.graph) ?? write.graph });
  }
}

/** What one node has done in one call of its graph. */
export interface NodeHistory {
  /** The visit in progress. */
  current: Visit | undefined;
  /** Since the last `reset`. */
  started: number;
  /** Those of `started` whose condition did not hold. They do not count towards `max_visits`. */
  passedOver: number;
  finished: number;
  /** As `result`, but a visit that is passed over leaves it as it was. A graph's output is one of these. */
  given: Json | undefined;
  /** What expressions read in `errors`. */
  errors: Json | undefined;
  /** Undefined until it has one. */
  result: Json | undefined;
  /** How its latest visit left: by a choice, by its failure route (false), or neither. */
  exit: string | false | undefined;
  /** A resident node's earlier visits. */
  exchanges: Records[] | undefined;
  /** As its latest visit's. */
  isMadeUp: boolean;
}

/** One call of a graph: the run's own, or a child's. */
export class Frame {
  readonly run: Run;
  readonly graph: CompiledGraph;
  /** The visit of the `graph` node that made the call. */
  readonly owner: Visit | undefined;
  readonly prefix: string;
  readonly input: JsonObject;
  readonly vars: JsonObject;
  readonly state: State;
  /** Its own and those of the calls around it, without the run's. */
  readonly budgets: readonly Budget[];
  /** Set when the frame is opened. */
  schedule!: Schedule;
  /** How many of its nodes are being visited. */
  unfinished = 0;
  /** Set once its `finally` has begun. `afterwards` waits for that to end, and is undefined from then on. */
  cleanup: { outcome: Outcome; afterwards: (() => void)[] | undefined } | undefined;
  readonly #histories: (NodeHistory | undefined)[];

  constructor(run: Run, graph: CompiledGraph, input: JsonObject, owner?: Visit) {
    this.run = run;
    this.graph = graph;
    this.owner = owner;
    this.prefix = owner ? `${owner.path}/` : "";
    this.input = input;
    const overrides = run.start.vars;
    const vars = graph.vars ?? owner?.frame.vars ?? {};
    this.vars = overrides
      ? Object.freeze(
          mapValues(vars, (value, name) =>
            Object.hasOwn(overrides, name) ? (overrides[name] as Json) : value,
          ),
        )
      : vars;
    this.state = new State(
      graph.fields,
      run.setting.reducers,
      owner?.frame.state,
      owner?.node.features.child?.share,
    );
    const { name, ownLimits } = graph.plan;
    const around = owner?.frame.budgets ?? [];
    this.budgets = ownLimits ? [new Budget(ownLimits, name), ...around] : around;
    this.#histories = new Array(graph.nodes.length);
  }

  /** Its visits that have not finished, without `finally`. */
  get visits(): Visit[] {
    return this.#histories.flatMap((history) => history?.current ?? []);
  }

  historyOf(node: CompiledNode): NodeHistory {
    this.#histories[node.index] ??= {
      current: undefined,
      started: 0,
      passedOver: 0,
      given: undefined,
      errors: undefined,
      finished: 0,
      result: undefined,
      exit: undefined,
      exchanges: undefined,
      isMadeUp: false,
    };
    return this.#histories[node.index] as NodeHistory;
  }

  /** Undefined if the node has none. */
  resultOf(node: CompiledNode | undefined): Json | undefined {
    return node && this.#histories[node.index]?.result;
  }

  /** By node id, leaving out the nodes for which `pick` gives undefined. */
  collect<T>(pick: (history: NodeHistory) => T | undefined): Record<string, T> {
    const picked: Record<string, T> = {};
    for (const node of this.graph.nodes) {
      const history = this.#histories[node.index];
      const value = history && pick(history);
      if (value !== undefined) setOwn(picked, node.plan.id, value);
    }
    return picked;
  }
}

/** The items of a map that is running. */
export interface Items {
  values: readonly Json[];
  results: Json[];
  changes: (readonly Change[] | undefined)[];
  started: number;
  /** By position, the items that failed without failing the map. */
  failed: (Visit | undefined)[];
  passedOver: number;
  /** The failed items that a resume has yet to try again, the first one last. */
  reviving: Visit[];
  /** By position. */
  running: TaskTable<Visit>;
}

/** A graph that a visit's work has called as a tool. It runs as the visit of a `graph` node inside the caller. */
export interface GraphCall {
  key: string;
  visit: Visit;
  outcome: { value: Json } | { error: ErrorInfo } | undefined;
}

export interface Timer {
  /** A delay and a person's deadline follow the calendar. A limit on work counts only the time that work could be done. */
  kind: "delay" | "answer" | "work";
  due: number;
  /** When a limit on work stopped running, if it has. */
  stoppedAt?: number;
  /** All of the visit's work waits for a slot. */
  isQueued?: boolean;
}

/** Hands a visit's value on: along `edges`, to its map or its caller, or to what waits for its `finally`. */
export type OnEnd = (
  visit: Visit,
  value: Json,
  edges: readonly Edge[],
  changes: readonly Change[],
  error?: ErrorInfo,
) => void;

/** A message, with what `min_ok` and `previous` need to know of its sender. */
export interface Received extends Message {
  /** The sender's visit, if it failed. */
  failed?: Visit;
  /** If the sender was passed over: the messages that made up its own `previous`. */
  handedOn?: readonly Message[];
  /** It came by a back edge. Set only for a node with `min_ok`. */
  isBack?: true;
}

/** One turn of one node, with its retries. It is also the scope of that node's expressions. */
export class Visit implements Scope {
  readonly task: number;
  readonly node: CompiledNode;
  readonly frame: Frame;
  /** The map that it is an item of, the visit that calls it as a tool, or else the owner of its frame. */
  readonly parent: Visit | undefined;
  readonly path: string;
  messages: readonly Received[];
  readonly count: number;
  /** Its position in its map, or -1. */
  readonly index: number;
  onEnd: OnEnd;
  /** These two keep its key the same when a visit around it is tried again. See `anchorKey`. */
  repeater: Visit | undefined;
  place: string | undefined;
  /** The part of `place` that tells it from the others in its parent. */
  ownPlace: string | undefined;

  /** `idle` covers delays, pauses and the wait for a `finally`; `expanded`, the time that its items or child run. */
  phase: "idle" | "working" | "expanded" | "over" = "idle";
  /** Counts the times that its work was started or stopped, so a driver can tell a stale order. */
  epoch = 0;
  retries = 0;
  /** It has spent `max_visits`, and only gives `on_exhausted`. */
  exhausted = false;
  /** Its `when` has yet to be worked out, which the driver does in place of its work. */
  isUndecided = false;
  /** Its `when` did not hold. */
  isPassedOver = false;
  /** The failure that it ended with, if the run went on. */
  error: ErrorInfo | undefined;
  /** It is over a limit, or joins too few branches, and only fails. */
  refusal: ErrorInfo | undefined;
  /** The run has failed or was cancelled. A resume after a failure takes it up where it was. */
  frozen = false;
  timer: Timer | undefined;
  /** The open waits in it and below it, during which its timeout does not run. */
  waitsInside = 0;
  waitsOpened = 0;
  openWaits: Set<OpenWait> | undefined;
  isReceiving = false;
  /** The data of the signals that it and the visits inside it have taken, by place. */
  signalsKept: Map<string, Json> | undefined;
  child: Frame | undefined;
  items: Items | undefined;
  /** The choices that a built-in handler took. */
  route: readonly string[] | undefined;
  /** Why its `when` or a built-in handler skipped it. */
  skipped: string | undefined;
  /** The graphs that its work has called, until their results are recorded. */
  calls: Map<string, GraphCall> | undefined;
  /** Set if it is such a graph. */
  call: GraphCall | undefined;
  /** Most visits make no call, and never need `records`. */
  recordsIfAny: Records | undefined;
  /** How often each place inside it has been taken in this attempt. */
  placesInside: Map<string, number> | undefined;
  usedKeys: UsedKeys | undefined;
  /** In a dry run: its result, its items or its child's input rest on a placeholder. */
  isMadeUp = false;
  madeUpReads = 0;
  #receivedOnce: JsonObject | undefined;

  constructor(
    task: number,
    node: CompiledNode,
    frame: Frame,
    messages: readonly Message[],
    count: number,
    onEnd: OnEnd,
    within?: Visit,
    index = -1,
  ) {
    this.task = task;
    this.node = node;
    this.frame = frame;
    this.parent = within ?? frame.owner;
    this.path = within ? `${within.path}/${index < 0 ? node.plan.id : index}` : frame.prefix + node.plan.id;
    this.messages = messages;
    this.count = count;
    this.index = index;
    this.onEnd = onEnd;
  }

  get records(): Records {
    this.recordsIfAny ??= new Records();
    return this.recordsIfAny;
  }

  /** The messages that make up `previous`. What a node that was passed over hands on counts only if nothing else came. */
  get inputs(): readonly Message[] {
    const { messages } = this;
    if (!messages.some(({ handedOn }) => handedOn)) return messages;
    const own = messages.filter(({ handedOn }) => !handedOn);
    return own.length > 0 ? own : [...new Set(messages.flatMap(({ handedOn = [] }) => handedOn))];
  }

  receive(messages: readonly Received[]): void {
    this.messages = messages;
    this.#receivedOnce = undefined;
  }

  get isFinally(): boolean {
    return this.node === this.frame.graph.finally;
  }

  /** Whether it is a `finally` or runs inside one. */
  get cleansUp(): boolean {
    return this.isFinally || this.parent?.cleansUp === true;
  }

  value(name: string): Json {
    if (this.frame.run.madeUpFields && this.#isMadeUp(name)) this.madeUpReads++;
    return this.#value(name);
  }

  #value(name: string): Json {
    const { frame } = this;
    switch (name) {
      case "previous":
        return this.#previous();
      case "input":
        return frame.input;
      case "vars":
        return frame.vars;
      case "visit":
        return this.count;
      case "item":
      case "index": {
        const item = this.#enclosingItem();
        return (name === "index" ? item?.index : item?.parent?.items?.values[item.index]) ?? null;
      }
      case "state":
        return frame.state.readAll();
      case "memory":
        return frame.run.memoryOf(frame.graph.memoryName);
      case "results":
        return frame.collect((history) => history.result);
      case "errors":
        return frame.collect((history) => history.errors);
      case "received":
        return this.#received();
      case "run":
        return this.#run();
      default:
        return null;
    }
  }

  member(name: string, key: string): Json {
    const { frame } = this;
    if (frame.run.madeUpFields && this.#isMadeUp(name, key)) this.madeUpReads++;
    if (name === "results") return frame.resultOf(frame.graph.byId.get(key)) ?? null;
    if (name === "state") return frame.state.read(key);
    if (name === "errors") {
      const node = frame.graph.byId.get(key);
      return (node && frame.historyOf(node).errors) ?? null;
    }
    return getMember(this.#value(name), key);
  }

  #isMadeUp(name: string, key?: string): boolean {
    const { frame } = this;
    const isFrom = (node: CompiledNode | undefined): boolean =>
      node ? frame.historyOf(node).isMadeUp : frame.owner?.isMadeUp === true;
    switch (name) {
      case "input":
        return isFrom(undefined);
      case "item":
        return this.#enclosingItem()?.parent?.isMadeUp === true;
      case "previous":
        return this.inputs.some(({ from }) => isFrom(from));
      case "state":
        return key === undefined || frame.run.madeUpFields?.has(key) === true;
      case "results":
      case "received":
        return key === undefined || isFrom(frame.graph.byId.get(key));
      default:
        return false;
    }
  }

  /** An inline child sees the item of the map that it is in. */
  #enclosingItem(): Visit | undefined {
    if (this.index >= 0) return this;
    return this.frame.graph.vars === undefined && this.frame.owner
      ? this.frame.owner.#enclosingItem()
      : undefined;
  }

  #previous(): Json {
    const { inputs } = this;
    if (inputs.length <= 1) return inputs[0]?.value ?? null;
    const section = ({ from, value }: Message): string =>
      `## ${from?.plan.title ?? from?.plan.id ?? "input"}\n\n${toText(value)}`;
    return inputs.map(section).join("\n\n");
  }

  #received(): JsonObject {
    if (this.#receivedOnce) return this.#receivedOnce;
    const received: Record<string, Json> = {};
    for (const { from, value } of this.messages) if (from) setOwn(received, from.plan.id, value);
    this.#receivedOnce = Object.freeze(received);
    return received;
  }

  #run(): JsonObject {
    const { run, cleanup } = this.frame;
    const facts = {
      id: run.id,
      namespace: run.setting.namespace,
      thread: run.thread ?? null,
      cost: run.meter.fullCost,
    };
    if (!cleanup) return facts;
    return {
      ...facts,
      status: cleanup.outcome.status,
      error: (cleanup.outcome.error as JsonObject | undefined) ?? null,
    };
  }
}
