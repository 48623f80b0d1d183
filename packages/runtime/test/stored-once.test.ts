import { writeFileSync } from "node:fs";
import { inspect } from "node:util";
import { assertOk, createRuntime, load, memoryStore } from "@graph/runtime";
import { expect, test, vi } from "vitest";
import { folder, graph, latch, onTestModel, provider, recorder, tool } from "./support.ts";
import { noise } from "./texts.ts";

const MARK = "\uFDD0";
const echo = graph({ echo: { type: "transform", value: "{{ input.value }}" } }, { input: { value: "any" } });

/** All the chunks that a store is given from now on. */
function chunksGivenTo(store) {
  const [create, append] = [vi.spyOn(store, "create"), vi.spyOn(store, "append")];
  return () => [...create.mock.calls, ...append.mock.calls].flatMap((call) => call[3]?.chunks?.added ?? []);
}

test.for([
  ["a text", noise(50_000)],
  ["a text of one letter", "x".repeat(100_000)],
  ["halves of characters", '🦉\0\ud800"\\'.repeat(9000)],
  ["texts that look like references", Array(500).fill([`${MARK}#${"a".repeat(22)}`, `+${MARK}${MARK}`])],
  ["a text of marks", `a${MARK.repeat(30_001)}\${HOME}`],
  ["a list of lists", Array.from({ length: 5000 }, (_, at) => [[at], null, at / 7])],
  [
    "an object",
    Object.fromEntries(["z", "__proto__", "7", ...noise(40_000).match(/.{20}/g)].map((key) => [key, {}])),
  ],
  [
    "large parts in a large whole",
    Array.from({ length: 300 }, (_, at) => ({ at, text: noise(5000, at % 7) })),
  ],
])("%s comes back as it went in", async ([, value]) => {
  // As for a store that writes JSON, for which lists and objects are cut too.
  const store = Object.assign(memoryStore(), { sharesObjects: false });
  const heard = recorder();
  const { id } = assertOk(await createRuntime({ store }).run(echo, { value }, heard));
  expect(JSON.stringify(store.events(id)).length).toBeLessThan(1000);
  const later = createRuntime({ store });
  expect(JSON.stringify((await later.get(id)).output)).toBe(JSON.stringify(value));
  expect(await later.events(id)).toEqual(heard.events);
  expect(await later.events(id, 2)).toEqual(heard.events.slice(2));
});

test("a credential stays out of every chunk, wherever a long text is cut, and comes back on a resume", async () => {
  const env = { SERVICE_API_KEY: "made-up-credential" };
  const text = Array.from({ length: 3000 }, (_, at) => noise(at % 23, at)).join(env.SERVICE_API_KEY);
  const store = memoryStore();
  const chunks = chunksGivenTo(store);
  const use = vi.fn((_, { input }) => input.task.length);
  const runtime = createRuntime({ store, handlers: { use } });
  const nodes = { ask: { type: "human", prompt: "Go?", next: { yes: "use" } }, use: { type: "code" } };
  const { id } = await runtime.run(graph(nodes), text, { env });
  assertOk(await runtime.resume(id, { answer: "yes", env }));
  expect(use.mock.calls[0][1].input.task).toBe(text);
  expect(chunks().length).toBeGreaterThan(50);
  expect(JSON.stringify(chunks())).not.toContain("made-up");
  const [start] = await runtime.events(id);
  expect(start.input.task).toBe(text.replaceAll(env.SERVICE_API_KEY, "${SERVICE_API_KEY}"));
});

test("a document inside many prompts is stored once", async () => {
  const store = memoryStore();
  const chunks = chunksGivenTo(store);
  const each = { type: "agent", prompt: "Row {{ item }}: {{ input.task }} Mind row {{ item }}." };
  const source = graph({ all: { type: "map", over: "{{ range(50) }}", each } }, onTestModel);
  const runtime = createRuntime({ store, providers: [provider(["ok"])] });
  const document = noise(500_000);
  const { id } = assertOk(await runtime.run(source, document));
  const texts = new Set(chunks().map(({ text }) => text));
  expect([...texts].join("").length).toBeLessThan(1.5 * document.length);
  const last = (await runtime.events(id)).findLast(({ event }) => event === "prompt");
  expect(last.text).toBe(`Row 49: ${document} Mind row 49.`);
});

test.for([
  ["prompt", { type: "agent", prompt: "Row {{ item }}" }],
  ["tool_call", { type: "tool", tool: "work", with: { row: "{{ item }}" } }],
])("an item's %s is made only when its call is near", async ([event, each]) => {
  const [begun, finish] = [latch(), latch()];
  const work = async () => {
    begun.open();
    await finish.opened;
    return "ok";
  };
  const heard = recorder();
  const runtime = createRuntime({ providers: [provider(work)], tools: [tool("work", work)] });
  const nodes = { all: { type: "map", over: "{{ range(100) }}", each } };
  const running = runtime.run(graph(nodes, { ...onTestModel, limits: { max_parallel: 3 } }), "go", heard);
  await begun.opened;
  await vi.waitFor(() => expect(heard.named(event)).toHaveLength(6));
  finish.open();
  expect((await running).output).toEqual(Array(100).fill("ok"));
});

test("items that wait for a person hold up no other item", async () => {
  const each = { type: "tool", tool: "pay", with: { row: "{{ item }}" } };
  const rest = { tools: { pay: { approve: true } }, limits: { max_parallel: 2 } };
  const runtime = createRuntime({ tools: [tool("pay", () => "paid")] });
  const { waiting } = await runtime.run(
    graph({ all: { type: "map", over: "{{ range(20) }}", each } }, rest),
    "go",
  );
  expect(waiting).toHaveLength(20);
});

test("a file that changes between two visits is attached as it is then", async () => {
  const path = folder({ "chart.png": "first" })("chart.png");
  const model = provider(() => String(writeFileSync(path, "later")));
  const look = { type: "agent", prompt: "Look.", attach: [path] };
  await createRuntime({ providers: [model] }).run(
    graph({ a: { ...look, next: "b" }, b: look }, onTestModel),
    "go",
  );
  expect(model.requests.map(({ messages }) => atob(messages[0].attachments[0].data))).toEqual([
    "first",
    "later",
  ]);
});

const notes = (limit) =>
  graph({
    read: { type: "transform", value: 0, next: "note" },
    note: { type: "transform", value: "{{ input.task }}", remember: { key: "notes", append: true, limit } },
  });

test.for([undefined, 5])(
  "with the limit %s, each run shows the memory that it began with, whatever is pruned",
  async (limit) => {
    const store = memoryStore();
    const [one, other] = [createRuntime({ store }), createRuntime({ store })];
    const source = await load(notes(limit));
    const texts = Array.from({ length: 30 }, (_, at) => noise(at % 10 === 3 ? 9000 : 200, at));
    const before = (at) => ({ test: { notes: texts.slice(0, at).slice(-(limit ?? at)) } });
    const heard = recorder();
    for (const [at, text] of texts.entries()) await one.run(source, text, { id: `r${at}`, ...heard });
    expect(heard.named("run_start").at(-1).memory).toEqual(before(29));
    expect(JSON.stringify(store.events("r29")).length).toBeLessThan(1500);

    const fork = await other.fork("r15", { from: "note" });
    for (let at = 0; at < 30; at++) if (at !== 20) store.remove(store.acquire(`r${at}`));
    expect((await other.events("r20"))[0].memory).toEqual(before(20));
    expect((await other.events(fork.id))[0].memory).toEqual(before(15));
  },
);

test("a run whose memory is pruned while it starts keeps a copy", async () => {
  const store = memoryStore();
  const runtime = createRuntime({ store });
  const [first, second] = [noise(1000, 1), noise(1000, 2)];
  await runtime.run(notes(1), first);
  const create = store.create.bind(store);
  vi.spyOn(store, "create").mockImplementationOnce(async (...given) => {
    await runtime.run(notes(1), second);
    await runtime.prune();
    return create(...given);
  });
  const { id } = assertOk(await runtime.run(notes(1), "third"));
  expect((await createRuntime({ store }).events(id))[0].memory).toEqual({ test: { notes: [first] } });
});

const chat = graph(
  {
    say: {
      type: "transform",
      value: "{{ input.task }}",
      set: {
        facts: "{{ {result: 1, 'last': result} }}",
        said: "{{ [{'role': 'system', 'id': 'note', 'content': result}, {'role': 'user', 'content': result}] }}",
        log: "{{ result }}",
        count: 1,
        last: "{{ result }}",
      },
    },
  },
  {
    state: {
      facts: { type: "object", reduce: "merge", scope: "thread", default: { first: 0 } },
      said: { type: ["object"], reduce: "messages", scope: "thread" },
      log: { type: ["string"], reduce: "append", scope: "thread", default: ["start"] },
      count: { type: "number", reduce: "sum", scope: "thread" },
      last: { type: "string", scope: "thread" },
    },
  },
);

const stateAfter = (texts) => ({
  facts: { first: 0, ...Object.fromEntries(texts.map((text) => [text, 1])), last: texts.at(-1) },
  said: [
    { role: "system", id: "note", content: texts.at(-1) },
    ...texts.map((content) => ({ role: "user", content })),
  ],
  log: ["start", ...texts],
  count: texts.length,
  last: texts.at(-1),
});

test("a turn reads and writes only what is new, and every earlier run still replays", async () => {
  const store = memoryStore();
  const runtime = createRuntime({ store });
  const source = await load(chat);
  const texts = Array.from({ length: 150 }, (_, at) => `text ${at}`);
  const turn = (text) => runtime.run(source, text, { id: text, thread: "t" });
  for (const text of texts.slice(0, -1)) await turn(text);
  const read = vi.spyOn(store, "thread");
  const result = await turn(texts.at(-1));
  expect(read.mock.results.flatMap(({ value }) => value)).toHaveLength(2);
  expect(JSON.stringify(store.thread("default", "t").at(-1)).length).toBeLessThan(400);

  expect(inspect(result)).toContain("count: 150");
  result.state.log.push("mine");
  expect(result.state).toEqual({ ...stateAfter(texts), log: ["start", ...texts, "mine"] });
  for (const length of [1, 2, 75, 150])
    expect((await runtime.get(texts[length - 1])).state).toEqual(stateAfter(texts.slice(0, length)));
});

test("an edited graph is checked against all of a thread that this process has read", async () => {
  const runtime = createRuntime();
  for (const text of ["a", "b", "c"]) await runtime.run(chat, text, { thread: "t" });
  const log = { type: [{ enum: ["c", "d"] }], reduce: "append", scope: "thread" };
  const edited = graph(
    { say: { type: "transform", value: "d", set: { log: "{{ result }}" } } },
    { state: { log } },
  );
  await expect(runtime.run(edited, "d", { thread: "t" })).rejects.toMatchObject({ code: "invalid-state" });
});

test("after a rewind a thread goes on from there, and the runs that it took back still replay", async () => {
  const store = memoryStore();
  const runtime = createRuntime({ store });
  const turn = async (text) => (await runtime.run(chat, text, { id: text, thread: "t" })).state;
  for (const text of ["a", "b", "c"]) await turn(text);
  await store.rewind("default", "t", 1);
  expect(await turn("d")).toEqual(stateAfter(["a", "d"]));
  await store.rewind("default", "t", 2);
  expect(await turn("e")).toEqual(stateAfter(["a", "b", "e"]));
  expect((await runtime.get("c")).state).toEqual(stateAfter(["a", "b", "c"]));
  expect((await runtime.get("d")).state).toEqual(stateAfter(["a", "d"]));
});

test("a thread and a memory that were erased and begun anew are read anew", async () => {
  const store = memoryStore();
  const [one, other] = [createRuntime({ store }), createRuntime({ store })];
  const source = { ...chat, nodes: { say: { ...chat.nodes.say, remember: { key: "all", append: true } } } };
  for (const text of ["a", "b", "c"]) await one.run(source, text, { thread: "t" });
  await store.erase({ namespace: "default" });
  for (const text of ["d", "e", "f"]) await other.run(source, text, { thread: "t" });
  const { id, state } = await one.run(source, "g", { thread: "t" });
  expect(state).toEqual(stateAfter(["d", "e", "f", "g"]));
  expect((await one.events(id))[0].memory).toEqual({ test: { all: ["d", "e", "f"] } });
});

const keeper = graph(
  {
    note: {
      type: "transform",
      value: "{{ input.task }}",
      set: { text: "{{ result }}" },
      remember: { key: "text" },
    },
  },
  { state: { text: { type: "string", scope: "thread" } } },
);

test.for([
  ["get", "events"],
  ["get", "thread"],
  ["events", "chunks"],
  ["events", "memory"],
  ["prune", "acquire"],
  ["prune", "remove"],
])(
  "%s takes a run that is erased before the store's %s for one that is not there",
  async ([call, method]) => {
    const store = memoryStore();
    const runtime = createRuntime({ store });
    for (const id of ["first", "second"]) await runtime.run(keeper, id + noise(5000), { id, thread: "chat" });
    const original = store[method].bind(store);
    vi.spyOn(store, method).mockImplementationOnce((...args) => {
      store.erase({ namespace: "default" });
      return original(...args);
    });
    if (call === "prune") expect(await runtime.prune()).toEqual([]);
    else await expect(runtime[call]("second")).rejects.toMatchObject({ code: "unknown-run" });
  },
);
