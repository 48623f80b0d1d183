import type { NewRun, Store } from "../../extensions/store.ts";
import { refuses, same } from "../assertions.ts";
import {
  becomes,
  type Checks,
  change,
  eventsOf,
  idsOf,
  memoryOf,
  NOW,
  start,
  usageOf,
  writeOf,
} from "./samples.ts";

const keysOf = (id: string): string[] => ["part", "run", "thread", "memory"].map((owner) => `${id}-${owner}`);

/** Makes a run that has ended, has its own plan, and has left something everywhere. */
async function leave(store: Store, id: string, fields: Partial<NewRun>): Promise<void> {
  const lease = await start(store, id, { planHash: id, ...fields });
  await store.post(id, { key: "k", at: NOW });
  const thread = { f: { value: id } };
  const keys = keysOf(id);
  const added = keys.map((key, index) => ({ key, text: '"text"', parts: keys.slice(0, index && 1) }));
  await change(store, lease, {
    ...becomes("ok"),
    chunks: { added, roots: keys },
    thread,
    threadChunks: [`${id}-thread`],
    memory: [writeOf("k", id, { chunks: [`${id}-memory`] })],
    usage: [usageOf(1)],
  });
  await store.release(lease);
  await store.swapRecord(
    { kind: "cache", key: id, namespace: fields.namespace ?? "n", value: 1 },
    undefined,
    NOW,
  );
}

async function fill(store: Store): Promise<void> {
  await leave(store, "turn", { thread: "t" });
  await leave(store, "fork", { fromThread: "t" });
  await leave(store, "beside", { thread: "t2" });
  await leave(store, "stranger", { namespace: "nt", thread: "t" });
}

async function whatIsLeft(store: Store): Promise<Record<string, unknown>> {
  const threads = [
    ["n", "t"],
    ["n", "t2"],
    ["nt", "t"],
  ] as const;
  return {
    runs: idsOf(await store.list()),
    listed: (await store.threads()).map(({ namespace, thread }) => `${namespace}/${thread}`).sort(),
    entries: await Promise.all(
      threads.map(async ([namespace, thread]) => (await store.thread(namespace, thread)).length),
    ),
    memory: [await memoryOf(store, "n", "g"), await memoryOf(store, "nt", "g")],
    chunks: await Promise.all(
      [
        ["n", "turn"],
        ["n", "beside"],
        ["nt", "stranger"],
      ].map(async ([namespace = "", id = ""]) => (await store.chunks(namespace, keysOf(id))).length),
    ),
    records: (await store.records({ kind: "cache", now: NOW })).map(({ key }) => key).join(" "),
    cost: (await store.usage({ namespace: "n" }))[0]?.cost,
  };
}

export const erasureChecks: Checks = {
  async "a thread goes with its runs and with those that copied it"({ store, other }) {
    await fill(store);
    await other.erase({ namespace: "n", thread: "t", isQuick: true });
    const left = {
      runs: "stranger beside",
      listed: ["n/t2", "nt/t"],
      entries: [0, 1, 1],
      memory: [{ k: "beside" }, { k: "stranger" }],
      chunks: [0, 4, 4],
      records: "beside fork stranger turn",
      cost: 3,
    };
    same(await whatIsLeft(store), left, "What is left");
    const parts = [await store.events("turn"), await store.inbox("turn"), await store.plan("turn")];
    same(parts, [[], [], undefined], "The journal, inbox and plan of a run");
  },

  async "a namespace goes with all but its usage"({ store, other }) {
    await fill(store);
    await other.erase({ namespace: "n" });
    await other.erase({ namespace: "n" });
    const left = {
      runs: "stranger",
      listed: ["nt/t"],
      entries: [0, 0, 1],
      memory: [{}, { k: "stranger" }],
      chunks: [0, 0, 4],
      records: "stranger",
      cost: 3,
    };
    same(await whatIsLeft(store), left, "What is left");
  },

  async "a memory that is written after an erasure is new to a caller who knew the old one"({
    store,
    other,
  }) {
    await leave(store, "old", {});
    const { version } = await store.memory("n", "g");
    await other.erase({ namespace: "n", isQuick: true });
    same(
      await store.memory("n", "g", version),
      { version: 0, isWhole: true, writes: [] },
      "The erased memory",
    );
    await leave(store, "new", {});
    same((await store.memory("n", "g", version)).isWhole, true, "Whether the new one comes whole");
  },

  async "a live run that is erased can do nothing more, and its thread starts afresh"({ store, other }) {
    await leave(store, "first", { thread: "t" });
    const held = await start(store, "held", { thread: "t", threadLength: 1 });
    await store.release(await start(store, "due", { fromThread: "t" }));
    await other.erase({ namespace: "n", thread: "t" });
    const late = { ...becomes("ok"), thread: { f: { value: 1 } } };
    await refuses(() => store.append(held, 1, eventsOf(1), late), "lease-lost", "A step of the erased run");
    await store.release(held);
    same(await other.due({ now: NOW, limit: 9 }), { runs: [] }, "What is due");
    await start(other, "held", { thread: "t", threadLength: 0 });
  },
};
