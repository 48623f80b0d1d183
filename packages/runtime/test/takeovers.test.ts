import { expect, test, vi } from "vitest";
import { cluster } from "./hosts.ts";
import { graph, latch, sleep, tool, untilAborted } from "./support.ts";

const work = graph({ work: { type: "code" } });

/** A store that cannot take the result "poison" while `disk.isFull`. */
function fullDisk(store) {
  const disk = {
    isFull: true,
    append(lease, length, events, changes) {
      if (disk.isFull && events.some(({ value }) => value === "poison")) throw new Error("The disk is full.");
      return store.append(lease, length, events, changes);
    },
  };
  return disk;
}

test("a run whose result cannot be stored is failed after three takeovers, named, and left to be resumed", async () => {
  const { store, warnings, runtimeWith, hostOn } = cluster();
  const disk = fullDisk(store);
  const keys = [];
  const handlers = { work: (_, { key }) => keys.push(key) && "poison", finally: vi.fn(() => null) };
  const runtime = runtimeWith({ handlers }, disk);
  const source = graph(
    {
      work: { type: "code", timeout: 0.2 },
      ask: { type: "human", prompt: "Go?", next: { go: [] } },
    },
    { start: ["ask", "work"], finally: { type: "code" } },
  );
  const run = await hostOn(runtime).start(source, "x", { id: "r", thread: "t" });
  expect(await run.wait()).toMatchObject({
    status: "failed",
    error: { code: "too-many-takeovers" },
    waiting: [],
  });
  expect(keys).toEqual(Array(4).fill(keys[0]));
  expect(warnings.at(-1)).toMatch(/^Run "r" has failed.*resume/);
  expect(warnings).toContain('Run "r" was interrupted: The disk is full.');
  expect((await runtime.waits()).waits).toEqual([]);

  // Neither hosts nor the node's timeout touch it while it lies there.
  await sleep(250);
  disk.isFull = false;
  const { waiting, results } = await runtime.resume("r");
  expect([keys.length, results.work, waiting.length]).toEqual([5, "poison", 1]);
  expect((await runtime.waits()).waits).toHaveLength(1);
  expect(await runtime.resume("r", { answer: "go" })).toMatchObject({ ok: true });
  expect(handlers.finally).toHaveBeenCalledOnce();
});

test("a run that is given up in its finally keeps the outcome that it had", async () => {
  const { store, runtimeWith, hostOn } = cluster();
  const disk = fullDisk(store);
  const runtime = runtimeWith({ handlers: { work: () => 7, finally: () => "poison" } }, disk);
  const source = graph({ work: { type: "code" } }, { finally: { type: "code" } });
  const run = await hostOn(runtime).start(source, "x");
  expect((await run.wait()).error.code).toBe("too-many-takeovers");
  disk.isFull = false;
  expect(await runtime.resume(run.id)).toMatchObject({ ok: true, output: 7 });
});

test("the items of a map that finish do not cover for one that never does", async () => {
  const { store, runtimeWith, hostOn } = cluster();
  let tries = 0;
  const many = async ({ item }) => {
    await sleep(item === 0 ? 20 : 2);
    return item === 0 && ++tries ? "poison" : item;
  };
  const source = graph({
    many: {
      type: "map",
      over: "{{ range(100) }}",
      max_parallel: 2,
      each: { type: "code", with: { item: "{{ item }}" } },
    },
  });
  const run = await hostOn(runtimeWith({ handlers: { many } }, fullDisk(store))).start(source, "x");
  expect((await run.wait()).error.code).toBe("too-many-takeovers");
  expect(tries).toBe(4);
});

test("a run that gets further each time is taken over as often as it needs", async () => {
  const { store, runtimeWith, hostOn } = cluster();
  const tried = new Set();
  const handlers = {
    async work(_, { step }) {
      for (let count = 0; count < 8; count++)
        await step(`s${count}`, () => (tried.has(count) ? count : tried.add(count) && "poison"));
      return "done";
    },
  };
  const run = await hostOn(runtimeWith({ handlers }, fullDisk(store))).start(work, "x");
  expect(await run.wait()).toMatchObject({ output: "done" });
});

test("clean hand-overs do not count", async () => {
  const { runtimeWith, hostOn, warnings } = cluster();
  for (let deploys = 0; deploys < 8; deploys++) {
    const { open, opened } = latch();
    const runtime = runtimeWith({ handlers: { work: (_, { signal }) => open() ?? untilAborted(signal) } });
    const host = hostOn(runtime);
    if (deploys === 0) await host.start(work, "x", { id: "r" });
    await opened;
    await runtime.close();
  }
  expect(await hostOn(runtimeWith({ handlers: { work: () => 1 } })).wait("r")).toMatchObject({ ok: true });
  expect(warnings).toEqual([]);
});

test("a host that lacks a run's code says so once, and leaves the run for one that has it", async () => {
  const { runtimeWith, hostOn, warnings } = cluster();
  const first = runtimeWith({ handlers: { work: (_, { signal }) => untilAborted(signal) } });
  await hostOn(first).start(work, "x", { id: "r" });
  await first.close();
  const lacking = hostOn(runtimeWith());
  for (let tries = 0; tries < 6; tries++) await expect(lacking.wait("r")).rejects.toThrow(/handler/);
  expect(warnings).toEqual([expect.stringMatching(/^Run "r" cannot go on here/)]);
  expect(await hostOn(runtimeWith({ handlers: { work: () => 1 } })).wait("r")).toMatchObject({ ok: true });
});

test("takeUp in a loop of one's own ends in the same way", async () => {
  const { store, runtimeWith } = cluster();
  const runtime = runtimeWith({ handlers: { work: () => "poison" } }, fullDisk(store));
  await expect(runtime.run(work, "x", { id: "r" })).rejects.toThrow("full");
  for (let tries = 0; tries < 3; tries++) await expect(runtime.takeUp("r")).rejects.toThrow("full");
  expect(await runtime.takeUp("r")).toMatchObject({ error: { code: "too-many-takeovers" } });
  expect(await runtime.takeUp("r")).toBeUndefined();
});

/** Leaves runs as processes that died would, each with its number of takeovers. */
async function orphan({ store, runtimeWith, hostOn }, takeovers) {
  const runtime = runtimeWith({ handlers: { work: (_, { signal }) => untilAborted(signal) } });
  const host = hostOn(runtime);
  for (const id of Object.keys(takeovers)) await host.start(work, "x", { id });
  await runtime.close();
  for (const [id, count] of Object.entries(takeovers)) {
    const lease = await store.acquire(id);
    await store.append(lease, (await store.get(id)).length, [], { takeovers: count });
    await store.release(lease);
  }
}

test("a host gives a run up without replaying it, which may be what kills each process", async () => {
  const processes = cluster();
  const { store, runtimeWith, hostOn, warnings } = processes;
  await orphan(processes, { r: 3 });
  const events = vi.fn((...args) => store.events(...args));
  const runtime = runtimeWith({}, { events });
  hostOn(runtime);
  await vi.waitFor(() => expect(warnings).toEqual([expect.stringMatching(/^Run "r" has failed/)]));
  await runtime.close();
  expect(events).not.toHaveBeenCalled();
});

test("second tries are made 20 at a time, and a last try alone, so a crash leaves few runs on their last", async () => {
  const processes = cluster();
  const ids = Array.from({ length: 30 }, (_, index) => `r${index}`);
  await orphan(processes, { last: 2, ...Object.fromEntries(ids.map((id) => [id, 1])) });
  const atWork = new Set();
  const seen = [];
  async function handler(_, { run }) {
    seen.push([...atWork.add(run.id)]);
    await sleep(60);
    return atWork.delete(run.id);
  }
  const host = processes.hostOn(processes.runtimeWith({ handlers: { work: handler } }));
  for (const { ok } of await Promise.all(["last", ...ids].map((id) => host.wait(id)))) expect(ok).toBe(true);
  expect(seen.filter((together) => together.includes("last"))).toEqual([["last"]]);
  const most = Math.max(...seen.map(({ length }) => length));
  expect(most).toBeGreaterThan(1);
  expect(most).toBeLessThanOrEqual(20);
});

test("a tool that waits for a slot begins once the one before it is stored, so a crash repeats only one", async () => {
  const { store, runtimeWith } = cluster();
  const pay = vi.fn(() => sleep(20).then(() => "paid"));
  const begunAtEachResult = [];
  const slow = {
    async append(lease, length, events, changes) {
      await sleep(1);
      for (const { event } of events)
        if (event === "tool_result") begunAtEachResult.push(pay.mock.calls.length);
      return store.append(lease, length, events, changes);
    },
  };
  const source = graph(
    { all: { type: "map", over: "{{ range(3) }}", each: { type: "tool", tool: "pay" } } },
    { limits: { max_parallel: 1 }, tools: { pay: {} } },
  );
  await runtimeWith({ tools: [tool("pay", pay)] }, slow).run(source, "go");
  expect(begunAtEachResult).toEqual([1, 2, 3]);
});

test("a tool that finds a slot just freed also begins once the one before it is stored", async () => {
  const { store, runtimeWith } = cluster();
  const [firstBegan, secondAsked] = [latch(), latch()];
  const pay = vi.fn(async () => {
    firstBegan.open();
    await secondAsked.opened;
    return "paid";
  });
  const begunAtEachResult = [];
  const slow = {
    async append(lease, length, events, changes) {
      if (events.some(({ event, node }) => event === "tool_call" && node === "second")) secondAsked.open();
      await sleep(5);
      for (const { event } of events)
        if (event === "tool_result") begunAtEachResult.push(pay.mock.calls.length);
      return store.append(lease, length, events, changes);
    },
  };
  const source = graph(
    {
      first: { type: "tool", tool: "pay" },
      later: { type: "code", next: "second" },
      second: { type: "tool", tool: "pay" },
    },
    { start: ["first", "later"], limits: { max_parallel: 1 }, tools: { pay: {} } },
  );
  const handlers = { later: () => firstBegan.opened.then(() => null) };
  await runtimeWith({ tools: [tool("pay", pay)], handlers }, slow).run(source, "go");
  expect(begunAtEachResult).toEqual([1, 2]);
});
