import type { Lease, Store, StoredRun } from "../extensions/store.ts";
import { givenNamespace } from "../runs/namespaces.ts";
import { storeErrors } from "../stores/errors.ts";
import { readBudget } from "./record.ts";

// A namespace's `maxRuns` counts the runs that are running. One that is paused takes no process's slot, perhaps for days,
// so it gives up its own, and needs one again to go on.

type Site = { store: Store; now(): number };

/** By lease, what gives back a slot that no step has used. */
const unused = new WeakMap<Lease, () => unknown>();

/** `namespace` is as it is stored. Mock runs have the same limit, and count among themselves. */
export async function maxRunsOf(site: Site, namespace: string): Promise<number | undefined> {
  return (await readBudget(site.store, givenNamespace(namespace), site.now()))?.maxRuns;
}

/** For a caller that cannot take the slot itself. Throws `too-many-runs` if the run would find none now. */
export async function checkSlot(site: Site, { namespace, status }: StoredRun): Promise<void> {
  const limit = status === "running" ? undefined : await maxRunsOf(site, namespace);
  if (limit !== undefined && (await site.store.list({ namespace, status: "running", limit })).length >= limit)
    throw storeErrors.tooManyRuns(limit);
}

/** Counts a held run as running, if it has paused or failed and its namespace has a limit. Throws `too-many-runs`. */
export async function takeSlot(site: Site, lease: Lease, namespace: string): Promise<void> {
  const { store } = site;
  const maxLive = await maxRunsOf(site, namespace);
  if (maxLive === undefined) return;
  const inboxRead = (await store.inbox(lease.id)).length;
  const stored = await store.get(lease.id);
  if (stored?.status !== "paused" && stored?.status !== "failed") return;
  const { length, status, updatedAt, wakeAt } = stored;
  await store.append(lease, length, [], { progress: { status: "running", updatedAt: site.now() }, maxLive });
  unused.set(lease, () =>
    store.append(lease, length, [], { progress: { status, updatedAt, wakeAt }, inboxRead }),
  );
}

/** Call it before a lease is released. It puts back the status of a run that took a slot and did not go on. */
export function returnSlot(lease: Lease): Promise<unknown> | undefined {
  const giveBack = unused.get(lease);
  // The store refuses this if the journal has grown. If it fails otherwise, the run is taken over.
  return giveBack && (async () => giveBack())().catch(() => {});
}
