import { bounds, toMermaid } from "@graph/spec";
import { expect, test } from "vitest";
import { act, contents, doc, FAIL, node, PASS, play, prompt, provider, research, route } from "./support.ts";

const [critic, gate, merge] = [node("critic"), node("gate"), node("merge")];
const reviewed = (passes, keys = {}) =>
  doc(
    { a: prompt(), draft: act("write"), judge: { ...critic, ...keys } },
    `a>draft>judge judge~draft*${passes}`,
  );
const skips = ({ named }) => named("skipped").map((event) => `${event.node}: ${event.detail}`);

test("ready nodes run by the code points of their ids, not as declared", async () => {
  const ids = ["b", "a10", "Z", "a2", "9", "constructor"];
  const nodes = { top: prompt(), ...Object.fromEntries(ids.map((id) => [id, research(id)])), 0: act("last") };
  const ran = await play(doc(nodes, `${ids.map((id) => `top>${id}`).join(" ")} a10>0`));
  expect(ran.started).toBe("top 9 Z a10 0 a2 b constructor");
});

test("tasks without a text are built from the goal and the context, and are never read as templates", async () => {
  const ran = await play(
    doc(
      { a: prompt("{{ vars }}"), b: node("research"), c: node("act", { success_criteria: "done" }) },
      "a>b>c",
    ),
  );
  const [first, second] = ran.tasks.map(({ task }) => task);
  expect(first.description).toMatch(
    /change nothing\.\n\nGoal: Explain tides\.\n\nPrior context:\n\{\{ vars \}\}$/,
  );
  expect(second).toMatchObject({ id: "c", success_criteria: "done", budget: 6 });
  expect(second.description).toContain("Goal: Explain tides.\n\nContext:\nECHO[b]");
});

test("research trims its reply, and an empty result is still the answer", async () => {
  const executor = ({ task }) => (task.id === "a" ? " found \n" : "");
  const ran = await play(doc({ a: research("x"), b: act("y") }, "a>b"), { executor });
  expect(ran.named("result")[0].outputs).toEqual({ context: "found", result: "found" });
  expect(ran.answer).toBe("");
});

test("an act runs every task of the plan on its own budget, and pays once", async () => {
  const tasks = '```json\n[{"id": "one", "description": "A", "budget": 2}, {"description": "B"}]\n```';
  const graph = doc({ p: node("plan"), run: act("ignored", { budget: 9 }) }, "p>run", { budget: 9 });
  const ran = await play(graph, {
    mock: { p: tasks },
    vars: { preset: "offline", planner: "default", executor: "spy" },
  });
  expect(ran.tasks.map(({ task }) => [task.id, task.budget])).toEqual([
    ["one", 9],
    ["t2", 9],
  ]);
  expect(ran.answer).toBe("ECHO[t2]: B");
});

test("a plan that is not JSON is the goal as one task, and an empty one fails", async () => {
  const planned = (p) =>
    play(doc({ p: node("plan"), run: act("") }, "p>run"), {
      mock: { p },
      vars: { preset: "offline", planner: "default" },
    });
  expect((await planned("First, think.")).answer).toBe("ECHO[t1]: Goal: Explain tides.");
  expect((await planned("[]")).error).toBe("NodeConfigError: the plan has 0 tasks, and must have 1 to 50");
});

test("a critic's feedback reaches the redraft, also through a gate", async () => {
  const gated = doc(
    { a: prompt(), draft: act("write"), judge: critic, ok: gate },
    "a>draft>judge>ok ok~draft*2",
  );
  for (const graph of [reviewed(2), gated]) {
    const ran = await play(graph, { mock: { judge: [FAIL, PASS] } });
    expect(ran.tasks.map(({ conversation }) => contents(conversation).join().includes("too thin"))).toEqual([
      false,
      true,
    ]);
    expect(ran.named("control")).toMatchObject([
      { detail: "verdict not passed -> re-run from 'draft' (pass 1/2)" },
    ]);
  }
});

test("a critic always asks the model, about the goal and the latest result", async () => {
  const model = provider(['Here: {"decision": " PASS ", "feedback": "good"}']);
  const ran = await play(doc({ p: node("plan"), run: act(""), judge: critic }, "p>run>judge"), {
    providers: [model],
  });
  expect(contents(model.requests[0].messages)).toEqual([
    "Goal: Explain tides.\n\nResult:\nECHO[t1]: Goal: Explain tides.",
  ]);
  expect(ran.named("result").at(-1)).toMatchObject({
    detail: "pass, verdict",
    outputs: { pass: true, verdict: { pass: true, reason: "good" } },
  });
});

test("an unusable verdict fails the run, and a resume asks again", async () => {
  const ran = await play(reviewed(1), { providers: [provider([{ decision: "maybe" }, PASS])] });
  expect(ran.error).toMatch(/^NodeConfigError: the critic's decision must be/);
  expect((await ran.runtime.resume(ran.result.id)).output).toBe("ECHO[draft]: write");
});

test("a critic that is skipped does not jump, and its gate lacks a verdict", async () => {
  const graph = reviewed(1, { on_failure: "skip" });
  const mock = { judge: { $error: "Down." } };
  expect(await play(graph, { mock })).toMatchObject({ status: "ok", started: "a draft judge" });
  const ran = await play(
    { nodes: { ...graph.nodes, ok: gate }, edges: [...graph.edges, { from: "judge", to: "ok" }] },
    { mock },
  );
  expect([ran.of("judge"), skips(ran), ran.error]).toEqual([
    "start failure skipped",
    ["judge: Down."],
    "NodeInputError: gate node needs 'verdict'",
  ]);
});

test.each([
  ["only the first control edge fires", "a>b>c c~b*1 c~a*5", "a b c b c"],
  ["a jump runs unrelated nodes in between again", "a>b>d a>c d~b*1", "a b c d b c d"],
  ["a jump forward passes over nodes", "a>b>c a>d a>e c~e*1", "a b c e"],
  ["passes are not renewed by an outer loop", "a>b>c>d c~b*1 d~a*1", "a b c b c d a b c d"],
])("%s", async (_, wiring, started) => {
  const graph = doc({}, wiring);
  for (const { from, to, type } of graph.edges) {
    for (const id of [from, to]) graph.nodes[id] ??= research(id);
    if (type) graph.nodes[from] = wiring.includes("c>d") && from === "d" ? gate : critic;
  }
  const ran = await play(graph, { mock: { critic: FAIL } });
  expect(ran).toMatchObject({ status: "ok", started });
  const { visits } = bounds(ran.graph.plan);
  for (const [id, count] of Object.entries(ran.result.visits))
    expect(visits[id]).toBeGreaterThanOrEqual(count);
});

test.each([
  [" Retry(0) ", "start failure aborted"],
  ["SKIP", "start failure skipped"],
  [{ op: "retry" }, "start failure retry start failure aborted"],
])("on_failure %j", async (policy, events) => {
  const ran = await play(doc({ a: node("prompt", {}, { on_failure: policy }) }));
  expect(ran.of("a")).toBe(events);
  for (const { detail } of ran.named("retry")) expect(detail).toBe("attempt 2 of 2");
});

test("a node that failed has still paid, in a fork too", async () => {
  const executor = ({ task }) => {
    if (task.id === "a") throw new Error("No.");
  };
  const ran = await play(
    doc({ a: research("x", { on_failure: "skip" }), b: research("y") }, "a>b", { budget: 11 }),
    { executor },
  );
  expect(ran.error).toContain("(6 already allocated)");
  expect((await ran.runtime.fork(ran.result.id, { from: "b" })).error.message).toContain(
    "(6 already allocated)",
  );
});

const fork = (config, keys?) =>
  doc({ pick: route(["x", "y"], config, keys), x: act("X"), y: act("Y") }, "pick>x pick>y");

test.each([
  [{ choice: "x", reason: "fits" }, "y", "ECHO[x]: X", null],
  [{ choice: "z", reason: "fits" }, "y", "ECHO[y]: Y", null],
  [{ choice: "toString", reason: "fits" }, undefined, "", /^NodeConfigError: .*not an option/],
  [{ choice: "x", reason: " " }, "y", "", /^NodeConfigError: .*no reason/],
  [{ $error: { code: "model-failed", message: "Down." } }, "y", "", /^ModelFailedError: Down\.$/],
])("a route that is told %j, with the fallback %s", async (pick, fallback, answer, error) => {
  const ran = await play(fork({ fallback }), { mock: { pick } });
  expect(ran).toMatchObject({ answer, error: error && expect.stringMatching(error) });
});

test("a route shows the model its options and a shortened payload, and hands on the whole", async () => {
  const model = provider([{ choice: "x", reason: "fits" }]);
  const graph = doc(
    { a: prompt("p".repeat(40_000)), ...fork({}).nodes, x: research("X") },
    "a>pick>x pick>y",
  );
  const ran = await play(graph, { providers: [model] });
  expect(model.requests[0].messages[0].content).toMatch(/dropped 7232 chars.*- x: Go to x\n- y: Go to y$/s);
  expect(ran.answer).toContain("p".repeat(40_000));
});

test("an entry route whose arm gives no result answers with the goal, as text", async () => {
  const graph = fork({ decider: "manual", pinned: "x" }, { budget: 0 });
  const ran = await play({ ...graph, nodes: { ...graph.nodes, x: node("plan") } });
  expect(ran.answer).toBe("Goal: Explain tides.");
  expect(ran.named("result")[0]).toMatchObject({
    detail: "choice, context, reason, result",
    outputs: { reason: "manual decision: pinned branch 'x'" },
  });
});

test("pruned nodes pay nothing and count no visit, and those fed by both sides run if they can", async () => {
  const nodes = {
    pick: route(["left", "right"], { decider: "manual", pinned: "right" }, { budget: 0 }),
    left: research("L"),
    right: research("R", { budget: 1 }),
    wide: node("parallel", {}, { branches: [{ graph: doc({ r: research("") }) }] }),
    c1: critic,
    c2: { ...critic, on_failure: "skip" },
    g: gate,
  };
  const ran = await play(doc(nodes, "pick>left>c1>g pick>right>c2>g left>wide", { budget: 1 }), {
    mock: { c2: { $error: "Down." } },
  });
  expect(skips(ran)).toEqual([
    "left: not routed",
    "c1: not routed",
    "c2: Down.",
    "g: upstream pruned",
    "wide: not routed",
  ]);
  expect(ran.of("wide")).toBe("skipped");
  expect(Object.keys(ran.result.visits)).toEqual(["_goal", "pick", "right", "c2", "_answer"]);
});

test("after a jump a route may choose anew, and a merge forgets the arm that it left", async () => {
  const nodes = {
    pick: route(["x", "y"], {}),
    x: research("X"),
    x2: act("X2"),
    y: research("Y"),
    y2: act("Y2"),
    z: merge,
    zz: critic,
  };
  const ran = await play(doc(nodes, "pick>x>x2>z pick>y>y2>z>zz zz~pick*1"), {
    mock: { pick: ["x", "y"], zz: ["fail", "pass"] },
  });
  expect(ran).toMatchObject({ started: "pick x x2 z zz pick y y2 z zz", answer: "ECHO[y2]: Y2" });
});

test("a merge follows the order of its edges, and labels only the conversation", async () => {
  const nodes = {
    a: prompt(),
    b: act("B"),
    c: act("C"),
    join: node("merge", { labeled: true }),
    last: act("end"),
  };
  const ran = await play(doc(nodes, "a>c>join a>b>join>last"));
  expect(ran.named("result")[3].outputs.merged).toEqual(["ECHO[c]: C", "ECHO[b]: B"]);
  expect(ran.tasks[2].conversation.slice(1)).toEqual([
    { role: "user", content: "Be brief." },
    { role: "assistant", content: "[c] ECHO[c]: C" },
    { role: "assistant", content: "[b] ECHO[b]: B" },
    { role: "user", content: "end" },
  ]);
});

test("a diagram has the document's arrows, and leaves a pruned node unvisited", async () => {
  const ran = await play(fork({ decider: "manual", pinned: "y" }));
  const diagram = toMermaid(ran.graph.plan, {
    events: await ran.runtime.events(ran.result.id),
    legend: false,
  });
  const [pick, x, y] = ["pick", "x", "y"].map((id) => new RegExp(`(n\\d+)\\W+${id}\\b`).exec(diagram)[1]);
  expect(diagram).toContain(`${pick} --> ${x}\n  ${pick} --> ${y}`);
  expect(diagram).not.toContain(`${x} --> ${y}`);
  expect(diagram).toContain(`class ${x} unvisited`);
});
