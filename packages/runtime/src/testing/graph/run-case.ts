import { errorInfo, GraphError } from "@graph/spec/errors";
import { getOwn, type JsonObject, mapValues } from "@graph/spec/json";
import { cancelKeyOf } from "../../driver/driver.ts";
import type { RunEvent } from "../../events.ts";
import type { Store } from "../../extensions/store.ts";
import { placeOf } from "../../memory/places.ts";
import { systemClock } from "../../platform/clock.ts";
import type { Platform } from "../../platform/platform.ts";
import { type RunResult, withoutCredentials } from "../../result.ts";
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
import type { TestCase, TestOptions } from "./case.ts";
import { failureOf, judge, type TestFailure } from "./judge.ts";
import { observe } from "./observed.ts";
import { ScriptedPeople } from "./people.ts";
import { sdkToolsOf } from "./sdk-tools.ts";
import { SkippingClock } from "./skipping-clock.ts";
import { StandIns } from "./stand-ins.ts";

const NAMESPACE = storedNamespace("default", true);
const THREAD = "test";

interface CaseOutcome {
  failures: TestFailure[];
  /** What may explain a failure, or make a pass mean less than it seems. */
  notes: string[];
  events: RunEvent[];
}

/** Runs a case on the one engine, with a store and a clock of its own, and no provider. */
export async function runCase(
  test: TestCase,
  platform: Platform,
  options: TestOptions,
  signal?: AbortSignal,
): Promise<CaseOutcome> {
  const { given, subject } = test;
  const { names } = subject;
  const sdkTools = await sdkToolsOf(test, platform, options.tools).catch((error) =>
    errorInfo(error, "invalid-tool"),
  );
  if (!(sdkTools instanceof Map))
    return { failures: [failureOf(test, [], sdkTools.message)], notes: [], events: [] };
  const clock = new SkippingClock();
  const store = memoryStore();
  const standIns = new StandIns(given, names, clock);
  const people = new ScriptedPeople(given, names, clock, store);
  const activity = new RunActivity(standIns);
  const events: RunEvent[] = [];
  const onEvent = (event: RunEvent): void => {
    if (event.event !== "token" && event.event !== "tool_progress") events.push(event);
    for (const listener of [standIns, people, activity]) listener.onEvent(event);
  };
  const { handlers } = options;
  const held = { state: Object.fromEntries(given.memory.map(({ key, value }) => [key, value])) };
  const formats = options.formats?.map((format) => ({ ...format, memory: format.memory?.heldIn(held) }));
  const engine = new Engine(
    { ...platform, clock },
    { handlers, formats, ...standIns.options(options, sdkTools), store, listeners: [onEvent] },
  );
  const placeFor = (name: string): string => {
    const memory = names.program.memories.get(name);
    return memory ? placeOf(engine, subject.graph.dir, memory.graph) : name;
  };
  await seedStore(test, store, placeFor);
  if (given.cancelAfterMs !== undefined)
    clock.at(clock.now() + given.cancelAfterMs, () =>
      store.post(given.id, { key: cancelKeyOf(events), at: clock.now() }),
    );

  const resumes = [...given.resumes];
  /** How to go on with a run that has stopped. Undefined if the case ends here. */
  const nextStep = ({
    status,
    waiting,
    receiving,
    wakeAt = Infinity,
  }: RunResult): ResumeOptions | undefined => {
    if (status === "failed" && resumes.length > 0) return { answers: {}, set: resumes.shift()?.set };
    if (status !== "paused") return undefined;
    const held = people.takeHeld(waiting);
    if (held) return held;
    const isLeftWaiting =
      (waiting.length > 0 || receiving) && !waiting.some((wait) => people.hasReplyFor(wait));
    const due = Math.min(wakeAt, clock.next);
    if ((isLeftWaiting && given.cancelAfterMs === undefined) || due === Infinity) return undefined;
    clock.skipTo(due);
    return { answers: {} };
  };
  const play = async (): Promise<RunResult> => {
    const { id, input, vars, model } = given;
    const graph = { plan: standIns.plan(), dir: subject.graph.dir, code: subject.graph.code };
    let result = await startRun(engine, graph, input, {
      id,
      vars,
      model,
      signal,
      thread: given.thread && THREAD,
    });
    for (let step = nextStep(result); step; step = nextStep(result))
      result = await resumeRun(engine, id, { ...step, signal });
    return result;
  };

  const outcome = (failures: TestFailure[]): CaseOutcome => {
    const notes = new Set(events.flatMap((event) => (event.event === "warning" ? event.message : [])));
    for (const name of failures.length > 0 ? standIns.unscripted : []) {
      const key = names.aliasOf(name) ? "tools" : "mock";
      notes.add(
        `"${name}" was not really run, and gave a placeholder. Script it under "${key}", or list it under "live".`,
      );
    }
    return { failures, notes: [...notes], events };
  };

  let isOver = false;
  void clock.follow(activity, () => isOver);
  try {
    const result = await within(given.timeoutMs, play());
    const failures = judge(
      test,
      withoutCredentials(result),
      observe(events, names),
      await memoryOf(test, store, placeFor, held.state),
    );
    if (resumes.length > 0 && failures.length === 0)
      failures.push(
        failureOf(test, [], `The run did not fail as often as "resumes" says: ${resumes.length} left.`),
      );
    return outcome(failures);
  } catch (error) {
    return outcome([failureOf(test, [], errorInfo(error, "unexpected").message)]);
  } finally {
    isOver = true;
    await closeEngine(engine);
  }
}

function within<T>(milliseconds: number, work: Promise<T>): Promise<T> {
  const message = `The case had not ended after ${milliseconds / 1000} s of real time. Mock what is slow, or raise "timeout".`;
  return new Promise((resolve, reject) => {
    const stop = systemClock.at(Date.now() + milliseconds, () => reject(new GraphError("timeout", message)));
    work.then(resolve, reject).finally(stop);
  });
}

type PlaceFor = (memory: string) => string;

/** Puts the case's `memory` and `thread` in the store. */
async function seedStore({ given, subject }: TestCase, store: Store, placeFor: PlaceFor): Promise<void> {
  const run = {
    graph: "",
    planHash: "",
    namespace: NAMESPACE,
    thread: THREAD,
    threadLength: 0,
    mode: "mock" as const,
    createdAt: 0,
  };
  const lease = await store.create({ ...run, id: `before ${given.id}` }, subject.graph.plan, []);
  await store.append(lease, 0, [], {
    progress: { status: "ok", updatedAt: 0 },
    thread: mapValues(given.thread ?? {}, (value) => ({ value })),
    memory: given.memory.map((write) => ({ ...write, graph: placeFor(write.graph) })),
  });
  await store.release(lease);
}

async function memoryOf(
  { subject }: TestCase,
  store: Store,
  placeFor: PlaceFor,
  ofFormat: JsonObject,
): Promise<JsonObject> {
  const entries = Array.from(subject.names.memory, async ([name, { graph, key }]) => [
    name,
    getOwn(
      subject.names.format?.memory
        ? ofFormat
        : shown((await readMemory(store, NAMESPACE, placeFor(graph))).value),
      key,
    ) ?? null,
  ]);
  return Object.fromEntries(await Promise.all(entries));
}
