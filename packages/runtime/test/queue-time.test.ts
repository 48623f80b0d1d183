import { createRuntime, load, memoryStore, run } from "@graph/runtime";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { graph, sleep, tool } from "./support.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const work = tool("work", ({ seconds }) => sleep(seconds * 1000).then(() => seconds));
const call = { type: "tool", tool: "work", with: { seconds: "{{ item }}" } };

async function played(running) {
  let isOver = false;
  const ended = running.finally(() => {
    isOver = true;
  });
  ended.catch(() => {});
  while (!isOver) await vi.advanceTimersByTimeAsync(100);
  return ended;
}

const mapOf = (over, each, rest = {}) =>
  graph({ all: { type: "map", over, each, ...rest } }, { limits: { max_parallel: 2 } });

test("a timeout counts a call's own time, and not its wait for a slot", async () => {
  const seconds = [1, 1, 1, 1, 1, 1, 1, 3, 1, 1];
  const source = mapOf(seconds, { ...call, timeout: "2s", on_failure: "skip" });
  const { output } = await played(run(source, "go", { tools: [work] }));
  expect(output).toEqual(seconds.map((each) => (each < 2 ? each : null)));
});

test.each([
  ["2500ms", true],
  ["1500ms", false],
])("a child with two calls of a second and a timeout of %s finishes: %s", async (timeout, ok) => {
  const each = { type: "graph", timeout, nodes: { one: { ...call, next: "two" }, two: call } };
  expect((await played(run(mapOf(Array(8).fill(1), each), "go", { tools: [work] }))).ok).toBe(ok);
});

test("a map's own timeout runs while any of its items has a slot", async () => {
  const { error } = await played(
    run(mapOf(Array(8).fill(1), call, { timeout: "3s" }), "go", { tools: [work] }),
  );
  expect(error).toMatchObject({ code: "timeout", node: "all" });
});

test("a call that was waiting at a crash has all its time after it, and no more", async () => {
  const store = memoryStore();
  const first = createRuntime({ store, tools: [work] });
  const source = mapOf([1, 1, 1, 1, 1, 3], { ...call, timeout: "2s", on_failure: "skip" });
  const onEvent = ({ event }) => event === "tool_result" && first.close();
  await played(first.run(source, "go", { id: "r", onEvent })).catch(() => {});
  const { output } = await played(createRuntime({ store, tools: [work] }).resume("r"));
  expect(output.slice(2)).toEqual([1, 1, 1, null]);
});

test("the timeout of a call to a graph leaves out the waits inside it", async () => {
  const inner = graph(
    { one: { ...call, with: { seconds: "{{ input.seconds }}" } } },
    { description: "Works.", input: { seconds: "number" } },
  );
  const outer = {
    ...mapOf([1, 1, 1, 1, 1, 1, 1, 3], { ...call, tool: "inner", timeout: "2s", on_failure: "skip" }),
    tools: { inner: { graph: "./inner.json" } },
  };
  const source = await load("outer.json", {
    read: (file) => JSON.stringify(file.includes("inner") ? inner : outer),
  });
  expect((await played(run(source, "go", { tools: [work] }))).output).toEqual([1, 1, 1, 1, 1, 1, 1, null]);
});
