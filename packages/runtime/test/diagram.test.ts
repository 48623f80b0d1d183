import { createRuntime, load, type RuntimeOptions } from "@graph/runtime";
import { toMermaid } from "@graph/spec";
import { expect, test } from "vitest";
import { type Parsed, parsed } from "../../spec/test/mermaid.ts";

/** Starts a run, whose journal can then be drawn at any time. */
async function started(nodes: object, options: RuntimeOptions = {}, rest: object = {}) {
  const runtime = createRuntime({ mock: {}, ...options });
  const { id } = await runtime.run(await load({ graph: 1, input: {}, nodes, ...rest }), {});
  const draw = async (): Promise<Parsed & { looks: Record<string, string | undefined> }> => {
    const found = await parsed(
      toMermaid(await runtime.plan(id), { events: await runtime.events(id), legend: false }),
    );
    const looks = Object.entries(found.boxes).map(([label, { classes }]) => [label, classes[0]]);
    return { ...found, looks: Object.fromEntries(looks) };
  };
  return { runtime, id, draw };
}

const agent = (rest: object = {}): object => ({ type: "agent", prompt: "Go.", ...rest });
const done = { type: "output" };

test("a node that was passed over did not run, though the path leads through it", async () => {
  const { draw } = await started({ a: agent({ when: false, next: "done" }), done });
  const { looks, taken } = await draw();
  expect(Object.values(looks)).toEqual(["ran", "unvisited", "ran"]);
  expect(taken).toHaveLength(2);
});

test("a loop shows its visits, and only the choices that were taken", async () => {
  const judge = {
    type: "gate",
    prompt: "Good?",
    on_exhausted: "ship",
    next: { again: "write", ship: "done", fine: "done", drop: [] },
  };
  const mock = { write: [{ $error: "Dropped." }, "Text."], judge: ["again", "again", "fine"] };
  const { draw } = await started({ write: agent({ retry: 1, next: "judge" }), judge, done }, { mock });
  const { looks, taken } = await draw();
  expect(looks).toEqual({
    start: "ran",
    "write ×3": "ran",
    "judge ×3": "ran",
    done: "ran",
    end: "unvisited",
  });
  expect(taken).toEqual([
    "start --> write ×3",
    "write ×3 -×3-> judge ×3",
    "judge ×3 -↺ again ×2-> write ×3",
    "judge ×3 -fine-> done",
  ]);
});

test("a map's items and a child's calls add up", async () => {
  const each = { type: "graph", nodes: { read: agent({ next: "done" }), done } };
  const mock = { "all/1/read": [{ $error: "Unreadable." }] };
  const { draw } = await started({ all: { type: "map", over: [1, 2, 3], settle: true, each } }, { mock });
  const { looks, frames } = await draw();
  expect(looks).toEqual({ start: "ran", "read ×3 (1 failed)": "failed", "done ×2": "ran" });
  expect(Object.keys(frames)).toEqual(["each ×3 (graph, 1 failed)", "all (map, up to 100 items)"]);
});

test("a failure route is taken in place of next", async () => {
  const nodes = { work: agent({ next: "done", on_failure: { next: "sorry" } }), done, sorry: done };
  const { draw } = await started(nodes, { mock: { work: [{ $error: "No." }] } }, { finally: agent() });
  const { looks, taken } = await draw();
  expect(taken).toEqual(["start --> work (failed)", "work (failed) -on failure-> sorry"]);
  expect(looks).toMatchObject({ done: "unvisited", sorry: "ran", "finally (always runs last)": "ran" });
});

test("a failed run shows what failed and what it stopped, until a resume mends both", async () => {
  let isBroken = true;
  const handlers = {
    quick: () => (isBroken ? Promise.reject(new Error("No.")) : 1),
    slow: () => (isBroken ? new Promise<never>(() => {}) : 1),
  };
  const nodes = { quick: { type: "code", next: "done" }, slow: { type: "code", next: "done" }, done };
  const { runtime, id, draw } = await started(nodes, { handlers }, { start: ["quick", "slow"] });
  expect((await draw()).looks).toEqual({
    start: "ran",
    "quick (failed)": "failed",
    "slow (stopped)": "unfinished",
    done: "unvisited",
  });
  isBroken = false;
  await runtime.resume(id);
  expect((await draw()).looks).toEqual({ start: "ran", quick: "ran", slow: "ran", done: "ran" });
});

test("a paused run shows who waits, and a pause holds its link back", async () => {
  const nodes = {
    ask: { type: "human", next: { yes: "work" } },
    work: agent({ pause: "after", next: "done" }),
    done,
  };
  const { runtime, id, draw } = await started(nodes);
  expect((await draw()).looks["ask (waiting)"]).toBe("unfinished");
  await runtime.resume(id, { answer: { choice: "yes" } });
  expect((await draw()).taken).toEqual(["start --> ask", "ask -yes-> work (pauses after) (waiting)"]);
  await runtime.resume(id);
  expect((await draw()).taken).toContain("work (pauses after) --> done");
});
