import type { RunFilter, Store, StoredRun } from "../../extensions/store.ts";
import { same } from "../assertions.ts";
import { becomes, type Checks, change, idsOf, NOW, start } from "./samples.ts";

/** All that `filter` finds, read two at a time. */
async function paged(store: Store, filter: RunFilter): Promise<string> {
  const runs: StoredRun[] = [];
  for (let page = 0; page < 6; page++)
    runs.push(...(await store.list({ ...filter, limit: 2, after: runs.at(-1) })));
  return idsOf(runs);
}

export const searchChecks: Checks = {
  async "pages give each run once, also within one millisecond"({ store, other }) {
    for (const [id, age] of Object.entries({ b: 1, f: 0, c: 1, a: 1, e: 2, d: 1, g: 1 }))
      await start(store, id, { createdAt: NOW - age, graph: id === "a" ? "other" : "g" });
    same(await paged(other, {}), "f g d a c b e", "The pages");
    same(await paged(other, { graph: "g", waiting: false }), "f g d c b e", "The pages of one graph");
  },

  async "a page follows a run that has been removed"({ store, other }) {
    await start(store, "old", { createdAt: NOW - 1 });
    await start(store, "twin");
    const lease = await start(store, "r");
    await start(store, "new", { createdAt: NOW + 1 });
    const after = await store.get("r");
    await store.remove(lease);
    same(idsOf(await other.list({ after })), "twin old", "The page");
  },

  async "the live runs that wait come by page, the longest waiting first"({ store, other }) {
    for (const [id, since] of Object.entries({
      c: 3,
      a: 1,
      failed: 0,
      answered: 0,
      b: 2,
      d: 4,
      e: 4,
      f: 4,
    })) {
      const lease = await start(store, id, { graph: id === "b" ? "other" : "g" });
      await change(store, lease, { ...(since % 2 ? becomes("paused") : {}), waitingSince: NOW + since });
      if (id === "failed") await change(store, lease, becomes("failed"));
      if (id === "answered") await change(store, lease, { waitingSince: null });
    }
    await start(store, "never");
    const all = idsOf(await other.list({ waiting: true }));
    same([all.slice(0, 5), all.slice(6).split(" ").sort()], ["a b c", ["d", "e", "f"]], "The runs that wait");
    same(await paged(other, { waiting: true }), all, "The pages");
    same(await paged(other, { waiting: true, graph: "other" }), "b", "The pages of one graph");
  },
};
