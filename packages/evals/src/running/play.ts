import type { JournalEvent, RunResult, Store } from "@graph/runtime";
import { nodePlatform, restoreEvents, withoutCredentials } from "@graph/runtime/internal";
import {
  type Given,
  type RunStartEvent,
  readThread,
  ScriptedRun,
  shown,
  type TestOptions,
} from "@graph/runtime/internal/evaluations";
import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { hashOf, type StoredRun } from "../stored/format.ts";
import { inTime } from "./abort.ts";
import { RunBroker, type Shared } from "./run-broker.ts";
import { Samples } from "./samples.ts";
import type { Subject } from "./subject.ts";
import { unansweredIn } from "./unanswered.ts";

export interface Stage {
  shared: Shared;
  options: TestOptions;
  signal: AbortSignal;
}

export interface Played extends Pick<RunBroker, "spent" | "byNode"> {
  output?: Json;
  error?: ErrorInfo;
  /** The evaluation's limits are the cause of the error. */
  isStopped: boolean;
  /** The commands and tools that gave a placeholder. */
  placeholders: string[];
  /** Read only if it is to be stored. */
  journal(): Promise<Pick<StoredRun, "run" | "events">>;
}

/** With its large values, its memory and its thread, so that it needs no store. Credentials are `${NAME}`. */
async function journalIn(store: Store, id: string): ReturnType<Played["journal"]> {
  const stored = await store.get(id);
  if (!stored) return { events: [] };
  const { graph, planHash, namespace, thread, threadLength, createdAt, mode } = stored;
  const [first, ...rest] = await restoreEvents(store, id, await store.events(id));
  const { memoryVersions: _versions, ...start } = first as RunStartEvent;
  if (thread !== undefined)
    start.carried = await readThread(store, namespace, thread, { reveal: shown }, threadLength);
  const events: JournalEvent[] = [start, ...rest];
  return { run: { id, graph, planHash, namespace, threadLength: 0, createdAt, mode }, events };
}

/** Runs a graph once. Runs with the same `scope` share their answers. It rejects only if the evaluation must stop. */
export async function play(
  { shared, options, signal }: Stage,
  subject: Subject,
  script: Given,
  scope: unknown,
): Promise<Played> {
  signal.throwIfAborted();
  // A prompt may have the run's id, so it is the same each time. Live tools get their idempotency keys from it.
  const id = `row-${hashOf([script.input ?? null, scope]).slice(0, 16)}`;
  const broker = new RunBroker(shared, new Samples(shared.replies, scope, id));
  const run = new ScriptedRun({
    subject,
    given: { ...script, id },
    platform: nodePlatform,
    options,
    sdkTools: subject.sdkTools,
    models: {
      broker,
      paces: shared.paces,
      get state() {
        return broker.state;
      },
    },
  });
  // Not a cancel, whose `finally` nodes would go on to call models.
  const stop = (): unknown => run.close();
  signal.addEventListener("abort", stop);
  let ending: Pick<Played, "output" | "error">;
  try {
    const result: RunResult = withoutCredentials(
      await inTime(script.timeoutMs, "The run", run.play(undefined, subject.plan)),
    );
    const error = broker.stop ?? unansweredIn(run, result, subject) ?? result.error;
    ending = error ? { error } : { output: result.output };
  } catch (error) {
    signal.throwIfAborted();
    if (!GraphError.is(error)) throw error;
    ending = { error: { code: error.code, message: error.message } };
  } finally {
    signal.removeEventListener("abort", stop);
    await run.close();
  }
  return {
    ...ending,
    isStopped: broker.stop !== undefined,
    spent: broker.spent,
    byNode: broker.byNode,
    placeholders: [...run.standIns.unscripted],
    journal: () => journalIn(run.store, id),
  };
}
