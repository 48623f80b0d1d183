import { formats } from "@graph/formats/spec";
import { checkLoopGraph, PRIMITIVES, SAMPLES } from "@graph/formats/spec/loop-designer";
import { createRuntime } from "@graph/runtime";
import { check, convert } from "@graph/spec";
import { expect, test } from "vitest";
import { act, doc, FAIL, node, PASS, parallel, play, prompt, provider, research, route } from "./support.ts";

const r = research("x");
const critic = node("critic");
const one = (keys) => doc({ a: { ...r, ...keys } });
const routed = (config) => doc({ pick: route(["x", "y"], config), x: r, y: r }, "pick>x pick>y");
const nested = (depth) => (depth === 0 ? doc({ r }) : doc({ fan: parallel([{ graph: nested(depth - 1) }]) }));

test.each([
  [[], "graph: must be an object"],
  [doc({}), "graph: 'nodes' is empty"],
  [{ nodes: { r }, edges: {} }, "graph: 'edges' must be a list"],
  [doc({ r }, "", { name: 1 }), "graph: 'name' must be a string"],
  [doc({ r }, "", { budget: true }), "graph: 'budget' must be an integer of at least 0"],
  [doc({ r }, "", { max_parallel: 0 }), "graph: 'max_parallel' must be an integer of at least 1"],
  [
    doc({ oops: node("wat") }),
    "graph node 'oops': unknown primitive 'wat' (available: prompt, research, plan, act, critic, gate, merge, parallel, route)",
  ],
  [doc({ ["a".repeat(65)]: r }), "an id has 1 to 64"],
  [one({ config: null }), "graph node 'a': 'config' must be an object"],
  [one({ budget: 1.5 }), "graph node 'a': 'budget' must be an integer"],
  [one({ on_failure: "retry(1001)" }), "at most 1000 times"],
  [one({ on_failure: { op: "retry", count: 0 } }), "'count' must be an integer of at least 1"],
  [one({ branches: [] }), "only a 'parallel' node has 'branches'"],
  [doc({ fan: parallel([]) }), "'branches' is empty"],
  [doc({ fan: parallel([{}]) }), "graph branch '0': 'graph' is missing"],
  [
    doc({
      fan: parallel([
        { name: "x", graph: doc({ in: parallel([{ graph: doc({ r, b: act("") }, "r>b") }]) }) },
      ]),
    }),
    "graph branch 'x' branch '0' node 'b': 'act' has side effects",
  ],
  [nested(33), "at most 32 deep"],
  [doc({ r }, "r>toString"), "graph.edges[0]: there is no node 'toString'"],
  [doc({ r }, "r>r"), "cannot lead to itself"],
  [
    { nodes: { r, s: r }, edges: [{ from: "r", to: "s", type: "flow" }] },
    `'type' must be "data" or "control"`,
  ],
  [doc({ r, critic, g: node("gate"), s: r }, "r>critic>g>s"), "graph.edges[2]: 'g' (gate) provides pass"],
  [doc({ r, critic }, "r>critic critic~r*0"), "'max_passes' must be an integer of at least 1"],
  [routed({ options: { x: "X", y: " " } }), "the option 'y' needs a description"],
  [routed({ options: { x: "X", y: "Y", z: "Z" } }), "no data edge leads to the option 'z'"],
  [routed({ decider: "rule" }), "reserved"],
  [routed({ decider: null }), `'decider' must be "manual" or "llm"`],
  [routed({ fallback: "z" }), "'fallback' must be one of 'x', 'y'"],
  [routed({ decider: "manual" }), "needs 'pinned'"],
  [routed({ pinned: "x" }), "'pinned' goes only with"],
  [doc({ r, s: r }), "'r', 's' have none"],
  [doc({ r, s: r }, "r>s>r"), "every node has one"],
  [doc({ critic }), "'critic' needs result"],
  [doc({ r, s: r, t: r }, "s>t>s"), "graph node 's': no data edges lead here"],
  [doc({ r, end: r, s: r, t: r }, "r>s>t>s t>end"), "'s', 't' form a cycle"],
])("refusal %#", (document, message) => {
  expect(checkLoopGraph(document)[0]).toMatchObject({
    severity: "error",
    message: expect.stringContaining(message),
  });
});

test("unknown keys, a null budget, duplicate edges and deep branches are accepted", async () => {
  const graph = doc({ a: { ...r, x: 1 }, b: r }, "a>b a>b", { budget: null, version: 2, layout: {} });
  expect([checkLoopGraph(graph), checkLoopGraph({ nodes: { r } })]).toEqual([[], []]);
  expect((await play(nested(32))).answer).toBe("ECHO[r]: x");
});

test.each([
  ["always-fails", doc({ a: node("prompt") })],
  ["unused-budget", doc({ a: node("plan", {}, { budget: 1 }) })],
  ["unused-budget", doc({ fan: parallel([{ graph: doc({ r }, "", { budget: 1 }) }]) })],
  ["over-budget", doc({ r, critic }, "r>critic critic~r*2", { budget: 17 })],
  ["over-budget", doc({ fan: parallel([{ budget: 5, graph: doc({ r }) }]) })],
  ["unused-task", doc({ p: node("plan"), b: act("x") }, "p>b")],
  ["unwired-read", doc({ a: prompt(), b: r, c: r }, "a>b a>c")],
  ["routed-join", doc(routed({}).nodes, "pick>x>y pick>y")],
  ["open-gate", doc({ r, critic, g: node("gate") }, "r>critic>g")],
  ["unused-edge", doc({ r, critic }, "r>critic critic~r*1 critic~r*1")],
  ["forward-jump", doc({ r, critic, z: act("x") }, "r>critic r>z critic~z*1")],
  ["wide-jump", doc({ a: prompt(), b: r, c: node("plan"), d: critic }, "a>b>d a>c d~b*1")],
])("it warns of %s", (code, document) => {
  expect(checkLoopGraph(document)).toMatchObject([{ severity: "warning", code }]);
});

test("a file's mistakes have their line and column, also inside the API's wrapper", async () => {
  const text =
    '\uFEFF{"id": "x", "graph": {\r\n "budget": 5.0,\r\n "nodes": {\r\n  "a": {"primitive": "wat"}}}}';
  expect((await check(text, { formats })).diagnostics).toMatchObject([
    { line: 2, column: 12, message: expect.stringContaining("write 5, not 5.0") },
    { line: 4, column: 22, code: "unknown-primitive" },
  ]);
});

test("the cards leave out empty lists of ports", () => {
  const cards = Object.fromEntries(PRIMITIVES.map((card) => [card.name, card]));
  expect(cards.prompt).not.toHaveProperty("requires");
  expect(cards.act).toMatchObject({ requires_any: [["plan", "context"]], side_effects: true });
});

test.each(Object.keys(SAMPLES))(
  "%s has no warning, fits its budget, and converts to a file that runs",
  async (id) => {
    expect(checkLoopGraph(SAMPLES[id])).toEqual([]);
    expect(await play(SAMPLES[id], { mock: { critic: FAIL } })).toMatchObject({
      status: "ok",
      answer: expect.stringMatching(/^ECHO/),
    });
    const { yaml, diagnostics } = await convert(JSON.stringify(SAMPLES[id]), { formats });
    expect(diagnostics.filter(({ severity }) => severity === "error")).toEqual([]);
    expect(await createRuntime({ dryRun: true }).run(yaml, "Hi")).toMatchObject({
      ok: true,
      output: expect.stringMatching(/^\(/),
    });
  },
);

test("a converted loop makes as many drafts, with the feedback, and keeps braces as text", async () => {
  const graph = doc(
    { a: prompt("Say {{ x }}"), "my-draft": act("write"), critic },
    "a>my-draft>critic critic~my-draft*2",
  );
  const { yaml } = await convert(JSON.stringify(graph), { formats });
  const model = provider(({ output }) => (output ? { decision: "fail", feedback: PASS.feedback } : "Draft."));
  const bare = yaml.replace(/^tools:.*?(?=^\w)/ms, "").replace(/^ {4}tools:\n( {6}.*\n)+/m, "");
  const result = await createRuntime({ providers: [model] }).run(bare, "Hi", { model: "test/model" });
  expect(result).toMatchObject({ output: "Draft.", visits: { "my-draft": 3 } });
  expect(result.visits.critic).toBe(3);
  expect(model.requests[2].messages.map(({ content }) => content).join()).toMatch(
    /Say \{\{ x \}\}.*fine,write$/s,
  );
});

test("a converted graph starts at its entry, though another id is a number", async () => {
  const branch = {
    graph: doc(
      {
        first: route(["2", "3"], { decider: "manual", pinned: "2" }),
        2: research("look"),
        3: research("skip"),
      },
      "first>2 first>3",
    ),
  };
  const graph = doc({ fan: parallel([branch]), 1: node("merge") }, "fan>1");
  const { yaml } = await convert(JSON.stringify(graph), { formats });
  expect(await createRuntime({ dryRun: true }).run(yaml, "Hi")).toMatchObject({
    ok: true,
    output: expect.stringContaining("2"),
  });
});

test("a // comment on top is named, and the # that it suggests works", async () => {
  const text = JSON.stringify(SAMPLES["sample-hello"], null, 2);
  const { diagnostics } = await check(`// exported\n${text}`, { formats });
  expect(diagnostics[0]).toMatchObject({ line: 1, message: expect.stringContaining("no // or /* comments") });
  expect((await check(`# exported\n${text}`, { formats })).plan).toBeDefined();
});
