import { conditional, MESSAGES } from "./support.ts";

// Each node and router is an expression in both languages: `[JavaScript, Python]`. JSON is the same in both.
const both = (value) => [JSON.stringify(value), JSON.stringify(value)];
const says = (text) => both({ messages: [{ role: "assistant", content: text }] });
const IDLE = both({});
const COUNTS = ["{ n: (state.n ?? 0) + 1 }", '{"n": dict(state).get("n", 0) + 1}'];
const ASKS = [
  "{ messages: [await context.chains.helper.reply(state.messages)] }",
  '{"messages": [helper.invoke(dict(state)["messages"])]}',
];
const CALLS = [
  'state.messages.length > 1 ? {} : { tool_calls: [{ id: "1", name: "stock", args: { query: "x" } }] }',
  '{} if len(state["messages"]) > 1 else {"tool_calls": [{"id": "1", "name": "stock", "args": {"query": "x"}}]}',
];

const team = (input, end, visits, more = {}) => ({
  input,
  visits,
  fields: { ...MESSAGES, next: "str" },
  code: { billing: says("billed"), repairs: says("mended"), sign_off: IDLE },
  nodes: { boss: { type: "supervisor", llm: "openai/m", routes_to: ["billing", "repairs"], ...more } },
  edges: ["START boss", { type: "supervisor_route", start: "boss", end }, "sign_off END"],
});

const lookUp = (input, more = {}) => ({
  input,
  visits: "think tools think",
  fields: MESSAGES,
  code: { think: ASKS },
  nodes: { think: { chains: ["helper"] } },
  chains: { helper: { llm: "openai/m", tools: ["stock"] } },
  tools: { stock: { code: '() => "seven"', description: "Counts what is in stock." } },
  edges: ["START think", { type: "tool_loop", start: "think", end: "END" }],
  ...more,
});

const spread = (tasks, visits, graph = {}) => ({
  visits,
  graph,
  fields: { ...MESSAGES, tasks: "List[str]" },
  code: {
    plan: both({ tasks }),
    work: ["{ messages: [state.task] }", '{"messages": [state["task"]]}'],
    gather: IDLE,
  },
  edges: [
    "START plan",
    { type: "fan_out", start: "plan", target: "work", field: "tasks", key: "task", end: "gather" },
  ],
});

const counting = (graph) => ({
  graph,
  visits: "count count count finish",
  fields: { n: "int" },
  code: { count: COUNTS, finish: IDLE },
  routers: { enough: ["state.n >= 3", 'dict(state)["n"] >= 3'] },
  edges: ["START count", conditional("count", "enough", { true: "finish", false: "count" }), "finish END"],
});

export const WIRINGS = {
  "standard edges, with a node named like a field": {
    visits: "search answer",
    fields: { question: "str", search: "str" },
    code: { search: both({ search: "found" }), answer: IDLE },
    edges: ["START search answer END"],
  },
  "branches of unequal length": {
    visits: "a b c join join",
    code: { a: IDLE, b: IDLE, c: IDLE, join: IDLE },
    fields: { question: "str" },
    edges: ["START a join", "START b c join END"],
  },
  "a router that loops": counting({ memory: { type: "in_memory" } }),
  "a router on Pydantic state": counting({ state_type: "pydantic" }),
  "a router without mappings": {
    visits: "a b",
    fields: { question: "str" },
    code: { a: IDLE, b: IDLE, c: IDLE },
    routers: { pick: both(["b", "END"]) },
    edges: ["START a", conditional("a", "pick")],
  },
  "a supervisor that answers in prose": team("my tap drips", "sign_off", "boss repairs sign_off"),
  "a supervisor that needs no agent": team("thanks", "sign_off", "boss sign_off", { provider: "anthropic" }),
  "an async supervisor that is asked twice": team("mumble", "sign_off", "boss billing sign_off", {
    async_fn: true,
  }),
  "a tool loop": lookUp("how many bolts"),
  "a tool loop on Pydantic state": lookUp("how many bolts", { graph: { state_type: "pydantic" } }),
  "a tool loop whose calls are in the state": lookUp("go", {
    fields: { ...MESSAGES, tool_calls: "list" },
    code: { think: CALLS },
  }),
  "a tool loop whose calls are only returned": lookUp("go", { code: { think: CALLS } }),
  "one router on two edges": {
    visits: "a b",
    fields: { question: "str" },
    code: { a: IDLE, b: IDLE },
    routers: { pick: both("on") },
    edges: ["START a", conditional("a", "pick", { on: "b" }), conditional("a", "pick", { on: "END" })],
  },
  "a fan-out": spread(["x", "y", "z"], "plan work work work gather"),
  "a fan-out on Pydantic state": spread(["x", "y"], "plan work work gather", { state_type: "pydantic" }),
  "a fan-out of nothing": spread([], "plan"),
  "a Command from an async node": {
    visits: "a c",
    fields: { n: "int" },
    nodes: { a: { async_fn: true } },
    code: { a: ['{ goto: "c", update: { n: 1 } }', 'Command(goto="c", update={"n": 1})'], b: IDLE, c: IDLE },
    edges: ["START a", "b c END"],
  },
};
