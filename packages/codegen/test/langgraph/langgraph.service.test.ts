import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { LLMock } from "@copilotkit/aimock";
import { compile, write } from "@graph/codegen";
import { migrate } from "@graph/codegen/migrate";
import { formats } from "@graph/formats";
import { streamAs } from "@graph/formats/graphforge";
import { createRuntime } from "@graph/runtime";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { open, WordModel } from "../../../../plugins/retrieval/test/support.ts";
import { providerAt } from "../../../providers/test/calls.ts";
import { environmentFor, PYTHON, startPython, visited } from "./python.ts";
import { agent, conditional, MESSAGES, workspace } from "./support.ts";
import { WIRINGS } from "./wirings.ts";

const model = new LLMock({ host: "127.0.0.1", port: 0 });
const SQLITE = { memory: { type: "sqlite", db_path: "kept/threads.db" } };
const MAIN = "agent_code/main.py";
let python: ReturnType<typeof startPython>;

beforeAll(async () => {
  model.on({ hasToolResult: true }, { content: "There are seven." });
  model.onMessage("names no agent", { content: "Billing." });
  model.onMessage("mumble", { content: "Hard to say" });
  model.onMessage("my tap drips", { content: 'Sure.\n```json\n{"next": "repairs"}\n```' });
  model.onMessage("thanks", { content: '{"next": "__end__"}' });
  model.onMessage("how many bolts", { toolCalls: [{ name: "stock", arguments: { query: "bolts" } }] });
  model.onMessage("ask the depot", { toolCalls: [{ name: "depot__count", arguments: { part: "nuts" } }] });
  model.onMessage("greet", { content: "Good day." });
  await model.start();
  python = startPython(environmentFor(model.url));
});
afterAll(async () => {
  python?.stop();
  await model.stop();
});

/** Compiles the graph, and fills in its stubs: in Python for LangGraph, and in JavaScript for the engine. */
async function built(
  { code = {}, routers = {}, nodes = {}, input: _input, visits: _visits, ...graph },
  files = {},
) {
  const coded = Object.entries(code).map(([name, [js]]) => [
    name,
    { ...nodes[name], code: `async (state, context) => (${js})` },
  ]);
  const routing = Object.entries(routers).map(([name, [js]]) => [name, `(state) => ${js}`]);
  const all = { ...nodes, ...Object.fromEntries(coded) };
  const project = workspace({
    ...agent({ ...graph, nodes: all, routers: Object.fromEntries(routing) }),
    ...files,
  });
  await project.compile();
  const fill = (path, expression) =>
    project.edit(`agent_code/${path}.py`, (text) =>
      text.replace(/^ {4}return .*/m, `    return ${expression}`),
    );
  for (const [name, [, py]] of Object.entries(code)) fill(`graphs/nodes/${name}`, py);
  for (const [, py] of Object.values(routers)) fill("routers/router", py);

  const providers = ["openai", "anthropic"].map((name) => providerAt(name, model.url));
  const runtime = createRuntime({ formats, providers });
  const script = async (...args) => {
    const { code, stdout, stderr } = await python.run(project.root, ...args);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  const engine = async (act) => {
    const seen = [];
    const onEvent = streamAs("updates", (chunk) => seen.push(...Object.keys(chunk)));
    const result = await act(runtime, onEvent);
    expect(result.status, result.error?.message).toMatch(/^(ok|paused)$/);
    return { ...result, seen: seen.filter((name) => name !== "__interrupt__") };
  };
  return { ...project, fill, script, engine, main: (...args) => script(MAIN, ...args) };
}

const lines = (stdout) =>
  stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const lastRequest = () => model.getRequests().at(-1).body;

test.each(Object.entries(WIRINGS))(
  "%s visits the engine's nodes",
  async (name, wiring) => {
    const { input, visits } = wiring;
    const { main, engine, file } = await built(wiring);
    // The nodes of one round finish in any order.
    const ordered = (nodes) => (name.startsWith("branches") ? nodes.toSorted() : nodes).join(" ");
    const { seen } = await engine((runtime, onEvent) => runtime.run(file, input, { onEvent }));
    expect(ordered(visited(await main(...(input ? [input] : []))))).toBe(visits);
    expect(ordered(seen)).toBe(visits);
  },
  120_000,
);

const REVIEWED = {
  graph: SQLITE,
  fields: { question: "str", verdict: "str" },
  code: { draft: ["{}", "{}"], post: ["{}", "{}"] },
  routers: { judge: ['state.verdict ?? "redo"', 'state.get("verdict", "redo")'] },
  edges: [
    "START draft",
    { type: "standard", start: "draft", end: "human_review", interrupt_before: true },
    conditional("human_review", "judge", { ok: "post", redo: "draft" }),
  ],
};

test.each([false, true])(
  "a pause is resumed through SQLite, as on the engine (async: %s)",
  async (async_fn) => {
    const { main, engine, file, script, root } = await built({ ...REVIEWED, nodes: { draft: { async_fn } } });
    const first = await engine((runtime, onEvent) => runtime.run(file, "hi", { onEvent }));
    const second = await engine((runtime, onEvent) => runtime.resume(first.id, { onEvent }));
    const third = await engine((runtime, onEvent) =>
      runtime.resume(first.id, { onEvent, set: { verdict: "ok" } }),
    );
    expect(third.seen).toEqual(["human_review", "post"]);

    // A process of its own, as a user starts it.
    const start = () => promisify(execFile)(PYTHON, [MAIN, "hi", "--thread", "t"], { cwd: root, env: {} });
    expect(visited(async_fn ? await main("hi", "--thread", "t") : (await start()).stdout)).toEqual(
      first.seen,
    );
    expect(visited(await main("--resume", "--thread", "t"))).toEqual(second.seen);
    expect(visited(await main("--resume", "--thread", "t", "--set", 'verdict="ok"'))).toEqual(third.seen);
    expect((await python.run(root, MAIN, "--resume", "--thread", "t")).stderr).toContain("nothing to resume");

    const history = lines(await script("agent_code/history.py", "--thread", "t"));
    const { checkpoint } = history.find(({ next }) => next[0] === "post");
    const [replayed] = lines(await script("agent_code/history.py", "--thread", "t", "--replay", checkpoint));
    expect(replayed).toEqual({ question: "hi", verdict: "ok" });
  },
);

/** Agents on one database. Each goes through its nodes, and pauses before the last. */
async function neighbours(agents: Record<string, string[]>) {
  const { root } = workspace({});
  for (const [name, nodes] of Object.entries(agents)) {
    const text = agent({
      name,
      graph: { memory: { type: "sqlite" }, stream_mode: "values" },
      fields: MESSAGES,
      nodes: Object.fromEntries(nodes.map((node) => [node, { interrupt_before: node === nodes.at(-1) }])),
      edges: [`START ${nodes.join(" ")}`],
    })[`${name}.yaml`];
    const file = join(root, `${name}.yaml`);
    writeFileSync(file, text);
    await write([await compile(text, { file, target: "langgraph", out: root })]);
  }
  const main = async (name: string, ...args: string[]) => {
    const { code, stdout, stderr } = await python.run(root, `${name}_code/main.py`, ...args);
    expect(code, stderr).toBe(0);
    return {
      said: lines(stdout)
        .at(-1)
        .messages.map(({ content }) => content),
      isPaused: stderr.includes("Paused"),
    };
  };
  return { root, main };
}

test("agents on one database each have a thread of their own, which only their user can read", async () => {
  const { root, main } = await neighbours({ hr: ["a", "b"], twin: ["a", "b"] });
  expect(await main("hr", "salaries")).toEqual({ said: ["salaries"], isPaused: true });
  const kept = [".checkpoints", ".checkpoints/agent.db"].map((name) => join(root, name));
  const modes = () => kept.map((path) => statSync(path).mode & 0o077);
  expect(modes()).toEqual([0, 0]);
  for (const path of kept) chmodSync(path, 0o755);
  expect(await main("twin", "hello")).toEqual({ said: ["hello"], isPaused: true });
  expect(modes()).toEqual([0, 0]);
  expect(await main("hr", "--resume")).toEqual({ said: ["salaries"], isPaused: false });
  expect((await python.run(root, "twin_code/history.py")).stdout).toMatch(/^(?!.*salaries).*hello/s);
});

test("main-thread stays with the one agent that wrote it", async () => {
  const { main } = await neighbours({
    hr: ["a", "b"],
    other: ["x"],
    longer: ["a", "more", "b"],
    twin: ["a", "b"],
  });
  await main("hr", "salaries", "--thread", "main-thread");
  for (const name of ["other", "longer"]) expect((await main(name, "hello")).said).toEqual(["hello"]);
  expect(await main("hr", "--resume")).toEqual({ said: ["salaries"], isPaused: false });
  expect((await main("twin", "hello")).said).toEqual(["hello"]);
  expect((await main("hr", "more")).said).toEqual(["salaries", "more"]);
});

test("a pause is resumed on a thread that another agent has used", async () => {
  const { main } = await neighbours({ first: ["a", "b"], second: ["x", "y"] });
  await main("first", "one", "--thread", "main-thread");
  await main("second", "two", "--thread", "main-thread");
  expect((await main("first", "anew")).said).toEqual(["anew"]);
  expect((await main("second", "--resume")).isPaused).toBe(false);
});

test("after interrupt_after, the router sees what was set", async () => {
  const edges = [
    "START draft",
    { ...conditional("draft", "judge", { ok: "post", redo: "draft" }), interrupt_after: true },
  ];
  const { main, engine, file } = await built({ ...REVIEWED, edges });
  const { id, seen } = await engine((runtime, onEvent) => runtime.run(file, "hi", { onEvent }));
  const resumed = await engine((runtime, onEvent) => runtime.resume(id, { onEvent, set: { verdict: "ok" } }));
  expect([seen, resumed.seen]).toEqual([["draft"], ["post"]]);
  expect(visited(await main("hi"))).toEqual(seen);
  await expect(main("--resume", "--set", "verdict=False")).rejects.toThrow("False is not JSON");
  await expect(main("--input-json", '{"verdikt":"ok"}')).rejects.toThrow("no field 'verdikt'");
  expect(visited(await main("--resume", "--set", 'verdict="ok"'))).toEqual(resumed.seen);
});

test("a sub-agent is one step, and pauses its parent", async () => {
  const edges = ["START fix", { type: "standard", start: "fix", end: "check", interrupt_before: true }];
  const child = agent({
    name: "tap-shop",
    fields: { ...MESSAGES, note: "str" },
    nodes: { fix: "() => ({})" },
    edges,
  });
  const wiring = WIRINGS["a supervisor that answers in prose"];
  const { repairs: _, ...code } = wiring.code;
  const nodes = { ...wiring.nodes, repairs: { graphRef: "tap-shop.yaml" } };
  const fields = { ...wiring.fields, note: "str" };
  const { main, engine, file, fill } = await built({ ...wiring, graph: SQLITE, fields, code, nodes }, child);
  fill("tap_shop/graphs/nodes/check", '{"note": state["note"] + " and checked"}');

  const { id, seen } = await engine((runtime, onEvent) => runtime.run(file, wiring.input, { onEvent }));
  const resumed = await engine((runtime, onEvent) => runtime.resume(id, { onEvent }));
  expect(visited(await main(wiring.input))).toEqual(seen);
  const stdout = await main("--resume", "--set", 'note="seen"');
  expect(visited(stdout)).toEqual(resumed.seen);
  expect(stdout).toContain("seen and checked");
});

test("sub-agents give back what they changed, and nothing counts twice", async () => {
  const graph = { reducers: { log: "append", n: "sum", seen: "merge" } };
  const fields = { log: "List[str]", n: "float", seen: "dict", topic: "str" };
  const child = (name) => agent({ name, graph, fields, nodes: { work: {} }, edges: ["START work"] });
  const { main, fill } = await built(
    {
      graph: { ...graph, stream_mode: "values" },
      fields,
      nodes: { a: { graphRef: "a.yaml" }, b: { graphRef: "b.yaml" } },
      edges: ["START a", "START b"],
    },
    { ...child("a"), ...child("b") },
  );
  fill("a/graphs/nodes/work", '{"log": ["a"], "n": 0.2, "seen": {"k": 2}}');
  fill("b/graphs/nodes/work", '{"log": ["b"], "n": 10, "seen": {"l": 1}}');
  const stdout = await main(
    "--input-json",
    '{"log": ["given"], "n": 100.1, "seen": {"k": 1}, "topic": "tides"}',
  );
  expect(JSON.parse(stdout.trim().split("\n").at(-1))).toEqual({
    log: ["given", "a", "b"],
    n: expect.closeTo(110.3),
    seen: { k: 2, l: 1 },
    topic: "tides",
  });
});

test("reducers combine the writes of a round", async () => {
  const update = '{"log": ["x"], "n": 2, "seen": {"k": 1}, "best": 5}';
  const { main, fill } = await built({
    graph: { stream_mode: "values", reducers: { log: "append", n: "sum", seen: "merge", best: "highest" } },
    fields: { log: "List[str]", n: "int", seen: "dict", best: "int" },
    code: { a: ["", update], b: ["", update.replace("5", "3").replace('"k"', '"l"')] },
    edges: ["START a", "START b"],
  });
  fill("graphs/reducers", "max(current, written)");
  expect(lines(await main()).at(-1)).toEqual({ log: ["x", "x"], n: 4, seen: { k: 1, l: 1 }, best: 5 });
});

test.each(["openai", "anthropic", "groq", "ollama"])("a chain calls %s with its prompt", async (provider) => {
  const { main } = await built(
    {
      fields: MESSAGES,
      nodes: { a: { chains: ["a"] } },
      code: { a: ["", '{"messages": [("ai", a_2.invoke({"tone": "dry", "input": "greet"}))]}'] },
      chains: { a: { provider, llm: "m", prompt: "voice" } },
      edges: ["START a"],
    },
    { "templates/voice.prompt": 'Be {tone}.\nLike {"a": "\\n"} or """.' },
  );
  expect(await main("--stream", "messages")).toContain("Good day.");
  expect(lastRequest().messages[0].content).toBe('Be dry.\nLike {"a": "\\n"} or """.');
});

test("a chain's file has the prompt and the model, for a pipe of the user's own", async () => {
  const { main, edit } = await built(
    {
      fields: MESSAGES,
      nodes: { a: { chains: ["grader"] } },
      code: { a: ["", '{"messages": [grader.invoke({"input": "greet"})]}'] },
      chains: { grader: { provider: "anthropic", llm: "m", prompt: "voice" } },
      edges: ["START a"],
    },
    { "templates/voice.prompt": "Be brief." },
  );
  edit("agent_code/graphs/chains/grader.py", (text) => `${text}\ngrader = prompt | llm\n`);
  expect(await main()).toContain("Good day.");
  expect(lastRequest().messages[0].content).toBe("Be brief.");
});

test.each([false, true])("MCP tools connect (async: %s)", async (async_fn) => {
  const server = createServer(async (request, response) => {
    const mcp = new McpServer({ name: "depot", version: "1" });
    mcp.registerTool("count", { inputSchema: { part: z.string() } }, ({ part }) => ({
      content: [{ type: "text", text: `12 ${part}` }],
    }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await mcp.connect(transport);
    await transport.handleRequest(request, response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const { main, script, root } = await built({
    ...WIRINGS["a tool loop"],
    nodes: { think: { chains: ["helper"], async_fn } },
    chains: { helper: { llm: "openai/m", tools: ["depot"] } },
    tools: { depot: { source: "mcp", server_url: `http://127.0.0.1:${server.address().port}/mcp` } },
  });
  expect(visited(await main("ask the depot"))).toEqual(["think", "tools", "think"]);
  expect(lastRequest().tools[0].function.parameters.required).toEqual(["part"]);
  expect(lastRequest().messages.at(-1)).toMatchObject({ role: "tool", content: "12 nuts" });
  writeFileSync(
    join(root, "call.py"),
    'from agent_code.graphs.tools import depot\nprint(depot.invoke({"part": "pins"}))',
  );
  expect(await script("call.py")).toBe("12 pins\n");
});

test.each(["sqlite", "qdrant"])("the retriever finds what was ingested into %s", async (name) => {
  const settings = { collection: "notes" };
  const store = { name, collection: "notes" };
  if (name === "qdrant") {
    vi.spyOn(console, "warn").mockImplementation(() => {});
    const local = join(import.meta.dirname, "../../../../plugins/retrieval/test/local-qdrant.py");
    const server = spawn(PYTHON, [local, "test-key"], { stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void server.kill());
    const [port] = await Promise.race([once(server.stdout, "data"), once(server, "exit")]);
    const url = `http://127.0.0.1:${Number(port)}`;
    Object.assign(settings, { index: url, api_key: "test-key" });
    Object.assign(store, { url, api_key: `\${STORE_KEY}` });
  }
  const { root, script } = await built(
    { retriever: { top_k: 1, embedding_model: "openai/words" }, code: { a: ["", "{}"] }, edges: ["START a"] },
    {
      "configs/config.yaml": { vector_store: store },
      "notes/a.md": "Kettles boil water.",
      "notes/b.md": "Ladders reach roofs.",
      "find.py":
        'from agent_code.graphs.retriever import retriever\nprint([d.page_content for d in retriever.invoke("ladders")])',
    },
  );
  const words = Object.assign(new WordModel(), { model: "openai/words" });
  await (await open(root, { ...settings, sources: ["notes"] }, words)).ingest();
  model.onEmbedding("ladders", { embedding: (await words.embed(["ladders"])).vectors[0] });
  expect(await script("find.py")).toBe("['Ladders reach roofs.']\n");
});

test.each([
  ["typeddict", "my agent"],
  ["pydantic", "."],
  ["typeddict", "json"],
])("any text stays text, in %s state under %j", async (state_type, source_dir) => {
  const text = 'a"""\nraise SystemExit(7)\n\\N{x} \0\u2028\r{y} é😀\\"';
  const names = [
    "class",
    "a-b",
    "a b",
    "A_b",
    "print",
    "1st",
    'q"\\',
    "AgentState",
    "Command",
    "😀",
    "ﬁ",
    "fi",
  ];
  const nodes = Object.fromEntries(names.map((name) => [name, { description: text, chains: ["from"] }]));
  const fields = {
    class: "str",
    "a b": "List[Thing]",
    list: "list",
    odd: "Optional[__import__('os').abort()]",
  };
  const project = workspace({
    ...agent({
      description: text,
      graph: { state_type, source_dir, shared_fields: [text] },
      fields: state_type === "pydantic" ? { ...fields, odd: "Optional[Literal['\\', 2]]" } : fields,
      nodes: {
        ...nodes,
        last: { module: "json.graphs.graph", function: "def" },
        own: { module: "graphs.state" },
      },
      chains: { from: { description: text, llm: 'openai/m"\\' } },
      tools: { tool: { description: text }, tools: { description: text } },
      edges: [
        ...["START", ...names].map((start, at) => ({ type: "standard", start, end: names[at] ?? "own" })),
        conditional("own", "lambda", { [text]: "last" }),
      ],
    }),
    "show.py":
      "import ast, sys\nprint(repr(ast.get_docstring(ast.parse(open(sys.argv[1], encoding='utf8').read()).body[-1], False)))",
  });
  const { outline } = await project.compile();
  expect(new Set(outline.nodes.map(({ files }) => files[0])).size).toBe(names.length + 2);
  const ran = await python.run(project.root, join(source_dir, "main.py"));
  expect(visited(ran.stdout), ran.stderr).toEqual([...names, "own", "last"]);
  const shown = await python.run(project.root, "show.py", outline.nodes[0].files[0]);
  expect(shown.stdout).toContain(String.raw`raise SystemExit(7)\n    \\N{x} \x00\u2028\r{y} é😀\\"`);
});

test("a migration names LangGraph's threads, and what it adds runs", async () => {
  const { main, redraw, text, options, edit } = await built(REVIEWED);
  await main("hi", "--thread", "waiting");
  await main("--input-json", '{"verdict": "ok"}', "--thread", "done");
  await main("--resume", "--thread", "done");
  const graph = { graph: SQLITE, nodes: { draft: {}, post: {} } };

  redraw({ ...graph, fields: { question: "int", verdict: "str" }, edges: ["START draft post"] });
  const { changes } = await migrate(text("agent.yaml"), options);
  expect(changes.map(({ name, threads }) => [name, threads.map(({ thread }) => thread)])).toEqual([
    ["question", ["waiting"]],
    ["human_review", ["waiting"]],
  ]);

  edit("agent_code/graphs/state.py", (source) => `${source}    mine: int\n`);
  const fields = { ...REVIEWED.fields, ...MESSAGES };
  const edges = [...REVIEWED.edges, conditional("post", "after", ["file"])];
  redraw({ ...graph, nodes: { ...graph.nodes, file: {} }, fields, edges });
  await migrate(text("agent.yaml"), { ...options, apply: true });
  const resumed = await main("--resume", "--thread", "waiting", "--set", 'verdict="ok"', "--set", "mine=1");
  expect(visited(resumed)).toEqual(["human_review", "post", "file"]);
});
