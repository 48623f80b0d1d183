import { GraphError } from "@graph/spec/errors";
import { type Plan, upgradePlan } from "@graph/spec/plan";
import type { JournalEvent } from "../events.ts";
import type { StoredRun } from "../extensions/store.ts";
import { type Program, settingOf } from "../program.ts";
import { replay, startOf } from "../scheduler/replay.ts";
import type { Run, Setting } from "../scheduler/run.ts";
import type { Environment } from "../secrets/environment.ts";
import { storeErrors } from "../stores/errors.ts";
import { readThread, restoreEvents } from "../stores/reading.ts";
import { namespaceOf } from "../stores/restore.ts";
import type { RunStore } from "../stores/run-store.ts";
import type { Engine } from "./engine.ts";
import type { DriveOptions } from "./options.ts";
import { checkFolder, checkVariables } from "./preconditions.ts";

/** A run with its state rebuilt. */
export interface ReplayedRun {
  program: Program;
  run: Run;
  /** With its credentials filled in, as far as `environment` has them. */
  journal: readonly JournalEvent[];
  environment: Environment;
  /** Absent if it has just been created. */
  stored?: StoredRun;
  /** What created it, which knows the large values that the store has for it. */
  store?: RunStore;
}

/** All that a replay of a run needs. */
export interface StoredRunData extends Pick<ReplayedRun, "program" | "environment"> {
  stored: StoredRun;
  setting: Setting;
  journal: JournalEvent[];
}

export async function findRun(engine: Engine, id: string): Promise<StoredRun> {
  engine.assertOpen();
  if (typeof id !== "string")
    throw new GraphError("invalid-call", 'Name the run by its id, which is text: the "id" of its result.');
  const stored = await engine.store.get(id);
  if (!stored) throw storeErrors.unknownRun(id);
  return stored;
}

export async function planOf({ store }: Engine, { id, planHash }: StoredRun): Promise<Plan> {
  const plan = await store.plan(planHash);
  if (!plan) throw new GraphError("corrupt-journal", `The store has lost the plan of run "${id}".`);
  return upgradePlan(plan);
}

/** Without `resuming`, it is only to be looked at, and has no variables of its own. */
export async function readRun(engine: Engine, id: string, resuming?: DriveOptions): Promise<StoredRunData> {
  return readStored(engine, await findRun(engine, id), resuming).finally(() => namespaceOf(engine.store, id));
}

async function readStored(
  engine: Engine,
  stored: StoredRun,
  resuming?: DriveOptions,
): Promise<StoredRunData> {
  const { store, programs, environments } = engine;
  const { id, namespace, thread, threadLength } = stored;
  const events = await store.events(id);
  const start = startOf(id, events);
  const program = await programs.ofRun(
    stored,
    await planOf(engine, stored),
    start.dir,
    resuming !== undefined,
  );
  const given =
    resuming && (await environments.variablesFor({ ...stored, thread: thread ?? start.thread }, resuming));
  const environment = environments.create(program.credentials, given, start);
  const carried =
    thread === undefined ? [] : await readThread(store, namespace, thread, environment, threadLength);
  const journal = await restoreEvents(store, id, events, environment);
  return { stored, program, environment, setting: settingOf(program, stored, carried), journal };
}

/** Replays the run, or its first `length` events. */
export async function openRun(
  engine: Engine,
  id: string,
  resuming?: DriveOptions,
  length?: number,
): Promise<ReplayedRun> {
  const { stored, program, environment, setting, journal } = await readRun(engine, id, resuming);
  try {
    return { program, journal, environment, stored, run: replay(setting, journal, length) };
  } catch (error) {
    // With `${NAME}` in place of a value, a replay may go another way.
    checkVariables(id, [], environment);
    throw error;
  }
}

/** Throws unless a stored run can go on here as it began. */
export async function checkToGoOn(
  { extensions, programs }: Engine,
  { run, program, journal, environment }: ReplayedRun,
): Promise<void> {
  checkVariables(run.id, journal, environment);
  await checkFolder(extensions.platform, run.id, run.start, program);
  await programs.check(program, journal);
}
