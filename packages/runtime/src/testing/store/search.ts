import type { RunStatus } from "../../events.ts";
import type { RunQuery, Store, StoredRun, StoredThread } from "../../extensions/store.ts";
import { same } from "../assertions.ts";
import { becomes, type Checks, change, idsOf, NOW, start } from "./samples.ts";

/** All that `filter` finds, read two at a time. */
async function paged(store: Store, filter: RunQuery): Promise<string> {
  const runs: StoredRun[] = [];
  for (let page = 0; page < 6; page++)
    runs.push(...(await store.list({ ...filter, limit: 2, after: runs.at(-1) })));
  return idsOf(runs);
}

export const searchChecks: Checks = {
  async "runs are found by mode, file, original, time and the start of their id"({ store, other }) {
    const [file, longFile] = [
      "/g/a_b.yaml",
      `/${Array.from({ length: 900 }, (_, index) => index * 7919)
        .join("")
        .slice(0, 4000)}`,
    ];
    await start(store, "a_1", { createdAt: NOW + 1, file, namespace: "default" });
    await start(store, "ab", { createdAt: NOW + 2, file: longFile, mode: "mock", namespace: "other" });
    await start(store, "A%", { createdAt: NOW + 3, file, mode: "dry", forkOf: "a_1" });
    await change(
      store,
      await start(store, "a\\🦉", { createdAt: NOW + 4, forkOf: "ab", fromThread: "t" }),
      becomes("cancelled"),
    );
    const expected: [RunQuery, string][] = [
      [{ mode: "real" }, "a\\🦉 a_1"],
      [{ mode: "mock" }, "ab"],
      [{ file }, "A% a_1"],
      [{ file: longFile }, "ab"],
      [{ file: `/other${longFile}` }, ""],
      [{ forkOf: "a_1" }, "A%"],
      [{ fromThread: "t" }, "a\\🦉"],
      [{ status: "cancelled" }, "a\\🦉"],
      [{ since: NOW + 2, until: NOW + 4 }, "A% ab"],
      [{ idPrefix: "" }, "a\\🦉 A% ab a_1"],
      [{ idPrefix: "a" }, "a\\🦉 ab a_1"],
      [{ idPrefix: "a_" }, "a_1"],
      [{ idPrefix: "a\\" }, "a\\🦉"],
      [{ idPrefix: "%" }, ""],
      [{ idPrefix: "A%" }, "A%"],
      [{ namespace: ["other", "n"] }, "a\\🦉 A% ab"],
      [{ namespace: ["default", "other"] }, "ab a_1"],
      [{ namespace: [] }, ""],
      [{ file, mode: "dry", status: "running", graph: "g", namespace: "n", since: NOW }, "A%"],
    ];
    for (const [query, ids] of expected)
      same(await paged(other, query), ids, `list(${JSON.stringify(query).slice(0, 99)})`);
  },

  async "conditions hold together, and a run is found by the status that it has now"({ store, other }) {
    const ended = async (id: string, fields: Partial<StoredRun>, status: RunStatus): Promise<void> =>
      change(store, await start(store, id, fields), becomes(status));
    await ended("a1", { createdAt: NOW + 1, thread: "t" }, "ok");
    await ended("a2", { createdAt: NOW + 2, thread: "t", mode: "mock" }, "failed");
    await ended("b1", { createdAt: NOW + 3, graph: "h", mode: "mock" }, "ok");
    await ended("b2", { createdAt: NOW + 4, graph: "h", thread: "t" }, "paused");
    const expected: [RunQuery, string][] = [
      [{ status: "running" }, ""],
      [{ status: "ok", mode: "real" }, "a1"],
      [{ status: "ok", graph: "h" }, "b1"],
      [{ status: "failed", graph: "h" }, ""],
      [{ mode: "mock", graph: "g" }, "a2"],
      [{ thread: "t", since: NOW + 2 }, "b2 a2"],
      [{ thread: "t", mode: "real", until: NOW + 4 }, "a1"],
      [{ idPrefix: "b", status: "paused" }, "b2"],
      [{ idPrefix: "a", graph: "h" }, ""],
    ];
    for (const [query, ids] of expected)
      same(await paged(other, query), ids, `list(${JSON.stringify(query)})`);
  },

  async "the time worked and the calls are replaced, and stay if none is given"({ store, other }) {
    const lease = await start(store, "r");
    await change(store, lease, { workedMs: 12.5, modelCalls: 3 });
    await change(store, lease, becomes("paused"));
    same((await other.get("r"))?.workedMs, 12.5, "workedMs");
    same((await other.list())[0]?.modelCalls, 3, "modelCalls");
    await change(store, lease, { ...becomes("ok"), workedMs: 2 ** 33 });
    same((await other.list())[0]?.workedMs, 2 ** 33, "workedMs in the list");
  },

  async "threads are listed by page, the last used first, and outlast their runs"({ store, other }) {
    const turns = [
      ["a", "n", 1],
      ["b", "n", 2],
      ["a", "other", 2],
      ["c", "n", 2],
      ["d", "n", 0],
      ["a", "n", 3],
    ] as const;
    for (const [thread, namespace, time] of turns)
      await store.remove(
        await start(store, "r", { thread, namespace, graph: `g${time}`, createdAt: NOW + time }),
      );
    await start(store, "r", { fromThread: "e" });
    const all = await other.threads();
    same(
      all.map(({ updatedAt }) => updatedAt - NOW),
      [3, 2, 2, 2, 0],
      "The times of the threads",
    );
    same(all[0], { namespace: "n", thread: "a", graph: "g3", updatedAt: NOW + 3 }, "The latest");
    const pages: StoredThread[] = [];
    for (const _ of all) pages.push(...(await other.threads({ limit: 2, after: pages.at(-1) })));
    same(pages, all, "The pages");
    const found = await other.threads({ namespace: "n", graph: "g2" });
    same(found.map(({ thread }) => thread).sort(), ["b", "c"], "Those of one namespace and graph");
    same(await other.threads({ namespace: "n", thread: "a" }), [all[0]], "The one of a name");
  },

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
