import { getOwn, type JsonObject, mapValues } from "@graph/spec/json";
import type { Plan } from "@graph/spec/plan";
import { cancelKeyOf } from "../../driver/driver.ts";
import type { RunEvent } from "../../events.ts";
import type { Store } from "../../extensions/store.ts";
import type { Tool } from "../../extensions/tool.ts";
import type { Extensions } from "../../jobs/services.ts";
import { placeOf } from "../../memory/places.ts";
import type { Broker } from "../../models/broker.ts";
import { withFiles } from "../../platform/node-media.ts";
import type { Platform } from "../../platform/platform.ts";
import type { RunResult } from "../../result.ts";
import { Engine } from "../../runs/engine.ts";
import { closeEngine } from "../../runs/holding.ts";
import { storedNamespace } from "../../runs/namespaces.ts";
import type { ResumeOptions } from "../../runs/options.ts";
import { resumeRun } from "../../runs/resume.ts";
import { startRun } from "../../runs/start.ts";
import { shown } from "../../secrets/events.ts";
import { memoryStore } from "../../stores/memory.ts";
import { readMemory } from "../../stores/reading.ts";
import { RunActivity } from "./activity.ts";
import type { Given, Reply, TestedGraph, TestOptions } from "./case.ts";
import { seedMedia } from "./given-media.ts";
import { ScriptedPeople } from "./people.ts";
import { type Activity, SkippingClock } from "./skipping-clock.ts";
import { StandIns } from "./stand-ins.ts";

const NAMESPACE = storedNamespace("default", true);
const THREAD = "test";

interface Setting {
  subject: TestedGraph;
  given: Given;
  platform: Platform;
  options: TestOptions;
  sdkTools: Map<string, Tool>;
  /** With this, the nodes that are not scripted call their models, and the clock starts at the real time. */
  models?: Pick<Extensions, "paces"> & {
    broker: Broker;
    /** What the run is doing, if its model calls decide that. */
    readonly state: Activity["state"] | undefined;
  };
}

/** One run on the one engine, with a store and a clock of its own, and a script for its people, commands and tools. */
export class ScriptedRun {
  readonly store: Store = memoryStore();
  readonly standIns: StandIns;
  readonly people: ScriptedPeople;
  /** All but tokens and progress. */
  readonly events: RunEvent[] = [];
  /** The script's `resumes` that no failure has used yet. */
  readonly resumes: Reply[];
  readonly #setting: Setting;
  readonly #clock: SkippingClock;
  readonly #activity: RunActivity;
  readonly #engine: Engine;
  /** The memory of a format that has its own place for it. */
  readonly #held: { state: JsonObject };

  constructor(setting: Setting) {
    const { subject, given, platform, options, sdkTools, models } = setting;
    const { store } = this;
    const clock = new SkippingClock(models && Date.now());
    this.#setting = setting;
    this.#clock = clock;
    this.resumes = [...given.resumes];
    this.standIns = new StandIns(given, subject.names, clock, models !== undefined);
    this.people = new ScriptedPeople(given, subject.names, clock, store);
    this.#activity = new RunActivity(this.standIns, {
      isQueued: (task) => [...this.#engine.held.keys()].some((driver) => driver.isQueued(task)),
      modelsState: () => models?.state,
    });
    this.#held = { state: Object.fromEntries(given.memory.map(({ key, value }) => [key, value])) };
    const onEvent = (event: RunEvent): void => {
      if (event.event !== "token" && event.event !== "tool_progress") this.events.push(event);
      for (const listener of [this.standIns, this.people, this.#activity]) listener.onEvent(event);
    };
    const { handlers } = options;
    const formats = options.formats?.map((each) => ({ ...each, memory: each.memory?.heldIn(this.#held) }));
    this.#engine = new Engine(
      { ...platform, clock },
      { handlers, formats, ...this.standIns.options(options, sdkTools), store, listeners: [onEvent] },
    );
    if (models) Object.assign(this.#engine.extensions, { broker: models.broker, paces: models.paces });
  }

  /** Goes as far as the script leads. Runs that share a `plan` from `standIns` have it compiled once. */
  async play(signal?: AbortSignal, plan: Plan = this.standIns.plan()): Promise<RunResult> {
    const { subject, given } = this.#setting;
    const { id, inputDir, vars, model, cancelAfterMs } = given;
    const input = inputDir === undefined ? given.input : withFiles(plan.input, given.input, inputDir);
    const [clock, engine] = [this.#clock, this.#engine];
    await this.#seedStore();
    if (cancelAfterMs !== undefined)
      clock.at(clock.now() + cancelAfterMs, () =>
        this.store.post(id, { key: cancelKeyOf(this.events), at: clock.now() }),
      );
    void clock.follow(this.#activity, () => engine.isClosed);

    const graph = { plan, dir: subject.graph.dir, code: subject.graph.code };
    const thread = given.thread && THREAD;
    let result = await startRun(engine, graph, input, { id, vars, model, signal, thread });
    for (let step = this.#nextStep(result); step; step = this.#nextStep(result))
      result = await resumeRun(engine, id, { ...step, signal });
    return result;
  }

  /** By the names that a test uses. */
  async memory(): Promise<JsonObject> {
    const { names } = this.#setting.subject;
    const entries = Array.from(names.memory, async ([name, { graph, key }]) => [
      name,
      getOwn(
        names.format?.memory
          ? this.#held.state
          : shown((await readMemory(this.store, NAMESPACE, this.#placeFor(graph))).value),
        key,
      ) ?? null,
    ]);
    return Object.fromEntries(await Promise.all(entries));
  }

  /** Stops the run and its clock. Call it however the run ends. */
  close(): Promise<void> {
    return closeEngine(this.#engine);
  }

  /** How to go on with a run that has stopped. Undefined if it ends here. */
  #nextStep({ status, waiting, receiving, wakeAt = Infinity }: RunResult): ResumeOptions | undefined {
    const { people, resumes } = this;
    if (status === "failed" && resumes.length > 0) return { answers: {}, set: resumes.shift()?.set };
    if (status !== "paused") return undefined;
    const held = people.takeHeld(waiting);
    if (held) return held;
    const isLeftWaiting =
      (waiting.length > 0 || receiving) && !waiting.some((wait) => people.hasReplyFor(wait));
    const due = Math.min(wakeAt, this.#clock.next);
    if ((isLeftWaiting && this.#setting.given.cancelAfterMs === undefined) || due === Infinity)
      return undefined;
    this.#clock.skipTo(due);
    return { answers: {} };
  }

  #placeFor(name: string): string {
    const { names, graph } = this.#setting.subject;
    const memory = names.program.memories.get(name);
    return memory ? placeOf(this.#engine, graph.dir, memory.graph) : name;
  }

  /** Puts the script's `memory` and `thread` in the store. */
  async #seedStore(): Promise<void> {
    const { store } = this;
    const { given, subject } = this.#setting;
    const run = {
      graph: "",
      planHash: "",
      namespace: NAMESPACE,
      thread: THREAD,
      threadLength: 0,
      mode: "mock" as const,
      createdAt: 0,
    };
    await seedMedia(store, NAMESPACE, given, this.#setting.models === undefined);
    const lease = await store.create({ ...run, id: `before ${given.id}` }, subject.graph.plan, []);
    await store.append(lease, 0, [], {
      progress: { status: "ok", updatedAt: 0 },
      thread: mapValues(given.thread ?? {}, (value) => ({ value })),
      memory: given.memory.map((write) => ({ ...write, graph: this.#placeFor(write.graph) })),
    });
    await store.release(lease);
  }
}
