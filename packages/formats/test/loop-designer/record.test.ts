import { RunRecorder } from "@graph/formats/loop-designer";
import { expect, test } from "vitest";
import { act, doc, FAIL, node, parallel, play, prompt, research } from "./support.ts";

test("the record has the tutorial's shape, live and from the journal", async () => {
  const live = [];
  const onEvent = (event, recorder) =>
    event.event === "start" && event.node === "b" && live.push(recorder.record);
  const ran = await play(doc({ a: prompt(), b: act("Go") }, "a>b"), { onEvent });
  const at = expect.closeTo(Date.now() / 1000, -3);
  const events = [
    { event: "start", at, node: "a" },
    { event: "result", at, node: "a", detail: "context", outputs: { context: "Be brief." } },
    { event: "done", at, node: "a" },
    { event: "start", at, node: "b" },
    { event: "result", at, node: "b", detail: "result", outputs: { result: "ECHO[b]: Go" } },
    { event: "done", at, node: "b" },
  ];
  expect(live).toStrictEqual([
    { status: "running", at, answer: null, error: null, events: events.slice(0, 4) },
  ]);
  const stored = new RunRecorder(ran.graph.plan, await ran.runtime.events(ran.result.id)).record;
  expect(stored).toStrictEqual({ status: "ok", at, answer: "ECHO[b]: Go", error: null, events });
});

test("a failure has its type, an abort only its message, and a detail at most 2000 characters", async () => {
  const message = "😀".repeat(3000);
  const ran = await play(doc({ a: research("x") }), { executor: () => Promise.reject(new Error(message)) });
  expect(ran.error).toBe(`NodeFailedError: ${message}`);
  expect(ran.events.slice(1).map(({ detail }) => detail)).toEqual([
    `NodeFailedError: ${"😀".repeat(1983)}`,
    "😀".repeat(2000),
  ]);
});

test("a long output keeps both ends by code point, and the blackboard keeps all", async () => {
  const text = `${"😀".repeat(16_384)}middle${"ü".repeat(16_383)}😀`;
  const ran = await play(doc({ a: prompt("😀".repeat(32_768)), b: act("x") }, "a>b"), {
    executor: () => text,
  });
  const [whole, cut] = ran.named("result");
  expect(whole.truncated).toBeUndefined();
  expect(cut.outputs.result === text.replace("middle", "… (dropped 6 chars) …")).toBe(true);
  expect([cut.truncated, ran.answer === text]).toEqual([{ result: 32_774 }, true]);
});

test("outputs that no longer fit in an event become a placeholder", async () => {
  const fan = parallel([1, 2, 3].map(() => ({ graph: doc({ r: research("x") }) })));
  const ran = await play(doc({ fan, join: node("merge") }, "fan>join"), {
    executor: () => "x".repeat(30_000),
  });
  const { outputs, truncated } = ran.named("result").at(-1);
  expect([outputs.merged.length, outputs.result.length > 32_768, outputs.context]).toEqual([
    3,
    true,
    "… (dropped 90004 chars) …",
  ]);
  expect(truncated).toEqual({ result: 90_004, context: 90_004 });
});

test("the live record stops at 500 events, and the journal grows only with what is new", async () => {
  const looped = (passes) => doc({ a: prompt(), b: act("x"), c: node("critic") }, `a>b>c c~b*${passes}`);
  let longest = 0;
  const onEvent = (event, { record }) => {
    if (event.event === "done") longest = Math.max(longest, record.events.length);
  };
  const sizes = [];
  for (const passes of [40, 80]) {
    const ran = await play(looped(passes), { mock: { c: FAIL }, onEvent });
    expect(ran.events.length).toBe(9 + 7 * passes);
    sizes.push(JSON.stringify(await ran.runtime.events(ran.result.id)).length);
  }
  expect(longest).toBe(500);
  expect(sizes[1] / sizes[0]).toBeLessThan(2.05);
});
