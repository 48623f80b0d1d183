import { same } from "../assertions.ts";
import { type Checks, change, race, start, writeOf } from "./samples.ts";

export const memoryChecks: Checks = {
  async "a write that is only for an absent key leaves a value alone"({ store, other }) {
    const lease = await start(store, "r");
    await change(store, lease, { memory: [writeOf("had", 1)] });
    await change(store, lease, {
      memory: ["had", "new"].map((key) => ({ ...writeOf(key, 2), ifAbsent: true })),
    });
    same(await other.memory("n", "g"), { had: 1, new: 2 }, "The memory");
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
    const before = await other.memory("n", "g");
    await change(store, lease, {
      memory: [writeOf("list", 3, appended), writeOf("list", 4, appended), writeOf("grown", 1, appended)],
    });
    same(before, { one: null, list: [1, [2]], grown: 0 }, "The memory as it was read earlier");
    same(await other.memory("n", "g"), { one: null, list: [[2], 3, 4], grown: [0, 1] }, "The memory");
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
      same(await other.memory(namespace, graph), { k: index }, `The memory of ${graph} in ${namespace}`);
    same(await other.memory("a", "g"), {}, "The memory of the run's own graph");
  },

  async "simultaneous runs lose no write"({ store, other }) {
    const written = await race(store, other, async (handle, index) => {
      const memory = [writeOf("k", index, { append: true })];
      await change(handle, await start(handle, `r${index}`), { memory });
      return index;
    });
    same([(await store.memory("n", "g")).k].flat().sort(), written, "The values");
  },
};
