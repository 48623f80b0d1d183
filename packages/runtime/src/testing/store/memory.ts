import type { Json } from "@graph/spec/json";
import type { Awaitable, Lease, MemoryPage } from "../../extensions/store.ts";
import { refuses, same } from "../assertions.ts";
import { type Checks, change, eventsOf, memoryOf, planOf, race, runOf, start, writeOf } from "./samples.ts";

export const memoryChecks: Checks = {
  async "a write that is only for an absent key leaves a value alone"({ store, other }) {
    const lease = await start(store, "r");
    await change(store, lease, { memory: [writeOf("had", 1)] });
    await change(store, lease, {
      memory: ["had", "new"].map((key) => ({ ...writeOf(key, 2), ifAbsent: true })),
    });
    same(await memoryOf(other, "n", "g"), { had: 1, new: 2 }, "The memory");
  },

  async "a write for one version is refused at any other, with all of its append"({ store, other }) {
    const lease = await start(store, "r");
    await change(store, lease, { memory: [writeOf("k", 1, { ifVersion: 0 })] });
    const { version } = await other.memory("n", "g");
    const memory = [writeOf("k", 2, { ifVersion: version }), writeOf("k", 3, { append: true })];
    await change(store, lease, { memory });
    await refuses(() => change(store, lease, { memory, takeovers: 1 }), "memory-changed", "A late write");
    const run = await other.get("r");
    same(
      [await memoryOf(other, "n", "g"), run?.length, run?.takeovers],
      [{ k: [2, 3] }, 3, 0],
      "What is stored",
    );
  },

  async "writes replace, append and trim, in order"({ store, other }) {
    const lease = await start(store, "r");
    const appended = { append: true, limit: 3 };
    await change(store, lease, {
      memory: [
        writeOf("one", 1),
        writeOf("one", null),
        writeOf("list", 1, appended),
        writeOf("list", [2], appended),
        writeOf("grown", 0),
      ],
    });
    const before = await memoryOf(other, "n", "g");
    await change(store, lease, {
      memory: [writeOf("list", 3, appended), writeOf("list", 4, appended), writeOf("grown", 1, appended)],
    });
    same(before, { one: null, list: [1, [2]], grown: 0 }, "The memory as it was read earlier");
    same(await memoryOf(other, "n", "g"), { one: null, list: [[2], 3, 4], grown: [0, 1] }, "The memory");
  },

  async "it belongs to the run's namespace and the write's graph"({ store, other }) {
    const places = [
      ["a", "b:c"],
      ["a:b", "c"],
      ["a", "c"],
    ] as const;
    for (const [index, [namespace, graph]] of places.entries()) {
      const lease = await start(store, `r${index}`, { namespace });
      await change(store, lease, { memory: [writeOf("k", index, { graph })] });
    }
    for (const [index, [namespace, graph]] of places.entries())
      same(await memoryOf(other, namespace, graph), { k: index }, `The memory of ${graph} in ${namespace}`);
    same(await memoryOf(other, "a", "g"), {}, "The memory of the run's own graph");
  },

  async "a reader who knows a version gets only what came after it"({ store, other }) {
    const lease = await start(store, "r");
    const valuesOf = ({ writes }: MemoryPage): Json[] => writes.map(({ value }) => value);
    same((await other.memory("n", "g")).version, 0, "The version before any write");
    await change(store, lease, { memory: [writeOf("k", 1, { append: true })] });
    const { version } = await other.memory("n", "g");
    await change(store, lease, { memory: [writeOf("k", 2, { append: true })] });
    const later = await other.memory("n", "g", version);
    same([later.isWhole, valuesOf(later), later.version > version], [false, [2], true], "What came after");
    same(valuesOf(await other.memory("n", "g", later.version)), [], "What came after the latest");
    const unknown = await other.memory("n", "g", later.version + 1);
    same([unknown.isWhole, valuesOf(unknown)], [true, [1, 2]], "What came after a version that never was");
  },

  async "a version stays for as long as a run that began with it"({ store, other }) {
    const write = async (id: string): Promise<void> => {
      const lease = await start(store, id);
      await change(store, lease, {
        memory: [writeOf("z", id), writeOf("a", id, { append: true, limit: 2 })],
      });
      await store.remove(lease);
    };
    await write("one");
    await write("two");
    const memories = [{ graph: "g", version: (await store.memory("n", "g")).version }];
    const begin = (id: string): Awaitable<Lease> =>
      other.create(runOf(id), planOf(0), eventsOf(0), { memories });
    const reader = await begin("reader");
    for (const id of ["three", "four"]) await write(id);
    const then = await memoryOf(store, "n", "g", memories[0]?.version);
    same(JSON.stringify(then), '{"z":"two","a":["one","two"]}', "The memory that the run began with");

    await other.remove(reader);
    await refuses(() => begin("late"), "memory-pruned", "A run that needs what has gone");
    same(await store.get("late"), undefined, "The refused run");
    same(JSON.stringify(await memoryOf(store, "n", "g")), '{"z":"four","a":["three","four"]}', "The memory");
  },

  async "simultaneous runs lose no write"({ store, other }) {
    const written = await race(store, other, async (handle, index) => {
      const memory = [writeOf("k", index, { append: true })];
      await change(handle, await start(handle, `r${index}`), { memory });
      return index;
    });
    same([(await memoryOf(store, "n", "g")).k].flat().sort(), written, "The values");
  },
};
