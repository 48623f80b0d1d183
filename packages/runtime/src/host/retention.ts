import { GraphError, messageOf } from "@graph/spec/errors";
import { durationMs } from "../durations.ts";
import type { StoredRun } from "../extensions/store.ts";
import type { Engine } from "../runs/engine.ts";
import { summaryOf } from "../runs/namespaces.ts";
import { pruning } from "../runs/prune.ts";
import type { Calls } from "./calls.ts";
import type { HostOptions } from "./options.ts";

const LONGEST_REST_MS = 60_000;

export function retainedMs(retain: unknown): number {
  const ms = durationMs(retain);
  if (ms >= 1000) return ms;
  throw new GraphError(
    "invalid-call",
    '"retain" must be a number and a unit, such as "12h" or "30d", and at least "1s".',
  );
}

/** Prunes the runs that ended over `ms` ago, at once and then regularly. Gives the function that stops it. */
export function keepPruning(engine: Engine, calls: Calls, ms: number, { accepts }: HostOptions): () => void {
  const isOurs = accepts && ((run: StoredRun): boolean => accepts(summaryOf(run)));
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isFailing = false;
  async function tick(): Promise<void> {
    try {
      for await (const _id of pruning(engine, { before: engine.now() - ms }, isOurs))
        if (calls.isClosed) return;
      isFailing = false;
    } catch (error) {
      if (!isFailing && !calls.isClosed) calls.warn(`Cannot prune old runs: ${messageOf(error)}`);
      isFailing = true;
    }
    if (!calls.isClosed) later(Math.min(ms / 2, LONGEST_REST_MS));
  }
  function later(restMs: number): void {
    timer = setTimeout(tick, restMs);
    // A browser's timer is a number.
    Object(timer).unref?.();
  }
  later(0);
  return () => clearTimeout(timer);
}
