import { renameNode } from "@graph/spec/edit";
import { expect, test } from "vitest";
import { checkWith, graph, nodesOf, planOf, problemsOf } from "./checking.ts";

test("a choice may start with x-, beside notes that do too", async () => {
  const next =
    "{ x-all: &all [b], x-ray: b, x-none: [], x-long: { to: b }, x-by: Ada, x-why: a note, c: *all }";
  const { a } = await nodesOf(
    graph([`a: { type: human, prompt: Which?, next: ${next} }`, "b: { type: code }"]),
  );
  expect(a?.choices?.map(({ name }) => name)).toEqual(["x-ray", "x-none", "x-long", "c"]);
});

test("so may a field, a variable, a state field, a model and a tool", async () => {
  const plan = await planOf(
    graph(
      `a: { type: agent, model: x-ai, tools: [x-tool], prompt: "{{ input['x-id'] }} {{ vars['x-v'] }}",
      output: { x-ray: { x-side: left|right, x-note: Which side } }, set: { x-seen: "{{ 1 }}", x-note: hi } }`,
      "input: { x-id: string, x-note: An id, x-shape: &shape { p: string }, home: *shape }",
      "vars: { x-v: 1 }",
      "state: { x-seen: { type: integer, reduce: sum }, x-note: { by: Ada } }",
      "models: { x-ai: xai/grok-4, x-note: See the wiki }",
      "tools: { x-tool: {}, x-note: { by: Ada } }",
    ),
  );
  expect(plan.input.required).toEqual(["x-id", "home"]);
  expect([plan.state.map(({ name }) => name), ...[plan.models, plan.tools].map(Object.keys)]).toEqual([
    ["x-seen"],
    ["x-ai"],
    ["x-tool"],
  ]);
  const [a] = plan.nodes;
  expect(a).toMatchObject({ output: { properties: { "x-ray": { required: ["x-side"] } } } });
  expect(Object.keys(a?.set ?? {})).toEqual(["x-seen"]);
});

test("a node that starts with x- counts once something leads to it", async () => {
  const nodes = [
    "x-base: &base { type: code }",
    "a: { <<: *base, next: x-ray }",
    "x-ray: { type: code, next: x-2 }",
  ];
  expect(Object.keys(await nodesOf(graph([...nodes, "x-2: { type: code }"])))).toEqual(["a", "x-ray", "x-2"]);

  const idle = graph(["x-old: { type: agent, next: gone }", "a: { type: code }"]);
  expect(await problemsOf(idle)).toEqual(["unreachable-node x-old"]);
  expect((await checkWith(idle)).plan?.start).toEqual(["a"]);
});

test("renaming the first node to start with x- keeps it the start, and renames reach the tools", async () => {
  const tools = `tools: { t: { with: { p: "{{ results.a }}" }, approve: results.a == 1 } }`;
  const plan = await planOf(
    renameNode(graph(["a: { type: code, next: b }", "b: { type: tool, tool: t }"], tools), "a", "x-ray"),
  );
  expect(plan.start).toEqual(["x-ray"]);
  expect(plan.tools.t).toMatchObject({
    with: { p: "{{ results['x-ray'] }}" },
    approve: "results['x-ray'] == 1",
  });
});

test("a note that holds an anchor is no field at any depth of a type, and a default keeps its own", async () => {
  const { input } = await planOf(
    graph(
      "a: { type: code }",
      `input:
  inner: { x-a: &a string, p: *a, x-ray: string }
  list: [{ x-b: &b string, p: *b }]
  long: { type: array, items: { x-c: &c string, p: *c } }
  data: { type: object, default: { x-d: &d string } }`,
    ),
  );
  expect(input.properties).toMatchObject({
    inner: { required: ["p", "x-ray"] },
    list: { items: { required: ["p"] } },
    long: { items: { required: ["p"] } },
    data: { default: { "x-d": "string" } },
  });
});
