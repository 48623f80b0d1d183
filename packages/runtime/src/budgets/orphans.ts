import type { Store, StoredRun } from "../extensions/store.ts";

const PAGE = 500;

/** Ends the reservations that no call will settle: those of runs that have lost their holder, or are not running. */
export async function endOrphans(store: Store, namespace: string, now: number): Promise<void> {
  // First, since a later holder's are not to be touched.
  const names = await store.reservations(namespace);
  const running = new Set((await store.list({ namespace, status: "running" })).map(({ id }) => id));
  const over = names.filter(({ run }) => !running.has(run));
  if (over.length > 0) await store.endReservations(namespace, over);

  const owners = new Set(names.map(({ run }) => run));
  let after: StoredRun | undefined;
  do {
    const { runs } = await store.due({ now, limit: PAGE, after });
    for (const { id } of runs.filter((run) => run.namespace === namespace && owners.has(run.id))) {
      // With the lease, a holder that was only cut off can send no more calls.
      const lease = await store.acquire(id);
      if (!lease) continue;
      try {
        await store.endReservations(
          namespace,
          names.filter(({ run }) => run === id),
        );
      } finally {
        await store.release(lease);
      }
    }
    after = runs[PAGE - 1];
  } while (after);
}
