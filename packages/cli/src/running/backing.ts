import type { TemporalOptions } from "@graph/plugin-temporal";
import type { Executor, RuntimeOptions } from "@graph/runtime";
import { usageError } from "../errors.ts";
import type { RuntimeFlags, TemporalFlags } from "../flags.ts";
import { warn } from "../print/streams.ts";
import { isKept, openStore } from "./store.ts";

/** What a runtime stands on, outside this process. */
export interface Backing {
  options: Pick<RuntimeOptions, "store" | "executor" | "listeners">;
  /** Sends the last spans. Call it once the runtime has closed. */
  close(): Promise<void>;
}

export async function openBacking(flags: RuntimeFlags): Promise<Backing> {
  checkTemporalFlags(flags);
  if (flags.durability === "power" && !isKept(flags))
    throw usageError(
      "--store memory keeps nothing through a power cut. Give --store a path, or leave out --durability.",
    );
  const store = await openStore(flags);
  const isTraced = Object.keys(process.env).some((name) => name.startsWith("OTEL_"));
  const telemetry = isTraced
    ? await (await import("@graph/plugin-otel")).otelFromEnv((message) => warn("telemetry", message))
    : undefined;
  return {
    options: { store, executor: executorOf(flags), listeners: telemetry && [telemetry.listener] },
    close: async () => telemetry?.close(),
  };
}

function checkTemporalFlags(flags: RuntimeFlags): void {
  const isOnTemporal = flags.isWorker || flags.temporal;
  if (isOnTemporal && !isKept(flags))
    throw usageError(
      "Temporal's workers must share the store, so it cannot be in memory. Give --store a URL or a path.",
    );
  if (!isOnTemporal && (flags.taskQueue ?? flags.temporalNamespace) !== undefined)
    throw usageError("--task-queue and --temporal-namespace are for --temporal ADDRESS.");
}

export const temporalOptionsOf = ({
  temporal,
  temporalNamespace,
  taskQueue,
}: TemporalFlags): TemporalOptions => ({
  address: temporal || undefined,
  namespace: temporalNamespace,
  taskQueue,
});

/** New runs go to Temporal only if the flags say so. A run that is there already can be reached without them. */
function executorOf(flags: TemporalFlags): Executor {
  let loading: Promise<Executor> | undefined;
  const load = (): Promise<Executor> => {
    loading ??= import("@graph/plugin-temporal").then(({ temporal }) => temporal(temporalOptionsOf(flags)));
    return loading;
  };
  return {
    apiVersion: 1,
    place: async () => (flags.temporal ? (await load()).place() : undefined),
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
