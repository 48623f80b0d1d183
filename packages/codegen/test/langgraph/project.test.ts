import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agent, conditional, MESSAGES, workspace } from "./support.ts";

const SMALL = { fields: { question: "str" }, nodes: { a: {} }, edges: ["START a END"] };
const STATE = "agent_code/graphs/state.py";

const EVERYTHING = {
  ...agent({ ...SMALL, name: "sub-agent" }),
  ...agent({
    graph: { memory: { type: "sqlite" } },
    fields: MESSAGES,
    nodes: { a: { chains: ["openai"] }, b: { graphRef: "sub-agent.yaml" } },
    chains: Object.fromEntries(
      ["openai", "anthropic", "ollama", "groq", "mistralai"].map((provider) => [provider, { provider }]),
    ),
    tools: { depot: { source: "mcp", server_url: "http://127.0.0.1:8000/mcp" } },
    retriever: { provider: "qdrant", embedding_model: "text-embedding-3-small" },
    edges: ["START a", conditional("a", "pick", ["b"])],
  }),
};

test("the project has each part under source_dir, and a second compile changes nothing", async () => {
  const project = workspace(EVERYTHING);
  const { files, diagnostics } = await project.compile();
  const parts =
    `main.py history.py flowchart.md requirements.txt docker-compose.yaml graphs/state.py graphs/graph.py
    graphs/nodes/a.py graphs/chains/openai.py graphs/tools/depot.py graphs/tools/__init__.py graphs/retriever.py
    routers/router.py sub_agent/graphs/graph.py sub_agent/graphs/state.py sub_agent/flowchart.md`.split(
      /\s+/,
    );
  const paths = files.map(({ path }) => path);
  expect(paths).toEqual(expect.arrayContaining(parts.map((part) => `agent_code/${part}`)));
  expect(paths.filter((path) => !path.startsWith("agent_code/"))).toEqual([]);
  expect(diagnostics.filter(({ code }) => code === "missing-file")).toEqual([]);
  expect((await project.compile()).changes).toEqual([]);
});

test("the service tests install the list that the compiler writes", async () => {
  const project = workspace(EVERYTHING);
  await project.compile();
  const installed = readFileSync(join(import.meta.dirname, "requirements.txt"), "utf8");
  expect(project.text("agent_code/requirements.txt")).toBe(installed);
});

test.each(["..", "../beside", "a/../../b", "/absolute", "C:\\code", "a\\..\\..\\b"])(
  "the source_dir %j is refused",
  async (source_dir) => {
    const project = workspace(agent({ ...SMALL, graph: { source_dir } }));
    const before = readdirSync(project.root, { recursive: true });
    await expect(project.compile()).rejects.toThrow(/source_dir/);
    expect(readdirSync(project.root, { recursive: true })).toEqual(before);
  },
);

test("a file of another format is refused", async () => {
  const project = workspace({
    "agent.yaml": "graph: 1\nname: a\nnodes:\n  a: { type: agent, model: openai/m, prompt: Hi }\n",
  });
  await expect(project.compile()).rejects.toThrow(/not a GraphForge file/);
});

test("the state follows the graph until it is edited, and then only gains fields", async () => {
  const project = workspace(agent(SMALL));
  const recompile = (fields) => project.redraw({ ...SMALL, fields }) ?? project.compile();
  await project.compile();
  await recompile({ topic: "int" });
  expect(project.text(STATE)).toMatch(/"""\n\n {4}topic: int\n$/);

  const mine = "    mine: int  # kept\n\n\nclass Other(TypedDict):\n    tags: int\n";
  project.edit(STATE, (text) => (text + mine).replaceAll("\n", "\r\n"));
  expect((await project.compile()).changes).toEqual([]);

  await recompile({ tags: "List[str]" });
  expect(project.text(STATE)).toContain("from typing import List\r\n");
  expect(project.text(STATE)).toContain("topic: int\r\n    mine: int  # kept\r\n    tags: List[str]\r\n\r\n");
  expect((await project.compile()).changes).toEqual([]);

  project.edit(STATE, () => "x = 1\n");
  await expect(project.compile()).rejects.toThrow(/does not define AgentState/);
});

test("a field is added to an edited state whose names are no identifiers", async () => {
  const project = workspace(agent({ ...SMALL, fields: { class: "str" } }));
  await project.compile();
  project.edit(STATE, (text) => `${text}# mine\n`);
  project.redraw({ ...SMALL, fields: { class: "str", "a b": "int" } });
  await project.compile();
  expect(project.text(STATE)).toMatch(/\{\n {8}"a b": int,\n {8}"class": str,.*# mine\n$/s);
});

test("a state of only messages is a MessagesState", async () => {
  const project = workspace(agent({ ...SMALL, fields: MESSAGES }));
  await project.compile();
  expect(project.text(STATE)).toContain("class AgentState(MessagesState):");
});

test("a hand-written file that lacks a function is named, and not touched", async () => {
  const project = workspace({ ...agent(SMALL), "agent_code/graphs/nodes/a.py": "# def a(state):\n" });
  const { diagnostics } = await project.compile();
  expect(diagnostics).toMatchObject([{ file: expect.stringMatching(/a\.py$/), severity: "warning" }]);
  expect(project.text("agent_code/graphs/nodes/a.py")).toBe("# def a(state):\n");
});

test.each([
  ['field named "checkpoint_id"', { fields: { checkpoint_id: "str" } }],
  ['node named "configurable"', { nodes: { configurable: {} }, edges: ["START configurable"] }],
])("a %s, which LangGraph keeps for itself, is refused", async (what, graph) => {
  await expect(workspace(agent({ ...SMALL, ...graph })).compile()).rejects.toThrow(what);
});

test("a graph with a mistake is not told to scaffold its nodes", async () => {
  const project = workspace(agent({ ...SMALL, edges: ["START a nowhere"] }));
  const { diagnostics } = await project.compile().catch((error) => error);
  expect(diagnostics.map(({ severity }) => severity)).toEqual(["error"]);
});
