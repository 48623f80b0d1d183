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
    const erased = await other.erase({ namespace: "n", thread: "t" });
    same(erased, { runs: 2, threads: 1, memoryWrites: 0 }, "What went");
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
    same(await other.erase({ namespace: "n" }), { runs: 3, threads: 2, memoryWrites: 1 }, "What went");
    same(await other.erase({ namespace: "n" }), { runs: 0, threads: 0, memoryWrites: 0 }, "What went again");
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

  async "a thread's writes leave the memory, though their runs are gone, and stay for a run that began with them"({
    store,
    other,
  }) {
    const remember = async (id: string, fields: Partial<NewRun>, more = {}): Promise<void> => {
      const lease = await start(store, id, fields);
      await change(store, lease, {
        ...becomes("ok"),
        chunks: { added: [{ key: id, text: '"text"', parts: [] }], roots: [id] },
        memory: [writeOf("list", id, { append: true }), writeOf(id, 1, { ...more, chunks: [id] })],
      });
      await store.remove(lease);
    };
    await remember("early", { thread: "t" });
    await remember("kept", { thread: "t2" });
    const memories = [{ graph: "g", version: (await store.memory("n", "g")).version }];
    const reader = await start(store, "reader", {}, { memories });
    await remember("fork", { fromThread: "t" });
    await remember("moved", { thread: "t" }, { thread: null });
    await remember("stranger", { namespace: "nt", thread: "t" });
    const { version } = await store.memory("n", "g");

    const { memoryWrites } = await other.erase({ namespace: "n", thread: "t", withMemory: true });
    same(memoryWrites, 5, "How many writes went");
    same(await memoryOf(store, "n", "g"), { list: ["kept"], kept: 1, moved: 1 }, "The memory");
    same(await memoryOf(store, "nt", "g"), { list: ["stranger"], stranger: 1 }, "Another namespace's memory");
    const page = await store.memory("n", "g", version);
    same([page.isWhole, page.version > version], [true, true], "Whether it comes whole, with a new version");
    const begun = await store.memory("n", "g", 0, memories[0]?.version);
    same(
      begun.writes.map(({ value }) => value),
      ["early", "kept", 1, 1],
      "What the other run began with",
    );
    await store.remove(reader);
    const chunks = await store.chunks("n", ["early", "kept", "fork", "moved"]);
    same(chunks.map(({ key }) => key).sort(), ["kept", "moved"], "The chunks once that run is gone");
    await remember("later", { thread: "t" });
    const { writes } = await store.memory("n", "g", page.version);
    same(
      writes.map(({ thread }) => thread),
      ["t", "t"],
      "The threads of the writes after that",
    );
  },

  async "a memory that is written after an erasure is new to a caller who knew the old one"({
    store,
    other,
  }) {
    await leave(store, "old", {});
    const { version } = await store.memory("n", "g");
    await other.erase({ namespace: "n" });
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
