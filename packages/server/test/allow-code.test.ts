import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { APPROVAL, graphOf, type Loose, type Served, serve } from "./support.ts";

// Nothing here is run for real: each graph is refused, saved, or run dry.

const COMMAND = { type: "command", command: ["echo", "hi"] };
const SHELL = { plugin: "@graph/plugin-shell", config: { allow: ["echo"] } };
const agent = (keys: object = {}): object => ({ a: { type: "agent", prompt: "x", ...keys } });
const withTool = (entry: object): object => graphOf(agent({ tools: ["t"] }), { tools: { t: entry } });
const withModel = (entry: object | string): object =>
  graphOf(agent({ model: "m" }), { models: { m: entry } });
const files = (config: object): object => withTool({ plugin: "@graph/plugin-files", config });
const looper = (model: string): object => ({
  nodes: [
    { id: "a", type: "input" },
    { id: "b", type: "agent", prompt: "x", model },
    { id: "c", type: "output" },
  ],
  edges: [
    { from: "a", to: "b" },
    { from: "b", to: "c" },
  ],
});

const ON_DISK = {
  "runs.graph.json": graphOf({ a: COMMAND }),
  "code.js": "export default () => 1;",
  "notes.md": "Notes",
  ".env": "SOME_SECRET=hidden-value",
  "../outside.md": "outside-value",
  "../outside.graph.json": APPROVAL,
};

const REFUSED: Record<string, object | string> = {
  "a command": graphOf({ a: COMMAND }),
  "a command in a map": graphOf({ a: { type: "map", over: [1], each: COMMAND } }),
  "a command in finally": graphOf(agent(), { finally: COMMAND }),
  "a command in an inline child": graphOf({ a: { type: "graph", nodes: { b: COMMAND } } }),
  "a command behind an alias":
    "graph: 1\nx-c: &c { type: command, command: [echo] }\nnodes: { a: { <<: *c } }",
  "a child with a command": graphOf({ a: { type: "graph", file: "runs.graph.json" } }),
  "a tool graph with a command": withTool({ graph: "runs.graph.json" }),
  "a module": graphOf({ a: { type: "code", run: "./code.js" } }),
  "a reducer": graphOf(agent(), { state: { s: { reduce: "./code.js#default" } } }),
  "a tool's module": withTool({ run: "./code.js" }),
  "a tool's executable": withTool({ command: "ag-tool-x" }),
  "an MCP program": withTool({ mcp: { command: "echo" } }),
  "an MCP address": withTool({ mcp: { url: "https://tools.test/mcp" } }),
  "the shell": withTool(SHELL),
  "an unknown plugin": withTool({ plugin: "some-plugin" }),
  "files above": files({ root: ".." }),
  "files behind a link": files({ root: "up" }),
  "the store's files": files({ root: ".graph" }),
  "files by a variable": files({ root: "${HOME}" }),
  "writing files": files({ root: ".", write: true }),
  "reading hidden files": files({ root: ".", hidden: true }),
  "a search server": withTool({
    plugin: "@graph/plugin-web-search",
    config: { searxng: "https://search.test" },
  }),
  "private addresses": withTool({ plugin: "@graph/plugin-web-search", config: { allow_private: true } }),
  "a variable as an argument": withTool({
    plugin: "@graph/plugin-web-search",
    with: { url: "${SOME_SECRET}" },
  }),
  "a model's address": withModel({ provider: "openai", model: "x", base_url: "https://models.test" }),
  "a model's key": withModel({ provider: "openai", model: "x", api_key_env: "SOME_SECRET" }),
  "a provider's plugin": withModel({ plugin: "some-plugin", model: "x" }),
  "a variable in options": withModel({ provider: "openai", model: "x", options: { user: "${SOME_SECRET}" } }),
  "a variable as an alias's model": withModel("openai/${SOME_SECRET}"),
  "a variable as graph_looper's model": looper("anthropic/${SOME_SECRET}"),
  "GraphForge's code": {
    graph: { source_dir: "src", state_fields: { x: "str" } },
    nodes: { a: { module: "code", function: "work" } },
    edges: [
      { type: "standard", start: "START", end: "a" },
      { type: "standard", start: "a", end: "END" },
    ],
  },
  "a prompt outside": graphOf({ a: { type: "agent", prompt_file: "../outside.md" } }),
  "a prompt behind a link": graphOf({ a: { type: "agent", prompt_file: "up/outside.md" } }),
  "a prompt outside that is missing": graphOf({ a: { type: "agent", prompt_file: "../absent.md" } }),
  ".env as a prompt": graphOf({ a: { type: "agent", prompt_file: ".env" } }),
  "a child outside": graphOf({ a: { type: "graph", file: "../outside.graph.json" } }),
  "an attachment outside": graphOf(agent({ attach: ["../outside.md"] })),
  "an attachment by a template": graphOf(agent({ attach: ["{{ '.e' + 'nv' }}"] })),
};

const ALLOWED: Record<string, object> = {
  "a prompt and an attachment inside": graphOf({
    a: { type: "agent", prompt_file: "notes.md", attach: ["notes.md"] },
  }),
  "a prompt that looks like a variable": graphOf(agent({ prompt: "Explain ${HOME}." })),
  "a model's context and quirks": withModel({
    model: "ollama/x",
    context: 8000,
    quirks: { think_tags: false },
  }),
  "a model's options": withModel({ provider: "openai", model: "x", options: { seed: 1 } }),
  "reading the folder": files({ root: "." }),
  "fetching public pages": withTool({ plugin: "@graph/plugin-web-search" }),
  "the owner's search server": withTool({
    plugin: "@graph/plugin-web-search",
    config: { searxng: "${SEARXNG_URL:-http://localhost:8080}" },
  }),
  graph_looper: looper("claude-x"),
  "Loop Designer": {
    nodes: { frame: { primitive: "prompt", config: { text: "x" } }, a: { primitive: "act" } },
    edges: [{ from: "frame", to: "a" }],
  },
};

const textOf = (graph: object | string): string =>
  typeof graph === "string" ? graph : JSON.stringify(graph);

async function save(
  { send }: Served,
  path: string,
  graph: object | string,
): Promise<{ status: number; body: Loose }> {
  const { revision = null } = (await send(`GET api/files/${path}`)).body;
  return send(`PUT api/files/${path}`, { text: textOf(graph), revision });
}

test.each(Object.entries(REFUSED))("%s is refused, unless the server allows code", async (name, graph) => {
  const served = await serve(ON_DISK);
  symlinkSync(join(served.dir, ".."), join(served.dir, "up"));
  const text = textOf(graph);
  for (const response of [
    await save(served, "new.yaml", graph),
    await served.send("POST api/runs", { text, mode: "dry" }),
  ])
    expect(response, response.body.detail).toMatchObject({ status: 403, body: { code: "code-not-allowed" } });
  const checked = await served.ok("POST api/validate", { text });
  expect(checked.refused).not.toEqual([]);
  expect(JSON.stringify(checked)).not.toMatch(/hidden-value|outside-value/);
  expect(existsSync(join(served.dir, "new.yaml"))).toBe(false);

  const trusting = await serve(served.dir, { allowCode: true });
  expect((await save(trusting, "new.yaml", graph)).status).toBe(name.includes("missing") ? 400 : 201);
  // It is on disk now, so an edit may keep it.
  if (!name.includes("missing"))
    expect((await save(served, "new.yaml", `# Edited\n${text}`)).status).toBe(200);
});

test.each(Object.entries(ALLOWED))("%s is allowed", async (_, graph) => {
  const { status, body } = await save(await serve(ON_DISK), "new.yaml", graph);
  expect(status, body.detail).toBe(201);
});

test("an edit may not change, unguard or put to new use what it keeps", async () => {
  const graph = ({ prompt = "x", command = COMMAND.command, approve = true, more = {} }): object =>
    graphOf(
      {
        ...agent({ prompt, tools: ["t"], next: "b" }),
        b: { ...COMMAND, command, next: Object.keys(more) },
        ...more,
      },
      { tools: { t: { ...SHELL, approve } } },
    );
  const served = await serve({ "g.graph.json": graph({}) });
  const call = { c: { type: "tool", tool: "t.run", with: { program: "echo" } } };
  for (const change of [{ command: ["echo", "bye"] }, { approve: false }, { more: call }])
    expect((await save(served, "g.graph.json", graph(change))).status).toBe(403);
  expect((await save(served, "copy.graph.json", graph({}))).status).toBe(403);
  expect(
    (await save(served, "g.graph.json", graph({ prompt: "y", more: { c: { type: "output" } } }))).status,
  ).toBe(200);

  const start = {
    path: "g.graph.json",
    mock: { a: [{ $tool_calls: [{ name: "t.run", args: { program: "echo" } }] }, "done"] },
  };
  expect((await served.send("POST api/runs", start)).status).toBe(403);
  expect((await served.send("POST api/runs", { ...start, mode: "dry" })).status).toBe(200);
  expect(
    (await served.send("POST api/runs", { path: "g.graph.json", mode: "dry", model: "a/${SOME_SECRET}" }))
      .status,
  ).toBe(403);
});

test("a child may not take up the tools that it inherits", async () => {
  const parent = graphOf({ a: { type: "graph", file: "child.graph.json" } }, { tools: { t: SHELL } });
  const served = await serve({ "parent.graph.json": parent, "child.graph.json": APPROVAL });
  const { status, body } = await save(served, "child.graph.json", graphOf(agent({ tools: ["t"] })));
  expect([status, body.detail]).toEqual([
    403,
    expect.stringContaining('in parent.graph.json, the node "a" uses "t"'),
  ]);
});

test("an address that is kept may not be given another vendor's key", async () => {
  const using = (model: string): object => withModel({ model, base_url: "https://models.test" });
  const served = await serve({ "g.graph.json": using("ollama/small") });
  expect((await save(served, "g.graph.json", using("openai/small"))).status).toBe(403);
  expect((await save(served, "g.graph.json", using("ollama/large"))).status).toBe(200);
});

test("a new file may not give code to a graph that is waiting for it", async () => {
  const parent = graphOf({ a: { type: "graph", file: "child.graph.json", next: "b" }, b: COMMAND });
  const served = await serve({ "parent.graph.json": parent });
  const { status, body } = await save(served, "child.graph.json", APPROVAL);
  expect([status, body.refused]).toEqual([403, ['in parent.graph.json, the node "b" runs a command']]);
});

test("Loop Designer's executor can write files only if the server allows code", async () => {
  for (const allowCode of [false, true]) {
    const { plan } = await (await serve({}, { allowCode })).ok("POST api/validate", {
      path: "sample-hello.json",
    });
    expect(plan.tools.files.source.config.config.write ?? false).toBe(allowCode);
  }
});
