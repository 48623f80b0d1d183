import { GraphError } from "@graph/spec/errors";
import type { JournalEvent } from "../../events.ts";
import type { RunChanges } from "../../extensions/store.ts";
import type { Engine } from "../../runs/engine.ts";
import { release } from "../../runs/holding.ts";
import type { Environment } from "../../secrets/environment.ts";
import { RunStore, revealEvents } from "../../secrets/events.ts";
import type { Batch } from "../protocol.ts";

const FIRST_PAUSE_MS = 2;
const LONGEST_PAUSE_MS = 200;

function changesOf(batches: readonly Batch[]): RunChanges | undefined {
  const all = batches.flatMap(({ changes }) => changes ?? []);
  if (all.length === 0) return undefined;
  return {
    progress: all.findLast(({ progress }) => progress)?.progress,
    threadLength: all.find(({ threadLength }) => threadLength !== undefined)?.threadLength,
    thread: all.findLast(({ thread }) => thread)?.thread,
    memory: all.flatMap(({ memory = [] }) => memory),
  };
}

/**
 * Adds those of the batches that the journal lacks. Several workers may have the same ones, so the lease is held
 * only for the write, and what is there already is compared.
 */
export async function storeBatches(
  engine: Engine,
  id: string,
  batches: readonly Batch[],
  environment: Environment,
): Promise<void> {
  const { store } = engine;
  const [first] = batches;
  if (!first) return;
  const events = batches.flatMap((batch) => batch.events);
  const diverged = (): GraphError =>
    new GraphError("lease-lost", `The journal of run "${id}" has gone on without this holder.`);
  // Workers may know one credential by two names, and each hides those in an error's message for good.
  const textOf = (event: JournalEvent): string =>
    JSON.stringify("error" in event ? { ...event, error: event.error?.code } : event);
  const isOurs = (stored: JournalEvent, index: number): boolean =>
    index >= events.length || textOf(stored) === textOf(events[index] as JournalEvent);

  let refusedAt: number | undefined;
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    const known = revealEvents(await store.events(id, first.after), environment);
    if (!known.every(isOurs)) throw diverged();
    if (known.length >= events.length) return;
    const length = first.after + known.length;
    const lease = await store.acquire(id);
    if (!lease) {
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
      continue;
    }
    try {
      const changes = changesOf(batches.filter(({ after }) => after >= length));
      await new RunStore(store, environment).append(lease, length, events.slice(known.length), changes);
      return;
    } catch (error) {
      // Twice at one length, the journal is shorter than the holder thinks: it was restored from a backup.
      if (!GraphError.is(error) || error.code !== "lease-lost" || refusedAt === length) throw error;
      refusedAt = length;
    } finally {
      await release(engine, lease);
    }
  }
}
