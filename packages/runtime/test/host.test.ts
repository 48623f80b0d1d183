import { expect, onTestFinished, test, vi } from "vitest";
import { cluster } from "./hosts.ts";
import { graph, latch, provider, sleep, untilAborted } from "./support.ts";

const work = graph({ work: { type: "code" } });
const ask = (rest = {}) =>
  graph({
    ask: { type: "human", prompt: "Pay?", next: { yes: "paid", no: "refused" }, ...rest },
    paid: { type: "output", value: "paid" },
    refused: { type: "output", value: "refused" },
  });
const collect = async (events) => {
  const all = [];
  for await (const each of events) all.push(each);
  return all;
};

test("a host wakes a run that another runtime paused, when its timeout comes", async () => {
  const { runtimeWith, hostOn } = cluster();
  const { id } = await runtimeWith().run(ask({ timeout: 0.2, on_timeout: "no" }), "x");
  const runtime = runtimeWith();
  hostOn(runtime, { sweepSeconds: 600 });
  await vi.waitFor(async () => expect(await runtime.get(id)).toMatchObject({ output: "refused" }), 5000);
});

test("an answer whose sender died before the run took it is taken by a host", async () => {
  const { store, runtimeWith, hostOn } = cluster();
  const runtime = runtimeWith();
  const { id, waiting } = await runtime.run(ask(), "x");
  await store.post(id, { key: waiting[0].id, at: Date.now(), value: { choice: "yes" } });
  expect(await hostOn(runtime).wait(id)).toMatchObject({ output: "paid" });
});

test("whoever answers a paused run gets its result, though a host sweeps at that moment", async () => {
  const { store, runtimeWith, hostOn } = cluster();
  hostOn(runtimeWith({ handlers: { work: () => sleep(50).then(() => "done") } }));
  const slow = async (id, message) => {
    const isNew = await store.post(id, message);
    await sleep(40);
    return isNew;
  };
  const runtime = runtimeWith({ handlers: { work: () => "done" } }, { post: slow });
  const source = graph({
    ask: { type: "human", prompt: "Go?", next: { go: "work" } },
    work: { type: "code" },
  });
  const { id } = await runtime.run(source, "x");
  const heard = [];
  const result = await runtime.resume(id, { answer: "go", onEvent: ({ event }) => heard.push(event) });
  expect(result).toMatchObject({ output: "done" });
  expect(heard).toContain("run_end");
});

test("start resolves once the run is stored, and a start past maxRuns is refused unless it is a repeat", async () => {
  const { runtimeWith, hostOn } = cluster();
  const { open, opened } = latch();
  const runtime = runtimeWith({ handlers: { work: () => opened } });
  const host = hostOn(runtime, { maxRuns: 1 });
  const options = { id: "a", idempotent: true };
  const run = await host.start(work, "x", options);
  expect(await runtime.get("a")).toMatchObject({ status: "running" });
  await expect(host.start(work, "x")).rejects.toMatchObject({ code: "too-many-runs" });
  const repeat = await host.start(work, "x", options);
  await expect(run.wait({ signal: AbortSignal.timeout(5) })).rejects.toMatchObject({ name: "TimeoutError" });
  open(7);
  expect([(await run.wait()).output, (await repeat.wait()).output]).toEqual([7, 7]);
  await expect(host.start(work, { nope: 1 })).rejects.toMatchObject({ code: "invalid-input" });
});

test("a host takes up only the runs that it accepts, however many others are due before them", async () => {
  const { runtimeWith, hostOn } = cluster();
  const first = runtimeWith({ maxSleepSeconds: 0 });
  const delayed = graph({ late: { type: "output", value: 1, delay: 600 } });
  for (let count = 0; count < 120; count++) await first.run(delayed, "x", { namespace: "theirs" });
  await first.run(delayed, "x", { id: "ours" });
  const now = Date.now.bind(Date);
  const later = vi.spyOn(Date, "now").mockImplementation(() => now() + 600_000);
  onTestFinished(() => later.mockRestore());
  hostOn(runtimeWith(), { accepts: ({ namespace }) => namespace === "default" });
  await vi.waitFor(async () => expect((await first.get("ours")).ok).toBe(true), 5000);
  expect(await first.list({ status: "ok" })).toHaveLength(1);
});

test("a run whose variables never come holds up no other", async () => {
  const { runtimeWith, hostOn } = cluster();
  const first = runtimeWith({ maxSleepSeconds: 0 });
  const delayed = (delay) => graph({ late: { type: "output", value: 1, delay } });
  await first.run(delayed(0.3), "x", { id: "stuck" });
  await first.run(delayed(0.5), "x", { id: "other" });
  const { open, opened } = latch();
  hostOn(runtimeWith({ envFor: ({ id }) => (id === "stuck" ? opened : {}) }));
  await vi.waitFor(async () => expect((await first.get("other")).ok).toBe(true), 10_000);
  open({});
});

test("a follower gets every event once and in order, through a pause and a change of process", async () => {
  const { runtimeWith, hostOn } = cluster();
  const [here, there] = [runtimeWith(), runtimeWith()];
  const host = hostOn(here);
  const { id } = await host.start(ask(), "x");
  const followed = collect(host.follow(id, { until: "end" }));
  expect(await host.wait(id)).toMatchObject({ status: "paused" });
  await there.resume(id, { answer: "yes" });
  const journal = await here.events(id);
  const expected = journal.map((event, index) => ({ event, position: index + 1, isStored: true }));
  expect(await followed).toEqual(expected);
  expect(await collect(host.follow(id, { after: 3 }))).toEqual(expected.slice(3));
  await expect(host.follow("none").next()).rejects.toMatchObject({ code: "unknown-run" });
});

test("a follower who joins in the middle of a reply gets all of its text", async () => {
  const { runtimeWith, hostOn } = cluster();
  const [begun, rest] = [latch(), latch()];
  async function* reply() {
    yield { type: "text", text: "One, " };
    begun.open();
    await rest.opened;
    yield { type: "text", text: "two." };
    yield { type: "finish", reason: "stop" };
  }
  const runtime = runtimeWith({ providers: [provider([reply])] });
  const host = hostOn(runtime);
  const running = runtime.run(graph({ say: { type: "agent", model: "test/a", prompt: "Count." } }), "x", {
    id: "r",
  });
  await begun.opened;
  let text = "";
  for await (const { event } of host.follow("r")) {
    rest.open();
    if (event.event === "token") text += event.text;
  }
  expect(text).toBe((await running).output);
});

const readers = {
  "host.follow": (_runtime, host, source) => ({
    async *[Symbol.asyncIterator]() {
      await host.start(source, "x", { id: "r" });
      for await (const { event } of host.follow("r")) yield event;
    },
  }),
  "runtime.stream": (runtime, _host, source) => runtime.stream(source, "x", { id: "r" }),
};

test("a reader who stalls among large events has had only a few of them read", async () => {
  const { store, runtimeWith, hostOn } = cluster();
  let read = 0;
  async function chunks(...args) {
    const found = await store.chunks(...args);
    for (const { text } of found) read += text.length;
    return found;
  }
  async function work(_, { step }) {
    for (let count = 0; count < 12; count++)
      await step(`s${count}`, () => Array.from({ length: 60_000 }, (_, at) => `${count}:${at} `).join(""));
    return null;
  }
  await runtimeWith({ handlers: { work } }).run(graph({ work: { type: "code" } }), "x", { id: "r" });
  const runtime = runtimeWith({}, { chunks });
  const heard = [];
  for await (const { event, position } of hostOn(runtime).follow("r")) {
    if (position === 3) expect(read).toSatisfy((size) => size > 0 && size < 2_500_000);
    expect(heard.push(event)).toBe(position);
  }
  expect(heard).toEqual(await runtime.events("r"));
});

test.each(Object.keys(readers))("%s leaves what a slow reader has not read in the store", async (name) => {
  const { store, runtimeWith, hostOn } = cluster();
  const pages = [];
  const events = (id, after, limit) => {
    pages.push(limit);
    return store.events(id, after, limit);
  };
  const { open, opened } = latch();
  async function* reply() {
    for (let count = 0; count < 100; count++) yield { type: "text", text: `${count} ` };
    yield { type: "finish", reason: "stop" };
  }
  const handlers = { many: ({ item }) => opened.then(() => String(item).padEnd(20_000, "x")) };
  const runtime = runtimeWith({ handlers, providers: [provider([reply])] }, { events });
  const host = hostOn(runtime);
  const source = graph({
    many: {
      type: "map",
      max_items: 300,
      over: "{{ range(300) }}",
      each: { type: "code", with: { item: "{{ item }}" } },
      next: "say",
    },
    say: { type: "agent", model: "test/a", prompt: "Count." },
  });
  const heard = [];
  for await (const event of readers[name](runtime, host, source)) {
    if (heard.push(event) > 1) continue;
    open();
    await vi.waitFor(async () => expect((await store.get("r")).status).toBe("ok"), 20_000);
  }
  expect(pages.length).toBeGreaterThan(5);
  expect(Math.max(...pages)).toBeLessThanOrEqual(64);
  const tokens = heard.filter(({ event }) => event === "token");
  expect(tokens.map(({ text }) => text).join("")).toBe((await runtime.get("r")).output);
  expect(heard[heard.indexOf(tokens.at(-1)) + 1].event).toBe("model_reply");
  expect(heard.filter(({ event }) => event !== "token" && event !== "end")).toEqual(
    await runtime.events("r"),
  );
});

test("closing the runtime ends its hosts and their waits", async () => {
  const { runtimeWith, hostOn, warnings } = cluster();
  const runtime = runtimeWith({ handlers: { work: (_, { signal }) => untilAborted(signal) } });
  const host = hostOn(runtime);
  const run = await host.start(work, "x");
  const ends = Promise.allSettled([run.wait(), host.wait(run.id), collect(host.follow(run.id))]);
  await runtime.close();
  expect((await ends).map(({ reason }) => reason.code)).toEqual(["closed", "closed", "closed"]);
  await expect(host.start(work, "x")).rejects.toMatchObject({ code: "closed" });
  expect(warnings).toEqual([]);
});

test("waits come oldest first and by the page, without a look at the other runs", async () => {
  const { store, runtimeWith } = cluster();
  const read = new Set();
  const events = (id, ...rest) => read.add(id) && store.events(id, ...rest);
  const runtime = runtimeWith({ maxSleepSeconds: 0 }, { events });
  await runtime.run(graph({ late: { type: "output", value: 1, delay: 600 } }), "x");
  for (const id of ["a", "b", "c", "d", "e"]) {
    await runtime.run(ask(), "x", { id, namespace: id === "d" ? "other" : "default" });
    await sleep(2);
  }
  await runtime.resume("b", { answer: "yes" });
  read.clear();
  const first = await runtime.waits({ limit: 2 });
  expect(first.waits).toMatchObject([{ run: "a", graph: "test", prompt: "Pay?" }, { run: "c" }]);
  expect([...read]).toEqual(["a", "c"]);
  expect(await runtime.waits({ limit: 2, cursor: first.next })).toMatchObject({
    waits: [{ run: "d" }, { run: "e" }],
    next: null,
  });
  expect((await runtime.waits({ namespace: "other" })).waits).toMatchObject([{ run: "d" }]);
  await runtime.cancel("a");
  expect((await runtime.waits()).waits.map(({ run }) => run)).toEqual(["c", "d", "e"]);
  await expect(runtime.waits({ cursor: "x" })).rejects.toMatchObject({ code: "invalid-call" });
});

test.each([
  ["a question", { type: "human", prompt: "Go?", next: { go: [] } }],
  ["a pause", { type: "transform", value: 1, pause: "before" }],
])("%s is among the waits while another branch is at work", async (_, node) => {
  const { runtimeWith, hostOn } = cluster();
  const runtime = runtimeWith({ handlers: { work: (_, { signal }) => untilAborted(signal) } });
  await hostOn(runtime).start(graph({ node, work: { type: "code" } }, { start: ["node", "work"] }), "x");
  await vi.waitFor(async () => expect((await runtime.waits()).waits).toMatchObject([{ node: "node" }]));
});
