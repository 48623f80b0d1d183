import { text } from "node:stream/consumers";
import { getRequestListener } from "@hono/node-server";
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import { wordVector } from "../../../plugins/retrieval/test/support.ts";
import { sending, serve } from "../../../plugins/web-search/test/support.ts";
import { agent, MESSAGES, said } from "../../formats/test/graphforge/support.ts";
import { eventually, Folder } from "./support.ts";

const lines = (stdout: string): unknown[] =>
  stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("a new project runs on a thread, and streams", async () => {
  const folder = new Folder({ "mock.json": { respond: "Blue." } });
  const { files } = (await folder.graph("init", "my app", "--format", "graphforge", "--json")).json;
  const run = ["run", files[1], "--mock", "mock.json", "--thread", "t", "-q"];
  const first = await folder.graph(...run, "-i", "Sky?", "--stream", "updates");
  expect(lines(first.stdout)).toEqual([{ respond: { messages: [{ role: "assistant", content: "Blue." }] } }]);
  const second = await folder.graph(...run, "-i", "Sea?", "--json");
  expect(said(second.json)).toEqual(["Sky?", "Blue.", "Sea?", "Blue."]);
});

test("a project in Python is pointed to its main.py, and two agents compile side by side", async () => {
  const file = (dir: string) => ({
    graph: { source_dir: dir, state_fields: { question: "str" } },
    nodes: { a: {}, b: {} },
    edges: [
      { start: "START", end: "a" },
      { start: "a", end: "b" },
    ],
  });
  const files = ["configs/one/agent.yaml", "configs/two/agent.yaml"];
  const folder = new Folder({ [files[0]]: file("one"), [files[1]]: file("two") });
  await folder.graph("compile", files[0], "--target", "langgraph");
  const { code, stderr } = await folder.graph("run", files[0], "-i", "Hi");
  expect([code, stderr]).toEqual([2, expect.stringMatching(/^error .* python one\/main\.py "TEXT"\n$/)]);
  expect((await folder.graph("validate", files[0], "--json")).json.diagnostics).toMatchObject([
    { code: "python-code" },
  ]);
  expect((await folder.graph("compile", ...files, "--out", ".")).stdout).toMatch(
    /agent\/graph\.ts.*two\/graph\.ts/s,
  );
});

test("new projects do not share a collection", async () => {
  const folder = new Folder({});
  const collectionOf = async (name) => {
    await folder.graph("init", name, "--format", "graphforge");
    return /collection: (\S+)/.exec(folder.read(`${name}/configs/config.yaml`))[1];
  };
  expect(await collectionOf("one")).not.toBe(await collectionOf("two"));
});

test("sqlite memory is kept beside db_path, unless --store names a place", async () => {
  const graph = { memory: { type: "sqlite", db_path: "kept/chat.db" } };
  const files = agent({ fields: MESSAGES, graph, nodes: { a: "() => {}" }, edges: ["START a"] });
  const folder = new Folder({ ...files, "kept/chat.db": "LangGraph's own" });
  const say = async (...args) =>
    said((await folder.graph("run", "agent.yaml", "--thread", "t", "--json", "-i", ...args)).json);
  expect(await Promise.all([say("one"), say("aside", "--store", ".graph/runs.db")])).toEqual([
    ["one"],
    ["aside"],
  ]);
  expect(await say("two", "--store", "kept/chat.graph.db")).toEqual(["one", "two"]);
  expect(folder.read("kept/chat.db")).toBe("LangGraph's own");
});

test("db_path is a file however it is spelt, and a dry run makes nothing there", async () => {
  const site = await serve(sending("text/plain", ""));
  const path = `postgres://u@127.0.0.1:${site.port}/a host=b`;
  const graph = { memory: { type: "sqlite", db_path: path } };
  const files = agent({ fields: MESSAGES, graph, nodes: { a: "() => {}" }, edges: ["START a"] });
  const outcome = async (...args) => {
    const folder = new Folder(files);
    const { json } = await folder.graph("run", "agent.yaml", "--json", ...args);
    return [json.status, folder.has(`${path}.graph.db`), folder.has(".graph/runs.db")];
  };
  expect(await Promise.all([outcome(), outcome("--dry-run")])).toEqual([
    ["ok", true, false],
    ["ok", false, true],
  ]);
});

test("a run that is killed in a fan_out resumes, and repeats no finished work", async () => {
  const log = (word: string): string => `(await import("node:fs")).appendFileSync("log", ${word} + " ")`;
  const folder = new Folder(
    agent({
      fields: { words: "List[str]", loud: "List[str]", line: "str" },
      nodes: {
        split: `async () => (${log('"split"')}, { words: ["a", "b"] })`,
        shout: `async ({ item }) => {
          ${log("item")};
          if (item === "a" && !process.env.AWAKE) await new Promise((go) => setTimeout(go, 60000));
          return { loud: [item.toUpperCase()] };
        }`,
        join: `({ loud }) => ({ line: loud.join("") })`,
      },
      edges: [
        "START split",
        { type: "fan_out", start: "split", target: "shout", field: "words", end: "join" },
      ],
    }),
  );
  const run = folder.start("run", "agent.yaml", "--id", "r", "--stream", "updates");
  await run.says('{"shout":{"loud":["B"]}}');
  await eventually(() => expect(folder.read("log")).toContain("a "));
  run.child.kill("SIGKILL");
  await run.ended;

  folder.env.AWAKE = "1";
  expect((await folder.graph("resume", "r", "--json")).json.output.line).toBe("AB");
  expect(folder.read("log").trim().split(" ").sort()).toEqual(["a", "a", "b", "split"]);
});

test("ingest fills the store of configs/config.yaml, and a node retrieves from it", async () => {
  const model = await serve(async (request, response) => {
    const data = JSON.parse(await text(request)).input.map((each: string) => ({
      embedding: wordVector(each),
    }));
    response.end(JSON.stringify({ data, usage: { prompt_tokens: 1 } }));
  });
  const site = await serve(sending("text/html", "<p>Otters hold hands.</p>"));
  const { "agent.yaml": file, ...code } = agent({
    fields: { question: "str", documents: "List[str]" },
    retriever: { top_k: 1 },
    nodes: {
      find: "async (s, { retrieve }) => ({ documents: (await retrieve(s.question)).map((p) => p.text) })",
    },
    edges: ["START find END"],
  });
  const folder = new Folder({
    ...code,
    "configs/agents/agent.yaml": file,
    "configs/config.yaml": `vector_store: { name: sqlite, collection: zoo }\ningestion: { urls: ["${site.url}", notes] }`,
    "notes/owls.md": "Owls turn their heads.",
  });
  Object.assign(folder.env, { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: "test" });
  expect((await folder.graph("ingest")).stdout).toMatch(/2 added.*Index: .graph\/index\/zoo.db/s);
  const { json } = await folder.graph("run", "configs/agents/agent.yaml", "-i", "otters hands", "--json");
  expect(json.error ?? json.output.documents).toEqual(["Otters hold hands."]);
});

test.each([
  ["ingestion:\n  urls: 3", "config.yaml:2:9"],
  ["ingestion: { urls: [] }", '"ingestion.urls"'],
])("ingest refuses the config %j", async (config, words) => {
  const outcome = await new Folder({ "config.yaml": config }).graph("ingest", "--config", "config.yaml");
  expect(outcome).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
});

test("an MCP tool is called on its server, by a node and by a tool loop", async () => {
  const { fetch } = createMcpHandler(() => {
    const server = new McpServer({ name: "library", version: "1" });
    const inputSchema = fromJsonSchema<{ query: string }>({
      type: "object",
      properties: { query: { type: "string" } },
    });
    for (const name of ["lookup", "shelf"])
      server.registerTool(name, { inputSchema }, ({ query }) => ({
        content: [{ type: "text", text: `${name} ${query}` }],
      }));
    return server;
  });
  const { url } = await serve(
    getRequestListener((request) => fetch(request), { overrideGlobalObjects: false }),
  );
  const calls = [
    { id: "1", name: "kb__shelf", args: { query: "b" } },
    { id: "2", name: "kb", args: { query: "c" } },
  ];
  const folder = new Folder(
    agent({
      fields: MESSAGES,
      tools: { kb: { source: "mcp", server_url: `${url}/mcp`, function: "lookup" } },
      nodes: {
        ask: `async (_, { visit, tools }) =>
          visit > 1 ? {} : { messages: { role: "ai", content: await tools.kb("a"), tool_calls: ${JSON.stringify(calls)} } }`,
      },
      edges: ["START ask", { type: "tool_loop", start: "ask" }],
    }),
  );
  const { json } = await folder.graph("run", "agent.yaml", "-i", "go", "--json");
  expect(json.error ?? said(json)).toEqual(["go", "lookup a", "shelf b", "lookup c"]);
});

test("convert writes a graph that runs, and replaces nothing unasked", async () => {
  const folder = new Folder(
    agent({
      fields: { question: "str", size: "int" },
      nodes: { count: "({ question }) => ({ size: question.length })" },
      edges: ["START count END"],
    }),
  );
  const convert = (...flags: string[]) => folder.graph("convert", "agent.yaml", "--json", "-o", ...flags);
  expect((await convert("new/a.graph.yaml")).json).toMatchObject({
    valid: true,
    format: "GraphForge",
    lost: [],
  });
  expect((await folder.graph("run", "new/a.graph.yaml", "-i", "four", "--json")).json.output.size).toBe(4);
  const refused = await Promise.all([convert("new/a.graph.yaml"), convert("agent.yaml", "--force")]);
  expect(refused.map(({ code }) => code)).toEqual([2, 2]);
});
