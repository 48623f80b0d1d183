import { createRuntime, memoryStore, summarizeJournal } from "@graph/runtime";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { graph } from "./support.ts";

const HOUR = 3_600_000;
const pass = (ms) => vi.setSystemTime(Date.now() + ms);
beforeEach(() => vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => vi.useRealTimers());

const agent = (next) => ({ type: "agent", model: "test/model", prompt: "Write.", next });

/** Each call takes 100 ms, and then does the next of `fates`. A call that hangs ends with its runtime. */
function world(...fates) {
  const store = memoryStore();
  let onHang = (_?: unknown) => {};
  const hung = new Promise((resolve) => {
    onHang = resolve;
  });
  const provider = {
    apiVersion: 1,
    name: "test",
    async *stream(_request, { signal }) {
      const fate = fates.shift();
      pass(100);
      if (fate === "fail") throw new Error("No ink");
      if (fate === "hang") {
        onHang();
        await new Promise((resolve) => signal.addEventListener("abort", resolve));
        signal.throwIfAborted();
      }
      yield { type: "text", text: "Words" };
      yield { type: "finish", reason: "stop", usage: { inputTokens: 1, outputTokens: 1 } };
    },
  };
  const open = () => createRuntime({ store, providers: [provider] });
  const worked = async (id = "r") => {
    const { workedMs } = await store.get(id);
    expect(summarizeJournal(await store.events(id)).workedMs).toBe(workedMs);
    return workedMs;
  };
  const crash = async () => {
    const runtime = open();
    const ended = runtime.run(graph({ a: agent("b"), b: agent() }), "x", { id: "r" }).catch(() => {});
    await hung;
    await runtime.close();
    await ended;
    pass(HOUR);
  };
  return { store, open, worked, crash };
}

test("a run's time leaves out a wait for a person, and the time that it lay failed", async () => {
  const { open, worked } = world("ok", "fail");
  const runtime = open();
  const ask = { type: "human", prompt: "Go?", next: { go: "b" } };
  await runtime.run(graph({ a: agent("ask"), ask, b: agent() }), "x", { id: "r" });
  expect(await worked()).toBe(100);
  pass(HOUR);
  expect((await runtime.resume("r", { answer: "go" })).status).toBe("failed");
  pass(HOUR);
  await runtime.resume("r");
  expect(await worked()).toBe(300);
  pass(HOUR);
  await runtime.fork("r", { id: "fork", from: "b" });
  expect(await worked("fork")).toBe(100);
});

test("a run's time leaves out the time that its process was dead", async () => {
  const { open, worked, crash } = world("ok", "hang");
  await crash();
  expect((await open().resume("r")).status).toBe("ok");
  expect(await worked()).toBe(200);
});

test("a run that hosts give up keeps the time that it had worked", async () => {
  const { store, open, worked, crash } = world("ok", "hang");
  await crash();
  const lease = await store.acquire("r");
  await store.append(lease, (await store.get("r")).length, [], { takeovers: 3 });
  await store.release(lease);
  expect((await open().takeUp("r")).status).toBe("failed");
  expect(await worked()).toBe(100);
});
