import type { JsonObject } from "@graph/spec/json";
import { same } from "../assertions.ts";
import {
  type Checks,
  change,
  entriesOf,
  eventsOf,
  memoryOf,
  NOW,
  planOf,
  runOf,
  start,
  storedOf,
  writeOf,
} from "./samples.ts";

/** Many differ only in what a database or its driver is apt to cut, replace, fold or interpret. */
const ODD_TEXTS = [
  ...[
    "a",
    "A",
    "a ",
    "a\0",
    "a\0b",
    "a\\u0000",
    "a%",
    "a_",
    "\ud800",
    "\udc00",
    "\ufffd",
    "\u00e9",
    "e\u0301",
  ],
  ...[
    "__proto__",
    "constructor",
    "null",
    "1",
    "1.0",
    "'; --",
    '"\\',
    "\r\n\u2028",
    "日本語",
    "עברית",
    "🦉",
    "🦊",
  ],
];

const ODD_VALUE: JsonObject = {
  keys: Object.fromEntries(["", ...ODD_TEXTS].map((text) => [text, { text }])),
  numbers: [0, -1, 0.1, 1e21, 5e-324, Number.MAX_SAFE_INTEGER, Number.MAX_VALUE],
  empty: [null, false, "", [], {}, [[]]],
};

export const textChecks: Checks = {
  async "any JSON comes back as it went in"({ store, other }) {
    const lease = await store.create(runOf("r", { thread: "t" }), planOf(ODD_VALUE), eventsOf(ODD_VALUE));
    const thread = Object.fromEntries(ODD_TEXTS.map((field) => [field, { value: ODD_VALUE }]));
    await store.append(lease, 1, eventsOf(ODD_VALUE), { thread, memory: [writeOf("k", ODD_VALUE)] });
    const message = { key: "k", at: NOW, value: ODD_VALUE };
    await store.post("r", message);
    same(await other.plan("hash"), planOf(ODD_VALUE), "The plan");
    same(await other.events("r"), eventsOf(ODD_VALUE, ODD_VALUE), "The journal");
    same(await other.inbox("r"), [message], "The inbox");
    same(await entriesOf(other, "n", "t"), [thread], "The thread");
    same(await memoryOf(other, "n", "g"), { k: ODD_VALUE }, "The memory");
  },

  // A plan's hash holds only if its keys stay in order, and a prompt shows an object's keys in theirs.
  async "keys keep their order"({ store, other }) {
    const value = { zebra: 1, b: 2, apple: 3 };
    const lease = await store.create(runOf("r", { thread: "t" }), planOf(value), eventsOf(value));
    await change(store, lease, { thread: { f: { value } }, memory: [writeOf("k", value)] });
    await store.post("r", { key: "k", at: NOW, value });
    const read = {
      plan: await other.plan("hash"),
      journal: await other.events("r"),
      inbox: await other.inbox("r"),
      thread: await entriesOf(other, "n", "t"),
      memory: await memoryOf(other, "n", "g"),
    };
    for (const [part, stored] of Object.entries(read))
      same(JSON.stringify(stored).includes(JSON.stringify(value)), true, `Whether the ${part} has them so`);
  },

  async "any text names a run, a graph, a namespace and a thread"({ store, other }) {
    const named = (text: string): Record<"graph" | "namespace" | "thread", string> => ({
      graph: text,
      namespace: text,
      thread: text,
    });
    for (const text of ODD_TEXTS) {
      const changes = { thread: { f: { value: text } }, memory: [writeOf("k", text, { graph: text })] };
      await change(store, await start(store, text, named(text)), changes);
    }
    for (const text of ODD_TEXTS) {
      const run = storedOf(text, { ...named(text), length: 2 });
      same(await other.get(text), run, "The run");
      for (const [field, name] of Object.entries(named(text)))
        same(await other.list({ [field]: name }), [run], `The runs with this ${field}`);
      same(await entriesOf(other, text, text), [{ f: { value: text } }], "The thread");
      same(await memoryOf(other, text, text), { k: text }, "The memory");
    }
  },

  async "any text is a key of an inbox or a memory"({ store, other }) {
    const lease = await start(store, "r");
    const messages = ODD_TEXTS.map((key) => ({ key, at: NOW }));
    for (const message of messages) same(await store.post("r", message), true, JSON.stringify(message));
    same(await other.inbox("r"), messages, "The inbox");
    await change(store, lease, { memory: ODD_TEXTS.map((key) => writeOf(key, key, { append: true })) });
    same(
      await memoryOf(other, "n", "g"),
      Object.fromEntries(ODD_TEXTS.map((key) => [key, [key]])),
      "The memory",
    );
  },
};
