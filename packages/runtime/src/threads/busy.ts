import { GraphError } from "@graph/spec/errors";
import type { Engine } from "../runs/engine.ts";
import { storedNamespace } from "../runs/namespaces.ts";
import type { RunOptions } from "../runs/options.ts";
import type { Place } from "./line.ts";

/** One promise for all calls, which then go on in the order in which they were made. */
let loading: Promise<typeof import("./line.ts")> | undefined;

/** Calls `start` as `onBusy` says. With a place, it must await its `turn` before it reads the thread, and `leave` once its run is stored. */
export function inTurn<T>(
  engine: Engine,
  options: RunOptions,
  start: (place?: Place) => Promise<T>,
): Promise<T> {
  const { onBusy = "reject", thread, namespace = "default" } = options;
  if (!["reject", "queue", "interrupt"].includes(onBusy))
    throw new GraphError("invalid-call", '"onBusy" must be "reject", "queue" or "interrupt".');
  if (onBusy === "reject" || thread === undefined || engine.options.dryRun || options.dryRun) return start();
  const name = {
    thread,
    namespace: storedNamespace(namespace, (options.mock ?? engine.options.mock) !== undefined),
  };
  loading ??= import("./line.ts");
  return loading.then(async ({ Line }) => {
    const place = Line.join(engine, name, options);
    try {
      for (;;) {
        try {
          return await start(place);
        } catch (error) {
          if (!GraphError.is(error) || error.code !== "thread-busy") throw error;
          place.requireInLine(error);
        }
      }
    } finally {
      place.leave();
    }
  });
}
