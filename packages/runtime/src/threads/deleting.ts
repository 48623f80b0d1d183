import { GraphError } from "@graph/spec/errors";
import { cancelAll, discardAll } from "../erasure/stopping.ts";
import type { RunStartEvent } from "../events.ts";
import type { StoredRun } from "../extensions/store.ts";
import type { Engine } from "../runs/engine.ts";
import { givenNamespace, storedNamespace } from "../runs/namespaces.ts";
import { isAlive } from "../stores/memory-search.ts";
import { dropSnapshots } from "../stores/reading.ts";
import { findThread, occupantOf, type ThreadName } from "./finding.ts";
import { voidTickets } from "./tickets.ts";
import type { ThreadOptions } from "./types.ts";

export async function deleteThread(engine: Engine, id: string, options: ThreadOptions): Promise<void> {
  const { store } = engine;
  const { namespace, thread } = await findThread(engine, "threads.delete()", id, options);
  if (engine.options.dryRun)
    throw new GraphError("invalid-call", "A runtime for dry runs leaves threads alone, so it deletes none.");
  const name = { namespace, thread };
  // First, or a message that waits would begin the thread anew.
  await voidTickets(engine, namespace, thread);
  const mockCopies = await mockCopiesOf(engine, name);
  const copies = await copiesOf(engine, name);
  const live = [(await occupantOf(store, name)) ?? [], copies, mockCopies].flat().filter(isAlive);
  await cancelAll(engine, live);
  for (const copy of mockCopies) await remove(engine, copy);
  await store.erase(name);
  dropSnapshots(store, namespace);
  await discardAll(engine, live);
}

/** The forks and dry runs that began with what the thread had. */
async function copiesOf({ store }: Engine, { namespace, thread }: ThreadName): Promise<StoredRun[]> {
  return (await store.list({ namespace, fromThread: thread })).filter((run) => run.fromThread === thread);
}

/** Mock forks of a real thread's runs, which hold its conversation, and are stored with the other mock runs. */
async function mockCopiesOf(engine: Engine, { namespace, thread }: ThreadName): Promise<StoredRun[]> {
  if (givenNamespace(namespace) !== namespace) return [];
  const copies: StoredRun[] = [];
  for (const run of await copiesOf(engine, { namespace: storedNamespace(namespace, true), thread })) {
    const [start] = await engine.store.events(run.id, 0, 1);
    if ((start as RunStartEvent | undefined)?.hasRealMemory) copies.push(run);
  }
  return copies;
}

async function remove({ store }: Engine, { id }: StoredRun): Promise<void> {
  const lease = (await store.get(id)) && (await store.acquire(id));
  if (lease) await store.remove(lease);
  else if (await store.get(id))
    throw new GraphError(
      "run-busy",
      `Run "${id}" is a mock fork of this thread, and has not stopped. Try again.`,
    );
}
