import { createRuntime, load, memoryStore, type Store } from "@graph/runtime";
import { storeCases } from "@graph/runtime/testing";
import { describe, expect, test } from "vitest";

type Alteration = (inner: Store) => Partial<Store>;

/** A memory store with some methods replaced. */
function altered(alteration: Alteration): Store {
  const inner = memoryStore();
  const replaced = alteration(inner);
  return new Proxy(inner, {
    get(_, name: keyof Store) {
      const member = replaced[name] ?? inner[name];
      return typeof member === "function" ? member.bind(inner) : member;
    },
  });
}

const turn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

/** Each call takes effect later, and answers later still, as over a network. */
const remote: Alteration = (inner) => {
  const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(inner)).filter((name) => name !== "watch");
  const later =
    (name: string) =>
    (...args: unknown[]) =>
      turn()
        .then(() => Reflect.get(inner, name).apply(inner, args))
        .finally(turn);
  return Object.fromEntries(methods.map((name) => [name, later(name)]));
};

describe.each([
  ["the memory store", memoryStore],
  ["a store that answers with promises", () => altered(remote)],
])("%s conforms", (_, make) => {
  for (const { name, run } of storeCases) {
    test(name, async () => {
      const store = make();
      await expect(run(() => store)).resolves.toBeUndefined();
    });
  }
});

const BROKEN: [fault: string, caughtBy: string, Alteration][] = [
  [
    "ignores the expected length",
    "journal: a refused append changes nothing",
    (inner) => ({
      append: async (lease, _, events, changes) =>
        inner.append(lease, (await inner.events(lease.id)).length, events, changes),
    }),
  ],
  [
    "stores events before it checks the thread",
    "threads: a failed run comes alive only on a free thread",
    (inner) => ({
      append(lease, length, events, changes) {
        inner.append(lease, length, events);
        inner.append(lease, length + events.length, [], changes);
      },
    }),
  ],
  [
    "looks for a key, and posts in a second step",
    "inbox: of simultaneous posts with one key, one wins",
    (inner) => ({
      async post(id, message) {
        const isNew = (await inner.inbox(id)).every(({ key }) => key !== message.key);
        await inner.post(id, message);
        return isNew;
      },
    }),
  ],
  ["never notifies", "inbox: watch notices each post, from either handle", () => ({ watch() {} })],
  [
    "never frees a run",
    "leases: a released run passes to the next holder, and no other run does",
    () => ({ release() {} }),
  ],
  [
    "lists the oldest first",
    "runs: list gives the newest first, filters, and then limits",
    (inner) => ({ list: async (filter) => (await inner.list(filter)).reverse() }),
  ],
  [
    "replaces lone surrogates",
    "text: any JSON comes back as it went in",
    (inner) => ({
      events: (id, after) => JSON.parse(JSON.stringify(inner.events(id, after)).replaceAll("\\ud800", "?")),
    }),
  ],
  [
    "changes the case of a memory's keys",
    "text: any text is a key of an inbox or a memory",
    (inner) => ({
      async memory(...range) {
        const page = await inner.memory(...range);
        return { ...page, writes: page.writes.map((write) => ({ ...write, key: write.key.toLowerCase() })) };
      },
    }),
  ],
];

test.each(BROKEN)("the suite fails a store that %s", async (_, caughtBy, alteration) => {
  const store = altered(alteration);
  const outcome = storeCases.find(({ name }) => name === caughtBy)?.run(() => store, { patienceMs: 20 });
  await expect(outcome).rejects.toThrow(/: (expected .*, got|nothing came)/s);
});

test("the suite fails handles that do not share their data", async () => {
  const outcomes = await Promise.allSettled(
    storeCases.map(({ run }) => run(() => memoryStore(), { patienceMs: 20 })),
  );
  expect(outcomes.filter(({ status }) => status === "rejected").length).toBeGreaterThan(
    storeCases.length / 2,
  );
});

test("by default the memory store keeps fewer runs when they are long, and always the latest", async () => {
  const graph = await load({
    graph: 1,
    input: { count: "integer" },
    nodes: {
      all: {
        type: "map",
        over: "{{ range(input.count) }}",
        max_items: 40_000,
        each: { type: "transform", value: 1 },
      },
    },
  });
  const runtime = createRuntime();
  const keptAfter = async (id: string, count: number): Promise<string[]> => {
    await runtime.run(graph, { count }, { id });
    return (await runtime.list()).map((run) => run.id);
  };
  // An item has three events.
  expect(await keptAfter("a", 20_000)).toEqual(["a"]);
  expect(await keptAfter("b", 1)).toEqual(["b", "a"]);
  expect(await keptAfter("c", 20_000)).toEqual(["c", "b"]);
  expect(await keptAfter("d", 40_000)).toEqual(["d"]);
  await runtime.prune();
  await keptAfter("e", 1);
  expect(await keptAfter("f", 1)).toEqual(["f", "e"]);
});

test("the memory store keeps the latest ended runs, and every paused one", async () => {
  const runtime = createRuntime({ store: memoryStore({ keep: 2 }) });
  await runtime.run({ graph: 1, nodes: { ask: { type: "human", prompt: "Well?" } } }, "x", { id: "paused" });
  for (const id of ["a", "b", "c"])
    await runtime.run({ graph: 1, nodes: { one: { type: "transform", value: 1 } } }, "x", { id });
  expect((await runtime.list()).map(({ id }) => id)).toEqual(["c", "b", "paused"]);
});
