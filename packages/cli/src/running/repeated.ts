import type { RunResult, Runtime } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { Hooks } from "../people/converse.ts";
import { note, warn } from "../print/streams.ts";

/** For `--idempotent`. If an earlier call began the run, this waits for it, and takes it over if its process has died. */
export async function startOrJoin(
  runtime: Runtime,
  { signal, onEvent }: Hooks,
  start: (hooks: Hooks) => Promise<RunResult>,
  isQuiet: boolean,
): Promise<RunResult> {
  let isNew = false;
  const result = await start({
    signal,
    onEvent(event, run) {
      isNew = true;
      return onEvent?.(event, run);
    },
  });
  if (isNew) return result;
  const { id, status } = result;
  const isRunning = status === "running";
  if (!isQuiet)
    note(`An earlier call began run ${id}. ${isRunning ? "Waiting for it." : "This is its result."}`, "dim");
  if (!isRunning && status !== "paused") return result;

  const { store, options } = runtime.engine;
  const stored = await store.get(id);
  // The earlier call may have died before it told the executor.
  if (isRunning && stored?.executor !== undefined) await options.executor?.wake(stored);
  const onWarning = (message: string): void => warn("host", message);
  const host = runtime.host({ accepts: (run) => run.id === id, onEvent, onWarning });
  try {
    return (await host.wait(id, { signal })) as RunResult;
  } catch (error) {
    if (!signal?.aborted) throw error;
    throw new GraphError("interrupted", `Stopped waiting for run ${id}, which is not cancelled.`);
  } finally {
    await host.close();
  }
}
