import type { ErrorInfo } from "@graph/spec/errors";
import { getMember, getOwn, type Json, type JsonObject, setOwn, toText } from "@graph/spec/json";
import type { Scope } from "@graph/spec/plan";
import type { Change } from "../events.ts";
import { memoryNameOf } from "../memory/memories.ts";
import type { GraphCall } from "./calls.ts";
import type { CompiledNode } from "./compile.ts";
import type { Frame } from "./frame.ts";
import { placeOf, repeaterOf, type UsedKeys } from "./keys.ts";
import type { Message } from "./mailroom.ts";
import { Records } from "./records.ts";
import type { TaskTable } from "./task-table.ts";
import type { Timer } from "./timers.ts";
import type { OpenWait } from "./waits.ts";

/** The items of a map that is running. */
export interface Items {
  values: readonly Json[];
  results: Json[];
  changes: (readonly Change[] | undefined)[];
  started: number;
  /** By position. */
  running: TaskTable<Visit>;
}

/** One turn of one node, with its retries. It is also the scope of that node's expressions. */
export class Visit implements Scope {
  readonly task: number;
  readonly node: CompiledNode;
  readonly frame: Frame;
  /** The map that it is an item of, the visit that calls it as a tool, or else the owner of its frame. */
  readonly parent: Visit | undefined;
  readonly path: string;
  readonly messages: readonly Message[];
  readonly count: number;
  /** Its position in its map, or -1. */
  readonly index: number;
  /** These two make its key the same when what is around it is tried again. */
  readonly repeater: Visit | undefined;
  place: string | undefined;

  /** `idle` covers delays, pauses and the wait for a `finally`; `expanded`, the time that its items or child run. */
  phase: "idle" | "working" | "expanded" | "over" = "idle";
  /** Counts the times that its work was started or stopped, so a driver can tell a stale order. */
  epoch = 0;
  retries = 0;
  /** It has spent `max_visits`, and only gives `on_exhausted`. */
  exhausted = false;
  /** It is over a limit, and only fails. */
  refusal: ErrorInfo | undefined;
  /** The run has failed or was cancelled. A resume after a failure takes it up where it was. */
  frozen = false;
  timer: Timer | undefined;
  /** The open waits in it and below it, during which its timeout does not run. */
  waitsInside = 0;
  waitsOpened = 0;
  openWaits: Set<OpenWait> | undefined;
  child: Frame | undefined;
  items: Items | undefined;
  /** The choices that a format's handler took. */
  route: readonly string[] | undefined;
  /** Why a format's handler passed it over. */
  skipped: string | undefined;
  /** The graphs that its work has called, until their results are recorded. */
  calls: Map<string, GraphCall> | undefined;
  /** Set if it is such a graph. */
  call: GraphCall | undefined;
  recordsIfAny: Records | undefined;
  /** How often each place inside it has been taken in this attempt. */
  placesInside: Map<string, number> | undefined;
  usedKeys: UsedKeys | undefined;
  #receivedOnce: JsonObject | undefined;

  constructor(
    task: number,
    node: CompiledNode,
    frame: Frame,
    messages: readonly Message[],
    count: number,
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
    this.repeater = repeaterOf(this);
    this.place = this.repeater && task > 0 ? placeOf(this) : undefined;
  }

  get records(): Records {
    this.recordsIfAny ??= new Records();
    return this.recordsIfAny;
  }

  get isFinally(): boolean {
    return this.node === this.frame.graph.finally;
  }

  /** Whether it is a `finally` or runs inside one. */
  get cleansUp(): boolean {
    return this.isFinally || this.parent?.cleansUp === true;
  }

  value(name: string): Json {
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
        return frame.run.memoryOf(memoryNameOf(frame.graph.plan));
      case "results":
        return frame.collect((tally) => tally.result);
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
    if (name === "results") return frame.resultOf(frame.graph.byId.get(key)) ?? null;
    if (name === "state") return frame.state.read(key);
    return getMember(this.value(name), key);
  }

  /** An inline child sees the item of the map that it is in. */
  #enclosingItem(): Visit | undefined {
    if (this.index >= 0) return this;
    return this.frame.graph.vars === undefined && this.frame.owner
      ? this.frame.owner.#enclosingItem()
      : undefined;
  }

  #previous(): Json {
    if (this.messages.length <= 1) return this.messages[0]?.value ?? null;
    const section = ({ from, value }: Message): string =>
      `## ${from?.plan.title ?? from?.plan.id ?? "input"}\n\n${toText(value)}`;
    return this.messages.map(section).join("\n\n");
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
    const facts = { id: run.id, thread: run.thread ?? null, cost: run.meter.total.cost };
    if (!cleanup) return facts;
    return {
      ...facts,
      status: cleanup.outcome.status,
      error: (cleanup.outcome.error as JsonObject | undefined) ?? null,
    };
  }
}

/** A scope with a few more names, which hide those of `outer`. */
export function withNames(outer: Scope, names: Readonly<Record<string, () => Json>>): Scope {
  return {
    value: (name) => {
      const read = getOwn(names, name);
      return read ? read() : outer.value(name);
    },
    member: (name, key) => {
      const read = getOwn(names, name);
      return read ? getMember(read(), key) : outer.member(name, key);
    },
  };
}
