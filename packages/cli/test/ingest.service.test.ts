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
    stdout: "Sources: 2 added. Embedded 2 passages (7 tokens).\nIndex: app/.graph/index/documents.db\n",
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
