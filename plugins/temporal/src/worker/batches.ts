import { setTimeout as sleep } from "node:timers/promises";
import { type ErrorInfo, GraphError, type JournalEvent, type RunChanges, type Store } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { Batch } from "../protocol.ts";
import type { RunAccess } from "./run-access.ts";
import type { WorkerApi } from "./worker-api.ts";

const FIRST_PAUSE_MS = 2;
const LONGEST_PAUSE_MS = 200;
/** Of one write, by a store that meanwhile answers reads and gives leases. */
const MOST_REFUSALS = 5;
const FIRST_REFUSAL_PAUSE_MS = 250;
/** The write is at odds with what the store has, which is no fault of the store's. */
const CONFLICT = /^(lease-lost|unknown-run|thread-(busy|moved)|too-many-runs)$/;

const refused = (error: unknown): ErrorInfo => ({
  code: "store-refused",
  message: `The store refused the run's next step ${MOST_REFUSALS} times. Work that had just ended will be done again if you resume the run. The store said: ${messageOf(error)}`,
});

/** Gives the key of a text that is kept for the run. If the store is down, that is what it rejects with. */
export async function storeText(api: WorkerApi, id: string, text: string): Promise<string> {
  for (let refusals = 1; ; refusals++) {
    try {
      return await api.keepText(id, text);
    } catch (error) {
      const { code = "" } = GraphError.is(error) ? error : {};
      if (CONFLICT.test(code) || /^store-(unavailable|locked)$/.test(code)) throw error;
      // A store that cannot even give a lease is down or full.
      const lease = await api.store.acquire(id);
      if (lease) await api.store.release(lease);
      if (refusals === MOST_REFUSALS) throw new GraphError("store-refused", refused(error).message);
    }
    await sleep(FIRST_REFUSAL_PAUSE_MS * 2 ** (refusals - 1));
  }
}

/** The changes of several batches as one: lists add up, and otherwise the last value stands. */
function changesOf(batches: readonly Batch[]): RunChanges | undefined {
  const all = batches.flatMap(({ changes }) => changes ?? []);
  if (all.length === 0) return undefined;
  const merged: Record<string, unknown> = {};
  for (const [key, value] of all.flatMap(Object.entries))
    merged[key] = Array.isArray(value) ? ((merged[key] ?? []) as unknown[]).concat(value) : value;
  return merged;
}

/**
 * Adds those of the batches that the journal lacks. Several workers may have the same ones, so the lease is held
 * only for the write, and what is there already is compared.
 */
export async function storeBatches(
  store: Store,
  id: string,
  access: RunAccess,
  batches: readonly Batch[],
): Promise<void> {
  const [first] = batches;
  if (!first) return;
  const events = batches.flatMap((batch) => batch.events);
  const diverged = (): GraphError =>
    new GraphError("lease-lost", `The journal of run "${id}" has gone on without this workflow.`);
  // Error messages are left out: each worker hides the credentials in them under its own names for those.
  const textOf = (event: JournalEvent): string =>
    JSON.stringify("error" in event ? { ...event, error: event.error?.code } : event);
  const isOurs = (stored: JournalEvent, index: number): boolean =>
    index >= events.length || textOf(stored) === textOf(events[index] as JournalEvent);

  let lostAt: number | undefined;
  let refusals = 0;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    const known = await access.events(first.after);
    if (!known.every(isOurs)) throw diverged();
    if (known.length >= events.length) return;
    const length = first.after + known.length;
    const lease = await store.acquire(id);
    if (!lease) {
      await sleep(pauseMs);
      continue;
    }
    try {
      const changes = changesOf(batches.filter(({ after }) => after >= length));
      await access.append(lease, length, events.slice(known.length), changes);
      return;
    } catch (error) {
      const { code = "" } = GraphError.is(error) ? error : {};
      if (code === "lease-lost" && lostAt !== length) {
        lostAt = length;
        continue;
      }
      // Lost twice at one length, the journal is shorter than the workflow thinks: it was restored from a backup.
      if (CONFLICT.test(code)) throw error;
      if (++refusals === MOST_REFUSALS) {
        // If the store cannot take even this, it is down or full. Then the caller waits for it, and loses nothing.
        await access.giveUp(lease, refused(error));
        throw diverged();
      }
    } finally {
      try {
        await store.release(lease);
      } catch {
        // What became of the write matters more.
      }
    }
    await sleep(FIRST_REFUSAL_PAUSE_MS * 2 ** (refusals - 1));
  }
}
