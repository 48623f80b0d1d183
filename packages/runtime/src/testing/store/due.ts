import type { NewRun, RunChanges, Store, StoredRun } from "../../extensions/store.ts";
import { same } from "../assertions.ts";
import { becomes, type Checks, change, idsOf, NOW, start, take } from "./samples.ts";

const pauses = (wakeAt?: number, inboxRead = 0): RunChanges => ({
  progress: { status: "paused", updatedAt: NOW, wakeAt },
  inboxRead,
});

/** Makes a run that nobody holds. */
async function leave(store: Store, id: string, changes: RunChanges, fields?: Partial<NewRun>): Promise<void> {
  const lease = await start(store, id, fields);
  await change(store, lease, changes);
  await store.release(lease);
}

const dueAt = async (store: Store, now: number): Promise<string> =>
  idsOf((await store.due({ now, limit: 99 })).runs);

export const dueChecks: Checks = {
  async "a run is due if it is running or its time has come, the longest overdue first"({ store, other }) {
    same(await other.due({ now: NOW, limit: 9 }), { runs: [] }, "An empty store");
    await leave(store, "late", pauses(NOW + 5));
    await leave(store, "left", {}, { createdAt: NOW + 3 });
    await leave(store, "early", pauses(NOW + 1));
    await leave(store, "later", pauses(NOW + 9));
    await leave(store, "asks", pauses());
    await leave(store, "far", {}, { executor: "far://away" });
    await leave(store, "far-paused", pauses(NOW + 6), { executor: "far://away" });
    for (const status of ["ok", "failed", "cancelled"] as const)
      await leave(store, status, { progress: { status, updatedAt: NOW, wakeAt: NOW + 7 } });
    const expected: [number, string, number | undefined][] = [
      [NOW, "left", NOW + 1],
      [NOW + 5, "early left late", NOW + 9],
      [NOW + 9, "early left late later", undefined],
    ];
    for (const [now, ids, next] of expected) {
      const due = await other.due({ now, limit: 9 });
      same([idsOf(due.runs), due.next], [ids, next], `What is due after ${now - NOW} ms, and the next time`);
    }
    const first = { runs: [await other.get("early")], next: NOW + 9 };
    same(await other.due({ now: NOW + 5, limit: 1 }), first, "A page of one");
  },

  async "a run that is held is not due"({ store, other }) {
    const leases = [await start(store, "a"), await start(other, "b")] as const;
    await change(other, leases[1], pauses(NOW + 1));
    same([await dueAt(store, NOW + 1), await dueAt(other, NOW + 1)], ["", ""], "While they are held");
    await store.release(leases[0]);
    await other.release(leases[1]);
    same(await dueAt(store, NOW + 1), "a b", "Once they are released");
    await take(other, "a");
    await other.remove(await take(other, "b"));
    same(await dueAt(store, NOW + 1), "", "Once they are acquired or removed");
  },

  async "pages give each run once, while some of them are taken up"({ store, other }) {
    const ids = ["b", "A", "d", "a", "é", "c", "B"];
    for (const [index, id] of ids.entries()) await leave(store, id, index % 3 ? pauses(NOW) : {});
    const seen: StoredRun[] = [];
    for (const _ of ids) {
      const { runs } = await other.due({ now: NOW, limit: 2, after: seen.at(-1) });
      seen.push(...runs);
      if (runs[1]) await change(store, await take(store, runs[1].id), becomes("ok"));
    }
    same(seen.map(({ id }) => id).sort(), ids.toSorted(), "The runs of all pages");
  },

  async "a post makes a paused run due, until a holder has run it again"({ store, other }) {
    await leave(store, "r", pauses(NOW + 99));
    await leave(store, "far", pauses(), { executor: "far://away" });
    await leave(store, "failed", becomes("failed"));
    for (const id of ["r", "far", "failed"]) await other.post(id, { key: "k", at: NOW + 1 });
    await other.post("r", { key: "second", at: NOW + 2 });
    same(
      (await store.list()).map(({ wakeAt }) => wakeAt ?? null),
      [null, null, NOW + 1],
      "The times to wake",
    );
    await other.release(await take(other, "r"));
    same(await dueAt(store, NOW + 1), "r", "After a holder that did nothing");

    const lease = await take(store, "r");
    await change(store, lease, becomes("running"));
    await change(store, lease, pauses(NOW + 99, 2));
    await store.release(lease);
    await other.post("r", { key: "k", at: NOW + 3 });
    same(await other.due({ now: NOW + 3, limit: 9 }), { runs: [], next: NOW + 99 }, "After a repeated post");
  },

  async "a post that its holder has not read when it pauses makes a run due"({ store, other }) {
    const ids = ["before", "0", "1", "2", "3", "4", "5", "6", "7"];
    for (const id of ids) {
      const lease = await start(store, id);
      const posting = other.post(id, { key: "k", at: NOW });
      if (id === "before") await posting;
      await Promise.all([posting, store.append(lease, 1, [], pauses())]);
      await store.release(lease);
    }
    same((await dueAt(other, NOW)).split(" ").sort(), ids.toSorted(), "The runs that are due");
  },
};
