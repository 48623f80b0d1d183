import { freezeJson, getOwn, type JsonObject } from "@graph/spec/json";
import type { Limits } from "@graph/spec/plan";
import type { JournalEvent, RunStartEvent, RunStatus } from "../events.ts";
import { type MemoryWrite, remembered, type ThreadEntry } from "../extensions/store.ts";
import type { CompiledGraph } from "./compile.ts";
import { Frame, type Outcome } from "./frame.ts";
import { added } from "./lists.ts";
import type { Reducers } from "./state.ts";
import { TaskTable } from "./task-table.ts";
import { UsageMeter } from "./usage.ts";
import type { Visit } from "./visit.ts";
import type { OpenWait } from "./waits.ts";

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
  graph: CompiledGraph;
  limits: Limits;
  reducers: Reducers;
  thread: string | undefined;
  /** The thread's entries when the run began. */
  carried: readonly ThreadEntry[];
}

const NO_MEMORY: JsonObject = Object.freeze({});

function lowered(limits: Limits, given: Partial<Limits>): Limits {
  const lower = { ...limits };
  for (const [name, most] of Object.entries(given) as [keyof Limits, number][])
    lower[name] = Math.min(most, limits[name] ?? Infinity);
  return lower;
}

/** The state of a run. It is changed in place, by `apply` alone. */
export class Run {
  readonly id: string;
  readonly thread: string | undefined;
  readonly limits: Limits;
  readonly reducers: Reducers;
  readonly start: RunStartEvent;
  readonly root: Frame;
  readonly meter = new UsageMeter();
  /** The visits that have not finished. */
  readonly visits = new TaskTable<Visit>();
  /** Those whose timer is running. */
  readonly timed = new Set<Visit>();
  /** What a format's handlers have charged. */
  readonly accounts = new Map<string, number>();
  readonly waits = new Map<string, OpenWait>();

  status: RunStatus = "running";
  /** Known before the run ends, while `finally` runs. */
  outcome: Outcome | undefined;
  /** The time of the latest fact: the scheduler's only clock. */
  now: number;
  /** When `max_seconds` runs out. */
  deadline: number | undefined;
  wakeAt: number | undefined;
  tasks = 0;
  steps = 0;
  units = 0;
  /** What a failed run does when it is resumed. */
  onResume: (() => void)[] = [];
  step: Step = { events: [], effects: [], memory: undefined };
  /** Whether it may write to memory and to its thread. A mock run of version 1 has those of real runs, and may not. */
  isWriting: boolean;
  memoryPlaces: RunStartEvent["memoryPlaces"];
  /** Until its first step, which stores them. */
  adopted: MemoryWrite[] | undefined;
  readonly #memory = new Map<string, JsonObject>();

  constructor(setting: Setting, start: RunStartEvent) {
    this.id = setting.id;
    this.thread = start.thread ?? setting.thread;
    this.limits = start.limits ? lowered(setting.limits, start.limits) : setting.limits;
    this.reducers = setting.reducers;
    this.start = start;
    this.now = start.at;
    this.isWriting = !start.dryRun && !(start.mock && start.version < 2);
    this.memoryPlaces = start.memoryPlaces;
    this.adopted = start.adopted && [...start.adopted];
    const { maxSeconds } = this.limits;
    this.deadline = maxSeconds === undefined ? undefined : start.at + maxSeconds * 1000;
    this.root = new Frame(this, setting.graph, start.input);
    this.root.state.roundsCounts = start.version < 2;
    this.root.state.carryOver(start.carried ?? setting.carried);
  }

  get hasEnded(): boolean {
    return this.status !== "running" && this.status !== "paused";
  }

  note(event: JournalEvent): void {
    this.step.events.push(event);
  }

  order(effect: Effect): void {
    this.step.effects = added(this.step.effects, effect);
  }

  memoryOf(graph: string): JsonObject {
    return this.#memory.get(graph) ?? getOwn(this.start.memory, graph) ?? NO_MEMORY;
  }

  remember(write: MemoryWrite): void {
    const memory = this.memoryOf(write.graph);
    const value = freezeJson(remembered(getOwn(memory, write.key), write), "memory");
    this.#memory.set(write.graph, Object.freeze({ ...memory, [write.key]: value }));
    this.step.memory ??= [];
    this.step.memory.push({ ...write, graph: getOwn(this.memoryPlaces, write.graph) ?? write.graph });
  }
}
