import type { ErrorInfo } from "@graph/spec/errors";
import { takeSlot } from "../budgets/slots.ts";
import type { StoredRun } from "../extensions/store.ts";
import type { RunResult } from "../result.ts";
import { giveUp } from "./ending.ts";
import type { Engine } from "./engine.ts";
import { release, uncountTakeover } from "./holding.ts";
import type { DriveOptions } from "./options.ts";
import { checkToGoOn, findRun, openRun } from "./reading.ts";
import { resultNow } from "./results.ts";
import { prepare, withLease } from "./resume.ts";

export const MOST_TAKEOVERS = 3;

export const TOO_MANY_TAKEOVERS: ErrorInfo = {
  code: "too-many-takeovers",
  message: `The run was taken over ${MOST_TAKEOVERS} times without getting further: each time its process died, or its result could not be stored. The work in flight may have happened each time. Mend the cause, and then resume the run.`,
};

export function isDue({ status, wakeAt = Infinity, executor }: StoredRun, now: number): boolean {
  return executor === undefined && (status === "running" || (status === "paused" && wakeAt <= now));
}

/**
 * Goes on with a run whose holder has died or whose time has come. Undefined if it is not such a run.
 * A host does without the result of one that it gives up, since the replay may be what kills each process.
 */
export async function takeUpRun(
  engine: Engine,
  id: string,
  options: DriveOptions,
  isHost = false,
): Promise<RunResult | undefined> {
  const { store, modes } = engine;
  const found = await findRun(engine, id);
  if (!isDue(found, engine.now()) || !modes.allows(found.mode)) return undefined;
  const lease = await store.acquire(id);
  if (!lease) return undefined;

  let stored: StoredRun | undefined;
  try {
    const current = await findRun(engine, id);
    // Its holder may have finished just before the lease was ours.
    if (!isDue(current, engine.now())) return undefined;
    if (current.takeovers >= MOST_TAKEOVERS) {
      await giveUp(engine, lease, TOO_MANY_TAKEOVERS, options);
      return isHost ? undefined : await resultNow(engine, id, options);
    }
    if (current.status === "paused") await takeSlot(engine, lease, current.namespace);
    stored = current;
  } finally {
    if (!stored) await release(engine, lease);
  }
  const { length, takeovers } = stored;
  return withLease(engine, lease, options, async () => {
    // Before the replay and the run's modules, either of which may be what kills the process.
    await store.append(lease, length, [], { takeovers: takeovers + 1 });
    try {
      const opened = await openRun(engine, id, options);
      await checkToGoOn(engine, opened);
      return await prepare(engine, opened, "take up");
    } catch (error) {
      // Another process may have what this one lacks.
      await uncountTakeover(engine, lease);
      throw error;
    }
  });
}
