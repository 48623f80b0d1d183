import { renameSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { wordVector } from "../../../plugins/retrieval/test/support.ts";
import { serve } from "../../../plugins/web-search/test/support.ts";
import { Folder, graphOf } from "./support.ts";

const retrieval = (config: object) => ({ plugin: "@graph/plugin-retrieval", config });

test("ingest fills the index that a graph in another folder searches, with that graph's model", async () => {
  const { url } = await serve(async (request, response) => {
    const data = JSON.parse(await text(request)).input.map((each: string) => ({
      embedding: wordVector(each),
    }));
    response.end(JSON.stringify({ data, usage: { prompt_tokens: 7 } }));
  });
  const folder = new Folder({
    ".env": `LOCAL_URL=${url}/v1`,
    "app/docs/cats.md": "Cats eat fish.",
    "app/docs/dogs.md": "Dogs bury bones.",
    "app/ask.graph.json": graphOf(
      { find: { type: "tool", tool: "docs.search", with: { query: "bones", top_k: 1 } } },
      {
        models: { small: { provider: "openai-compatible", model: "one", base_url: `\${LOCAL_URL}` } },
        tools: { docs: retrieval({ sources: ["docs"], embedding: "small" }) },
      },
    ),
  });
  expect(await folder.graph("ingest", "app/ask.graph.json")).toEqual({
    code: 0,
    stdout: expect.stringMatching(
      /^Sources: 2 added. Embedded 2 passages \(7 tokens\).\nIndex: app\/.graph\/index\/[\w-]+.db\n$/,
    ),
    stderr: "[1/2] added docs/cats.md\n[2/2] added docs/dogs.md\n",
  });
  const search = () => folder.graph("run", "app/ask.graph.json", "--json");
  expect((await search()).json.output.passages).toMatchObject([{ source: "docs/dogs.md" }]);

  const partly = await folder.graph(
    "ingest",
    "app/docs/cats.md",
    "typo",
    "--graph",
    "app/ask.graph.json",
    "--json",
  );
  expect(partly.code).toBe(1);
  expect(partly.json).toMatchObject({
    ok: false,
    unchanged: ["docs/cats.md"],
    failed: [{ source: "../typo" }],
  });

  folder.write("app/ask.graph.json", folder.read("app/ask.graph.json").replace('"one"', '"two"'));
  expect((await search()).json.error.message).toContain("made with openai-compatible/one");
});

const finding = (config: object, more = {}) =>
  graphOf(
    { find: { type: "tool", tool: "docs.search", with: { query: "word", top_k: 9 } } },
    { tools: { docs: retrieval(config) }, ...more },
  );
const sourcesOf = ({ passages }) => passages.map(({ source }) => source).sort();
const WORDS = { "hr/a.md": "word", "faq/b.md": "word", "more/c.md": "word" };

test("graphs that state one name keep apart, even when ingested at once, and a renamed file keeps its index", async () => {
  const folder = new Folder({
    ...WORDS,
    "hr.graph.json": finding({ sources: ["hr"] }, { name: "ask" }),
    "faq.graph.json": finding({ sources: ["faq"] }, { name: "ask" }),
  });
  const found = async (graph: string) => sourcesOf((await folder.graph("run", graph, "--json")).json.output);
  const ingests = [["hr"], ["hr", "more"], ["faq", "--prune"]].map((args) =>
    folder.graph("ingest", "--graph", ...args),
  );
  expect((await Promise.all(ingests)).map(({ code }) => code)).toEqual([0, 0, 0]);
  expect([await found("hr"), await found("faq")]).toEqual([["hr/a.md", "more/c.md"], ["faq/b.md"]]);
  renameSync(join(folder.path, "hr.graph.json"), join(folder.path, "staff.graph.json"));
  expect((await folder.graph("ingest", "--graph", "staff", "--prune", "--json")).json.removed).toEqual([
    "more/c.md",
  ]);
});

test("in one run, each child searches the index that it inherits, or its own even if the entry is the same", async () => {
  const inline = { nodes: { find: { type: "tool", tool: "docs.search", with: { query: "word" } } } };
  const nodes = {
    hr: { type: "graph", file: "./hr.graph.json", next: "faq" },
    faq: { type: "graph", file: "./faq.graph.json", next: "own" },
    own: { type: "graph", ...inline },
  };
  const folder = new Folder({
    ...WORDS,
    "hr.graph.json": finding({}),
    "faq.graph.json": finding({}),
    "top.graph.json": graphOf(nodes, { tools: { docs: retrieval({}) } }),
  });
  for (const [graph, source] of Object.entries({ hr: "hr", faq: "faq", top: "more" }))
    await folder.graph("ingest", source, "--graph", graph);
  const { results } = (await folder.graph("run", "top", "--json")).json;
  expect([results.hr, results.faq, results.own].map(sourcesOf)).toEqual([
    ["hr/a.md"],
    ["faq/b.md"],
    ["more/c.md"],
  ]);
});

test("a refused passage is named and gives exit code 1, and an outage names no file", async () => {
  let isDown = false;
  const { url } = await serve(async (request, response) => {
    const { input } = JSON.parse(await text(request));
    if (isDown || input.includes("long")) response.writeHead(500, { "retry-after-ms": "0" }).end("{}");
    else
      response.end(JSON.stringify({ data: input.map((each: string) => ({ embedding: wordVector(each) })) }));
  });
  const models = { m: { provider: "openai-compatible", model: "one", base_url: url } };
  const graph = finding({ sources: ["d"], embedding: "m" }, { models });
  const folder = new Folder({ "d/bad.md": "long", "d/good.md": "word", "g.graph.json": graph });
  expect(await folder.graph("ingest", "--graph", "g", "-q")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("1 added, 1 failed"),
    stderr: expect.stringContaining('"d/bad.md"'),
  });
  isDown = true;
  const { code, stderr } = await folder.graph("ingest", "--graph", "g", "-q");
  expect([code, stderr.includes("model is not available"), stderr.includes("bad.md")]).toEqual([
    1,
    true,
    false,
  ]);
});

test("a Qdrant server gets the key that its file names, or the usual one if it is typed", async () => {
  const keys = new Set<unknown>();
  const { url } = await serve((request, response) => {
    keys.add(request.headers["api-key"]);
    response.writeHead(403).end();
  });
  const folder = new Folder({ "a.txt": "Dogs." });
  Object.assign(folder.env, { QDRANT_API_KEY: "usual-key", MINE: "named-key", OLLAMA_BASE_URL: url });
  const sent = async (vector_store: object, ...flags: string[]) => {
    keys.clear();
    const models = { embedding: { provider: "ollama", name: "small" } };
    folder.write("configs/config.yaml", { models, vector_store, ingestion: { urls: ["a.txt"] } });
    await folder.graph("ingest", ...flags);
    return [...keys];
  };
  const api_key = `\${MINE}`;
  expect(await sent({ url })).toEqual([undefined]);
  expect(await sent({ url, api_key })).toEqual(["named-key"]);
  expect(await sent({ url: `${url}/other`, api_key }, "--index", url)).toEqual(["usual-key"]);
});

test("the documents of a project on Ollama are not sent to OpenAI by default", async () => {
  const config = {
    models: { chat: { name: "ollama/qwen" } },
    vector_store: { name: "sqlite" },
    ingestion: { urls: ["a.txt"] },
  };
  const folder = new Folder({ "a.txt": "Dogs.", "configs/config.yaml": config });
  const { code, stderr } = await folder.graph("ingest");
  expect([code, stderr]).toEqual([2, expect.stringContaining("No embedding model is named")]);
});

test("ingest asks which tool is meant", async () => {
  const tools = { a: retrieval({}), b: retrieval({}) };
  const folder = new Folder({ "g.graph.json": graphOf({ end: { type: "output", value: 1 } }, { tools }) });
  expect(await folder.graph("ingest", "g.graph.json")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("--tool: a, b"),
  });
});

test("ask-documents answers from its own index", async () => {
  const folder = new Folder({ "mock.json": { enough: ["answer"] } });
  await folder.graph("examples", "ask-documents", "--copy");
  await folder.graph("ingest", "--graph", "ask-documents");
  const { json } = await folder.graph(
    "run",
    "ask-documents",
    "-i",
    "A stolen laptop",
    "--mock",
    "mock.json",
    "--json",
  );
  expect(json.results.find.passages[0]).toMatchObject({ source: "handbook/equipment.md" });
});
