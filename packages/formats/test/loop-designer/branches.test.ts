import { expect, test } from "vitest";
import { act, contents, doc, FAIL, node, PASS, parallel, play, prompt, research } from "./support.ts";

const branch = (name, keys = {}, inner = {}) => ({
  name,
  graph: doc({ [name]: research(name, inner) }),
  ...keys,
});
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

test("branches run side by side up to the cap, and answer in declared order", async () => {
  let [running, most] = [0, 0];
  const ended = [];
  const executor = async ({ task }) => {
    most = Math.max(most, ++running);
    do await sleep(2);
    while (task.id === "a" && ended.length < 3);
    running--;
    ended.push(task.id);
    return task.id;
  };
  const graph = doc({ fan: parallel(["a", "b", "c", "d"].map((name) => branch(name))) }, "", {
    max_parallel: 2,
  });
  expect((await play(graph, { executor })).answer).toBe("a\n\nb\n\nc\n\nd");
  expect([most, ended]).toEqual([2, ["b", "c", "d", "a"]]);
});

test("a branch has the outer context and the goal, and shares no conversation", async () => {
  const graph = doc(
    { a: prompt("outer"), fan: parallel([branch("x")]), join: node("merge"), end: act("end") },
    "a>fan>join>end",
  );
  const executor = ({ task }) => ({ text: task.id, messages: [{ role: "assistant", content: "private" }] });
  const input = { message: "Hi", conversation: [{ role: "agent", content: "earlier" }] };
  const { tasks } = await play(graph, { executor, input });
  expect(contents(tasks[0].conversation)).toEqual(["Goal: Hi", "x\n\nPrior context:\nouter"]);
  expect(contents(tasks[1].conversation)).toEqual(["earlier", "Goal: Hi", "outer", "x", "end"]);
});

test("events carry the innermost branch, whose name may be anything and need not be unique", async () => {
  const inner = doc({ deep: parallel([branch("x", { name: "in/ner" }), branch("y", { name: "in/ner" })]) });
  const ran = await play(
    doc({ fan: parallel([{ graph: inner }, branch("z", { name: "0" })]) }, "", { max_parallel: 1 }),
  );
  expect(ran.named("start").map((event) => [event.node, event.branch])).toEqual([
    ["fan", undefined],
    ["deep", "0"],
    ["x", "in/ner"],
    ["y", "in/ner"],
    ["z", "0"],
  ]);
  expect(ran.answer).toBe("ECHO[x]: x\n\nECHO[y]: y\n\nECHO[z]: z");
});

test("failed branches leave null, and are reported in order once all have ended", async () => {
  const executor = async ({ task }) => {
    if (task.id === "a") await sleep(10);
    if (task.id !== "b") throw new Error(`No ${task.id}.`);
  };
  const ran = await play(doc({ fan: parallel(["a", "b", "c"].map((name) => branch(name))) }), { executor });
  expect(ran.events.slice(-4)).toMatchObject([
    { event: "branch_failed", node: "fan", branch: "a", detail: "NodeFailedError: No a." },
    { event: "branch_failed", node: "fan", branch: "c" },
    { event: "result", outputs: { merged: [null, "ECHO[b]: b", null] } },
    { event: "done" },
  ]);
  expect(ran.answer).toBe("ECHO[b]: b");
});

test.each([
  ["its own branch", { inner: 5, outer: 5, root: 5 }, "ceiling 5 would be exceeded (0"],
  ["a branch further out", { inner: 6, outer: 11, root: 7 + 6 }, "ceiling 11 would be exceeded (6"],
  ["the graph", { inner: 6, outer: 12, root: 10 }, "ceiling 10 would be exceeded (6"],
])("a node in a branch charges %s", async (_, { inner, outer, root }, message) => {
  const deep = parallel([branch("x", { budget: inner }), branch("y", { budget: inner })]);
  const ran = await play(
    doc({ fan: parallel([{ budget: outer, graph: doc({ deep }) }]) }, "", { budget: root }),
  );
  expect(ran.error).toContain(message);
  expect([ran.of("deep"), ran.of("fan")]).toEqual(["start failure aborted", "start failure aborted"]);
});

test("a budget in a branch's graph or on the parallel node does nothing", async () => {
  const graph = doc(
    { fan: parallel([{ graph: doc({ x: research("x") }, "", { budget: 0 }) }], { budget: 99 }) },
    "",
    { budget: 6 },
  );
  expect((await play(graph)).status).toBe("ok");
});

test("an overspend in a branch passes its node's policy by, and the parallel node's may absorb it", async () => {
  const fan = (policy) =>
    parallel([branch("x", { budget: 1 }, { on_failure: "skip" })], { on_failure: policy });
  const skipped = await play(doc({ fan: fan("skip"), join: node("merge") }, "fan>join"));
  expect([skipped.status, skipped.of("x"), skipped.of("fan")]).toEqual([
    "ok",
    "failure aborted",
    "start failure skipped",
  ]);
  const retried = await play(doc({ fan: fan("retry(1)") }));
  expect(retried.of("fan")).toBe("start failure retry start failure aborted");
});

test("each run of a parallel node has new allowances and the critic's feedback, and the graph pays again", async () => {
  const nodes = { fan: parallel([branch("x", { budget: 6 })]), join: node("merge"), judge: node("critic") };
  const ran = await play(doc(nodes, "fan>join>judge judge~fan*5", { budget: 12 }), { mock: { judge: FAIL } });
  expect(ran.error).toContain("ceiling 12 would be exceeded (12 already allocated)");
  expect(contents(ran.tasks[1].conversation).join()).toContain("too thin");
});

test("a branch may loop, its nodes are scripted by id, and an unusable verdict there fails the run", async () => {
  const graph = doc({
    fan: parallel([
      { name: "b", graph: doc({ x: research("x"), judge: node("critic") }, "x>judge judge~x*3") },
    ]),
  });
  const ran = await play(graph, { mock: { judge: [FAIL, PASS] } });
  expect(ran.named("control")).toMatchObject([{ node: "judge", branch: "b" }]);
  expect((await play(graph, { mock: { "fan/b/judge": "unsure" } })).error).toMatch(/^NodeConfigError/);
});

test("a parallel node without branches fails when it runs", async () => {
  expect((await play(doc({ fan: node("parallel") }))).error).toBe(
    "NodeConfigError: parallel node requires 'branches'",
  );
});
