import { readFileSync } from "node:fs";
import { readGraphForge } from "@graph/formats/spec/graphforge";
import { readGraphForgeConfig } from "@graph/formats/spec/internal";
import { expect, test } from "vitest";
import { agent, conditional, MESSAGES, project } from "./support.ts";

const plain = { fields: MESSAGES, nodes: { a: "() => {}" }, edges: ["START a END"] };
const withEdge = (edge) => ({ edges: ["START a", edge] });

test.each([
  ["error unknown-node", 'Did you mean "END"?', withEdge("a ENDE")],
  ["error unknown-node", '"nowhere"', withEdge(conditional("a", "pick", { x: "nowhere" }))],
  ["error missing-key", "No edge leaves START", { edges: ["a END"] }],
  ["error missing-key", 'needs "end"', withEdge({ start: "a" })],
  ["error missing-key", 'needs "target"', withEdge({ type: "fan_out", start: "a", field: "messages" })],
  ["error missing-key", 'needs "field"', withEdge({ type: "fan_out", start: "a", target: "a" })],
  [
    "error unknown-name",
    'route_field "next"',
    withEdge({ type: "supervisor_route", start: "a", routes_to: ["a"] }),
  ],
  ["error type-mismatch", 'Did you mean "fan_out"?', withEdge({ type: "fanout", start: "a" })],
  ["error type-mismatch", "true or false", { nodes: { a: { async_fn: "perhaps" } } }],
  ["error type-mismatch", "a dotted path", { nodes: { a: { module: "../../secrets" } } }],
  ["error missing-key", '"server_url"', { tools: { kb: { source: "mcp" } } }],
  ["error unbounded-loop", "includes itself", { nodes: { a: { graphRef: "./agent.yaml" } } }],
  ["error missing-file", "graphRef is relative", { nodes: { a: { graphRef: "gone.yaml" } } }],
  ["warning unknown-key", 'ignored. Did you mean "shared_fields"?', { graph: { shared_field: [] } }],
  ["warning missing-file", "To scaffold it", { nodes: { a: {} } }],
  ["warning unknown-provider", '"chroma"', { retriever: { provider: "chroma" } }],
  [
    "warning uneven-join",
    'reach "b" in different rounds',
    { nodes: { a: "() => {}", b: "() => {}", c: "() => {}" }, edges: ["START a b c", "START b"] },
  ],
  ["warning missing-file", "A default prompt", { chains: { c: { prompt: "gone" } } }],
  [
    "warning missing-memory",
    'pauses at "review"',
    withEdge({ start: "a", end: "review", interrupt_before: true }),
  ],
])("%s: %s", async (kind, words, change) => {
  const found = await project(agent({ ...plain, ...change })).diagnostics();
  expect(found.map(({ severity, code }) => `${severity} ${code}`)).toEqual([kind]);
  expect(found[0].message).toContain(words);
});

test("a run without a node's module is refused, and says how to get one", async () => {
  await expect(project(agent({ ...plain, nodes: { a: {} } })).run()).rejects.toThrow(
    /a\.ts".*To scaffold it/,
  );
});

test("even branches earn no warning", async () => {
  const nodes = { a: "() => {}", b: "() => {}", c: "() => {}" };
  expect(await project(agent({ nodes, edges: ["START a c", "START b c"] })).diagnostics()).toEqual([]);
});

test("flags and numbers are read as loosely as pydantic reads them", async () => {
  const text = `graph: {}
nodes: { a: { async_fn: Yes, interrupt_after: off } }
chains: { c: { temperature: "0.25" } }
edges: [{ start: START, end: a, interrupt_before: "true" }]`;
  expect((await readGraphForge(text, { file: "a.yaml" })).agent).toMatchObject({
    nodes: [{ isAsync: true, interruptAfter: false, interruptBefore: true }],
    chains: [{ model: { temperature: 0.25 } }],
  });
});

test("a store's key is taken from a variable, and never from the file", async () => {
  const withKey = (key) => readGraphForgeConfig(`vector_store:\n  api_key: ${key}`, "config.yaml");
  const variable = `\${STORE_KEY}`;
  expect((await withKey(variable)).retrieval.source.config.config.api_key).toBe(variable);
  const literal = await withKey("s3cret");
  expect(literal.diagnostics).toMatchObject([{ severity: "warning" }]);
  expect(JSON.stringify(literal)).not.toContain("s3cret");
});

test("a retriever inherits the store's key only with its server, and keywords may have capitals", async () => {
  const config = `vector_store: { name: Qdrant, url: "http://127.0.0.1:1", api_key: "\${KEY}" }\nmodels: { embedding: { provider: OpenAI } }`;
  const read = (path) => (path === "configs/config.yaml" ? config : undefined);
  const retrieverOf = async (keys) => {
    const text = `graph: {}\nnodes: {}\nedges: [{ start: START, end: END }]\nretriever: { ${keys} }`;
    return (await readGraphForge(text, { file: "a.yaml", read })).agent.retriever;
  };
  expect(await retrieverOf("")).toMatchObject({
    provider: "qdrant",
    keyVariable: "KEY",
    embedding: { provider: "openai" },
  });
  expect(await retrieverOf('url: "http://127.0.0.1:2"')).not.toHaveProperty("keyVariable");
});

const PARENT = `# A comment
name: desk
state: { type: pydantic, fields: { messages: "List[BaseMessage]" } }
graph: { source_dir: app }
nodes:
  helper: { graphRef: sub-agents/deep-search.yaml }
edges: [{ start: START, end: helper }]
`;
const CHILD = `graph:
  state_fields: { messages: "List[BaseMessage]", documents: "Optional[List[str]]" }
nodes:
  fetch:
edges: [{ start: START, end: fetch }]
`;

test("a project in the original's layout gives its model", async () => {
  const files = {
    "configs/config.yaml": "vector_store: { name: qdrant, url: 'http://127.0.0.1:1', collection: notes }",
    "configs/agents/agent.yaml": `\uFEFF${PARENT.replaceAll("\n", "\r\n")}`,
    "configs/agents/sub-agents/deep-search.yaml": CHILD,
    "app/deep_search/graphs/nodes/fetch.mjs": `export const fetch = () => ({ messages: "fetched" });`,
  };
  const { file, run } = project(files, { entry: "configs/agents/agent.yaml" });
  const read = (path) => readFileSync(path, "utf8");
  const { agent: model, diagnostics } = await readGraphForge(read(file), { file, read });
  expect(diagnostics).toMatchObject([
    { code: "state-mismatch", line: 6, column: 23, message: expect.stringContaining("documents") },
  ]);
  expect(model).toMatchObject({
    name: "desk",
    projectRoot: "../..",
    state: { type: "pydantic", isMessagesState: true },
    retriever: {
      provider: "qdrant",
      collection: "notes",
      embedding: { name: "text-embedding-3-small" },
      topK: 4,
    },
    nodes: [{ kind: "child", commonFields: ["messages"], agent: { sourceDir: "app/deep_search" } }],
  });
  const { state, nodes } = model.nodes[0].agent;
  expect(state.fields[1].schema).toEqual({ type: ["array", "null"], items: { type: "string" } });
  expect(nodes[0].code.ref).toEqual({
    module: "../../app/deep_search/graphs/nodes/fetch.mjs",
    name: "fetch",
  });
  expect((await run()).output.messages).toEqual([{ role: "user", content: "fetched" }]);
});

test.each([
  [{ state: { type: "TypedDict", fields: { n: "int" } } }, "typeddict", []],
  [{ state: { type: "typing.TypedDict" } }, "typeddict", []],
  [{ state: { type: "Pydantic" } }, "pydantic", []],
  [{ state: { type: "BaseModel" } }, "pydantic", []],
  [{ state: { type: "dataclass" } }, "typeddict", ["warning"]],
  [{ graph: { state_type: "Pydantic" } }, "pydantic", []],
])("the state of %j is read", async (keys, type, severities) => {
  const file = {
    graph: {},
    nodes: { a: { type: "standard" } },
    edges: [{ start: "START", end: "a" }],
    ...keys,
  };
  const read = (path: string) => (path.endsWith("a.ts") ? "" : undefined);
  const { agent, diagnostics } = await readGraphForge(JSON.stringify(file), { file: "agent.yaml", read });
  expect([agent?.state.type, diagnostics.map(({ severity }) => severity)]).toEqual([type, severities]);
});
