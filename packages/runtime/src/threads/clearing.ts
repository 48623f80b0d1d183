import { GraphError } from "@graph/spec/errors";
import type { JournalEvent, RunStartEvent } from "../events.ts";
import type { StoredRun } from "../extensions/store.ts";
import { cancelRun } from "../runs/cancel.ts";
import type { Engine } from "../runs/engine.ts";
import { executorFor } from "../runs/executor.ts";
import type { DriveOptions } from "../runs/options.ts";
import { findRun, planOf } from "../runs/reading.ts";
import { pause } from "../runs/resume.ts";
import { isDue, takeUpRun } from "../runs/takeover.ts";
import { isBeingChecked } from "../turns/guards.ts";
import { loggedIn } from "../turns/stored.ts";

// How a call that waits for a thread deals with the run that has it.

/** A tool that is stopped leaves nobody sure whether it took effect, so those in flight get this long to finish. */
const TOOL_GRACE_MS = 3000;
/** A message that is stopped before its guards are done is withheld from later models, so they get this long. */
const GUARD_GRACE_MS = 5000;

/** A run that began with variables of its own cannot go on without them. Any other must not get the caller's. */
async function optionsFor({ store }: Engine, id: string, env: DriveOptions["env"]): Promise<DriveOptions> {
  const [start] = env ? await store.events(id, 0, 1) : [];
  return (start as RunStartEvent | undefined)?.env ? { env } : {};
}

/** Follows the journal for the tool calls that have begun, and neither ended nor wait for approval. */
class CallsInFlight {
  readonly #byTask = new Map<number, Set<string>>();
  readonly #asked = new Set<string>();

  get isEmpty(): boolean {
    return [...this.#byTask.values()].every(({ size }) => size === 0);
  }

  hear(event: JournalEvent): void {
    switch (event.event) {
      case "tool_call":
        this.#add(event);
        break;
      case "answer":
        if (this.#asked.delete(event.id)) this.#add(event);
        break;
      case "wait":
        if (event.kind === "approval") this.#asked.add(event.id);
        this.#byTask.get(event.task)?.delete(event.call);
        break;
      // The calls inside a graph that is a tool count for themselves.
      case "graph_call":
      case "tool_result":
        this.#byTask.get(event.task)?.delete(event.call);
        break;
      case "result":
      case "failure":
      case "aborted":
        this.#byTask.delete(event.task);
        break;
      case "run_pause":
      case "run_end":
        this.#byTask.clear();
    }
  }

  #add({ task, call }: { task: number; call: string }): void {
    this.#byTask.set(task, (this.#byTask.get(task) ?? new Set<string>()).add(call));
  }
}

async function letToolsFinish(engine: Engine, id: string): Promise<void> {
  const calls = new CallsInFlight();
  for (let read = 0, until = Date.now() + TOOL_GRACE_MS; Date.now() < until; await pause()) {
    engine.assertOpen();
    const events = await engine.store.events(id, read);
    read += events.length;
    for (const event of events) calls.hear(event);
    if (calls.isEmpty) return;
  }
}

async function letGuardsFinish(engine: Engine, run: StoredRun): Promise<void> {
  const { store } = engine;
  const plan = await planOf(engine, run);
  if (plan.format !== undefined) return;
  const journal: JournalEvent[] = [];
  for (const until = Date.now() + GUARD_GRACE_MS; Date.now() < until; await pause()) {
    engine.assertOpen();
    if ((await findRun(engine, run.id)).status !== "running") return;
    const added = await store.events(run.id, journal.length);
    if (added.length === 0) continue;
    for (const event of added) journal.push(event);
    const { log, events } = await loggedIn(store, run.id, journal, { reveal: (text) => text });
    if (!isBeingChecked(plan, log, (events[0] as RunStartEvent).input)) return;
  }
}

/** Resolves once the run has ended, or the caller has given up before it was told to. */
export async function interrupt(
  engine: Engine,
  run: StoredRun,
  { env, signal }: DriveOptions,
): Promise<void> {
  if (run.executor !== undefined) executorFor(engine, run);
  await letGuardsFinish(engine, run);
  await letToolsFinish(engine, run.id);
  if (!signal?.aborted) await cancelRun(engine, run.id, await optionsFor(engine, run.id, env), true);
}

/** Goes on with the run if its holder has died or its time has come, unless a host here sees to that. */
export async function keepGoing(engine: Engine, run: StoredRun, env: DriveOptions["env"]): Promise<void> {
  if (engine.hosts.size > 0 || !isDue(run, engine.now())) return;
  await takeUpRun(engine, run.id, await optionsFor(engine, run.id, env), true).catch((error: unknown) => {
    if (GraphError.is(error) && error.code === "too-many-runs") return;
    if (!GraphError.is(error) || /^(closed|store-|unknown-run|lease-lost)/.test(error.code)) throw error;
    throw new GraphError(
      "thread-busy",
      `The thread "${run.thread}" is taken by run "${run.id}", which no process holds and which cannot go on here. ${error.message}`,
    );
  });
}
