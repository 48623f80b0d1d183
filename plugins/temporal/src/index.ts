import { checkOptions, type Executor, type Runtime } from "@graph/runtime";
import { loadSdk } from "./sdk.ts";
import { readSettings, type TemporalOptions, type WorkerOptions } from "./settings.ts";
import type { TemporalWorker } from "./worker/worker.ts";

export type { TemporalOptions, TemporalWorker, WorkerOptions };

const OPTIONS = ["address", "namespace", "taskQueue", "apiKey", "tls"];

/** For a runtime's `executor`: its runs are held by workflows, and their work is done by workers that share its store. */
export function temporal(options: TemporalOptions = {}): Executor {
  checkOptions("temporal()", options, OPTIONS);
  const settings = readSettings(options);
  let loading: Promise<Executor> | undefined;
  const load = (): Promise<Executor> => {
    loading ??= loadSdk(() => import("./client.ts")).then(
      ({ TemporalExecutor }) => new TemporalExecutor(settings),
    );
    return loading;
  };
  return {
    apiVersion: 1,
    place: async () => (await load()).place(),
    wake: async (run) => (await load()).wake(run),
    inspect: async (run) => (await load()).inspect(run),
    discard: async (run) => (await load()).discard?.(run),
    close: () =>
      loading?.then(
        (executor) => executor.close(),
        () => {},
      ),
  };
}

/** Takes work from the task queue, and does it with the providers, tools, handlers and store of `runtime`. */
export async function startWorker(runtime: Runtime, options: WorkerOptions = {}): Promise<TemporalWorker> {
  checkOptions("startWorker()", options, [
    ...OPTIONS,
    "slots",
    "heartbeatSeconds",
    "graceSeconds",
    "onWarning",
  ]);
  const settings = readSettings(options);
  return (await loadSdk(() => import("./worker/worker.ts"))).start(runtime, settings, options);
}
