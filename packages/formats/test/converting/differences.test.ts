import { formats } from "@graph/formats";
import { createRuntime } from "@graph/runtime";
import { expect, test } from "vitest";
import { folder } from "../../../runtime/test/support.ts";
import { agent, conditional, MESSAGES } from "../graphforge/support.ts";
import { act, doc, node, parallel, prompt, research, route } from "../loop-designer/support.ts";
import { chain } from "../looper/support.ts";
import { converted, observe } from "./compare.ts";
import { LOOP_DESIGNER } from "./loop-designer.ts";

const convertIn = (files, entry) => converted(folder(files)(entry), formats);
const REPLIES = "async (s, { chains }) => ({ messages: [await chains.c.reply(s.messages)] })";
const toolLoop = ({ code = REPLIES, tool = "() => 1", ...keys }, ...edges) =>
  agent({
    fields: MESSAGES,
    nodes: { llm: { code, chains: ["c"], ...keys }, last: '() => noteEffect("last")' },
    chains: { c: { tools: ["pay"] } },
    tools: { pay: tool },
    edges: ["START llm", { type: "tool_loop", start: "llm", end: "last" }, ...edges],
    routers: { pick: '() => "end"' },
  });
const withChild = (child, edges) => ({
  ...agent({ fields: { question: "str" }, nodes: { sub: { graphRef: "kid.yaml" }, b: "() => {}" }, edges }),
  ...agent({
    name: "kid",
    fields: { question: "str" },
    nodes: { a: "() => {}" },
    edges: ["START a END"],
    ...child,
  }),
});

test.each([
  ["a pause in a tool loop", toolLoop({ interrupt_after: true }), /"llm" pauses on each pass.*approve: true/],
  [
    "a function that decides before its helper replies",
    toolLoop({ code: `(s, c) => s.messages.length > 3 ? {} : ask(s, c)\nconst ask = ${REPLIES}` }),
    /"llm" does more than return/,
  ],
  [
    "a function that may hold tool calls back",
    toolLoop({ code: REPLIES.replace("=> ", "=> s.messages.length > 3 ? {} : ") }),
    /"llm" does more than return/,
  ],
  [
    "a router after a tool loop",
    toolLoop({}, conditional("last", "pick", { end: "END" })),
    /edge from "last"/,
  ],
  [
    "a router beside another node",
    agent({
      fields: { question: "str" },
      nodes: { a: "() => {}", b: "() => {}" },
      edges: ["START a", "START b END", conditional("a", "pick", { end: "END" })],
      routers: { pick: '() => "end"' },
    }),
    /"a" runs in one round with "b" and decides/,
  ],
  [
    "a sub-agent that may conflict",
    withChild({}, ["START sub END", "START b END"]),
    /"sub" .* shares "question"/,
  ],
  [
    "a sub-agent with stricter types",
    withChild({ graph: { state_type: "pydantic" } }, ["START sub b END"]),
    /"sub" has its own type or reducer for "question"/,
  ],
])("a GraphForge file with %s is refused at that node", async (_, files, words) => {
  const { refused } = await convertIn(files, "agent.yaml");
  expect(refused).toEqual([expect.stringMatching(words)]);
  expect(refused[0]).toMatch(/agent\.yaml:\d+:\d+: error unsafe-conversion.*\n +\d+ \| +(llm|a|sub):/);
});

test("a tool that fails in a tool loop still ends the run, and no tool is called after it", async () => {
  const file = folder(toolLoop({ tool: '() => { noteEffect("pay"); throw new Error("Declined."); }' }))(
    "agent.yaml",
  );
  const { target } = await converted(file, formats);
  const reply = ({ call }) => (call < 3 ? { tool: { name: "pay", args: { query: `${call}` } } } : {});
  for (const source of [file, target]) {
    expect(await observe(source, { formats, input: "hi", reply })).toMatchObject({
      status: "failed",
      error: { message: expect.stringContaining("Declined.") },
      effects: ['["pay"]'],
    });
  }
});

test("a GraphForge loop that does not end fails, and does not take its exit", async () => {
  const files = agent({
    fields: { question: "str" },
    nodes: { draft: "() => {}", publish: '() => noteEffect("publish")' },
    edges: ["START draft", conditional("draft", "approved", { no: "draft", yes: "publish" }), "publish END"],
    routers: { approved: '() => "no"' },
  });
  const { target } = await convertIn(files, "agent.yaml");
  expect(await observe(target, { formats, input: "hi" })).toMatchObject({ status: "failed", effects: [] });
});

const branch = (budget?) => ({
  name: "web",
  budget,
  graph: doc({ a: research("A"), b: research("B") }, "a>b"),
});

test.each([
  ["a branch", doc({ fan: parallel([branch(11)]) }), doc({ fan: parallel([branch(12)]) })],
  ["the graph", ...[11, 12].map((budget) => doc({ fan: parallel([branch()]) }, "", { budget }))],
])(
  "a Loop Designer file is refused only if the budget of %s can run out in a branch",
  async (_, tight, enough) => {
    const { refused } = await convertIn({ "g.json": JSON.stringify(tight, null, 1) }, "g.json");
    expect(refused).toEqual([expect.stringMatching(/Raise it to 12, or remove it.\n.*"budget": 11/)]);
    expect(await convertIn({ "g.json": enough }, "g.json")).toMatchObject({ errors: [] });
  },
);

const judged = (on_failure) =>
  doc({ a: research("A"), judge: node("critic", {}, { on_failure }) }, "a>judge judge~a*2");
function paying({ nodes, edges }) {
  return { nodes: { ...nodes, pay: research("Pay") }, edges: [...edges, { from: "a", to: "pay" }] };
}
const retried = (on_failure) =>
  doc({ fan: { ...parallel([{ name: "web", graph: judged("abort") }]), on_failure } });

test.each([
  ["judge", paying(judged("skip")), judged("skip")],
  ["fan", retried("retry(1)"), retried("abort")],
])(
  "a Loop Designer file is refused if a stray verdict can lead %s to more tool calls",
  async (id, unsafe, safe) => {
    const { refused } = await convertIn({ "g.json": unsafe }, "g.json");
    expect(refused).toEqual([expect.stringContaining(`the "on_failure" of "${id}"`)]);
    expect(await convertIn({ "g.json": safe }, "g.json")).toMatchObject({ errors: [] });
  },
);

test.each(['{"choice":"Pay","reason":"So."}', "pay", '{"choice":"pay","reason":" "}'])(
  "a converted route that is answered %s runs no arm",
  async (text) => {
    const graph = doc({ pick: route(["pay", "ask"]), pay: act("Pay"), ask: act("Ask") }, "pick>pay pick>ask");
    const { target } = await converted(folder({ "g.json": graph })("g.json"), LOOP_DESIGNER.formats);
    const { status, requests } = await observe(target, {
      ...LOOP_DESIGNER,
      vars: {},
      reply: () => ({ text }),
    });
    expect([status, Object.keys(requests)]).toEqual(["failed", ["pick"]]);
  },
);

test("the file tools keep the original's folder, and ids that version 1 cannot have are listed", async () => {
  const graph = doc({ "x-first": prompt(), 2: act("Write"), finally: node("merge") }, "x-first>2>finally");
  const { yaml, lost, errors } = await convertIn({ "g.json": graph }, "g.json");
  expect(errors).toEqual([]);
  expect(yaml).toMatch(/root: \.\.\n/);
  expect(lost).toEqual(
    expect.arrayContaining(['"x-first": Its id is now "node_x-first".', '"2": Its id is now "node_2".']),
  );
});

test("a graph_looper file lists only what its own nodes can show", async () => {
  const lostIn = async (...nodes) => (await convertIn({ "g.yaml": chain(nodes) }, "g.yaml")).lost;
  expect(
    await lostIn("id: a, type: transform, op: template, prompt: '{{ task }}{{ results.nobody }}'"),
  ).toEqual([]);
  const cutting = ["a", "b"].map((id) => `id: ${id}, prompt: '{{ input }}', max_input_chars: 500`);
  expect(await lostIn(...cutting, "id: c, prompt: '{{ input }}'")).toEqual([
    '"a", "b": A prompt that is too long is cut at its middle, with a shorter marker.',
  ]);
});

test("a tool loop whose prompt needs a field that nothing has written fails before any tool", async () => {
  const files = agent({
    fields: { ...MESSAGES, policy: "str" },
    nodes: { llm: { code: REPLIES, chains: ["c"] } },
    chains: { c: { tools: ["pay"], prompt: "c" } },
    tools: { pay: '() => noteEffect("pay")' },
    edges: ["START llm", { type: "tool_loop", start: "llm" }],
  });
  const file = folder({ ...files, "templates/c.prompt": "Follow {policy}." })("agent.yaml");
  const { target } = await converted(file, formats);
  const reply = ({ call }) => (call === 0 ? { tool: { name: "pay", args: { query: "" } } } : {});
  for (const source of [file, target])
    expect(await observe(source, { formats, input: "hi", reply })).toMatchObject({
      status: "failed",
      effects: [],
    });
  const { requests } = await observe(target, {
    formats,
    input: { message: "hi", policy: "the rules" },
    reply,
  });
  expect(requests.llm[0].system).toBe("Follow the rules.");
});

test("on a thread, a converted GraphForge file gives the same states", async () => {
  const files = agent({
    fields: { question: "str", last: "Optional[str]", seen: "List[str]", unused: "str" },
    graph: { memory: { type: "in_memory" }, reducers: { seen: "append" } },
    nodes: {
      note: "(s) => ({ seen: [String(s.last)], last: s.last === undefined ? null : s.question })",
      later: "() => {}",
    },
    edges: ["START note", conditional("note", "pick", { end: "END", more: "later" })],
    routers: { pick: '() => "end"' },
  });
  const file = folder(files)("agent.yaml");
  for (const source of [file, (await converted(file, formats)).target]) {
    const runtime = createRuntime({ formats });
    for (const question of ["a", "b"]) await runtime.run(source, question, { thread: "t" });
    const { output } = await runtime.run(source, "c", { thread: "t" });
    expect(output).toEqual({ question: "c", last: "c", seen: ["undefined", "null", "b"] });
  }
});
