import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { QdrantClient } from "@qdrant/js-client-rest";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { folderOf } from "../../files/test/support.ts";
import { backendCases } from "./backend-cases.ts";
import { LetterModel } from "./fixtures/0.1.0/project.mjs";
import { ownershipCases } from "./ownership-cases.ts";
import { fixture, open, sourcesFor, WordModel } from "./support.ts";

// Neither Debian nor conda-forge has a Qdrant server, so this is the local mode of Qdrant's Python client.
const PYTHON = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "graph-tests/qdrant/bin/python");
const api_key = "test-key";
let server: ChildProcess;
let index: string;

// The client warns of every key that goes over plain HTTP.
vi.spyOn(console, "warn").mockImplementation(() => {});

beforeAll(async () => {
  const script = join(import.meta.dirname, "local-qdrant.py");
  server = spawn(PYTHON, [script, api_key], { stdio: ["ignore", "pipe", "inherit"] });
  index = await new Promise((resolve, reject) => {
    const fail = (): void =>
      reject(new Error("Qdrant's local mode did not start. Run scripts/serve-qdrant-setup.sh."));
    server.on("error", fail).on("exit", fail);
    server.stdout?.once("data", (port) => resolve(`http://127.0.0.1:${Number(port)}`));
  });
}, 90_000);
afterAll(() => void server.kill());

/** Makes a collection as 0.1.0 wrote it, and gives its points' payloads. */
async function restoreRelease(name: string) {
  const client = new QdrantClient({ url: index, apiKey: api_key, checkCompatibility: false });
  const [vectors, ...points] = String(fixture("qdrant.jsonl"))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  await client.createCollection(name, { vectors });
  await client.upsert(name, {
    wait: true,
    points: points.map(({ id, vector, payload }) => ({ id, vector, payload })),
  });
  return points.map(({ payload }) => payload);
}

backendCases(() => ({ index, api_key, collection: randomUUID() }));
ownershipCases(
  () => ({ index, api_key }),
  async () => {
    await restoreRelease("documents");
    return {};
  },
);

test("a collection that another program made is not replaced", async () => {
  const client = new QdrantClient({ url: index, apiKey: api_key, checkCompatibility: false });
  await client.createCollection("theirs", { vectors: { size: 2, distance: "Dot" } });
  await client.upsert("theirs", { wait: true, points: [{ id: 1, vector: [1, 0] }] });
  const collection = await open(
    folderOf({ a: "text" }),
    { index, api_key, collection: "theirs" },
    new WordModel(),
  );
  await expect(collection.ingest({ rebuild: true })).rejects.toMatchObject({ code: "invalid-index" });
  expect((await client.getCollection("theirs")).points_count).toBe(1);
});

describe("with LangChain", { timeout: 60_000 }, () => {
  let langchain: (request: object) => Promise<{ text: string; source: string }[]>;
  beforeAll(() => {
    const script = join(import.meta.dirname, "through-langchain.py");
    const child = spawn(PYTHON, ["-B", script, index, api_key], {
      env: {},
      stdio: ["pipe", "pipe", "inherit"],
    });
    const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
    langchain = async (request) => {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      return JSON.parse((await lines.next()).value);
    };
    return () => void child.kill();
  });

  test("it reads what was ingested, and what it adds is found and outlasts an ingest", async () => {
    const collection = randomUUID();
    const dir = folderOf({ "a.md": "# Tea\n\nKettles boil water.", "b.md": "Ladders reach roofs." });
    const ours = await open(dir, { index, api_key, collection }, new WordModel());
    await ours.ingest();
    expect(await langchain({ collection_name: collection, query: "kettles" })).toMatchObject([
      { text: "# Tea\n\nKettles boil water.", source: "a.md", heading: "Tea" },
      { text: "Ladders reach roofs.", source: "b.md" },
    ]);
    await langchain({ collection_name: collection, texts: ["Anchors hold ships."], query: "ships" });
    await ours.ingest();
    expect(await sourcesFor(ours, "anchors")).toEqual(["https://example.com/page"]);
  });

  test.each([{}, { vector_name: "dense" }, { distance: "Euclid" }])(
    "what it made with %j is searched, only with the same model, and never written",
    async (options) => {
      const collection = randomUUID();
      const texts = ["Kettles boil water.", "Ladders reach roofs."];
      await langchain({ collection_name: collection, texts, is_new: true, ...options });
      const opened = (model = {}) =>
        open(folderOf({ a: "text" }), { index, api_key, collection }, Object.assign(new WordModel(), model));
      const ours = await opened();
      await expect(ours.ingest({ rebuild: true })).rejects.toMatchObject({ code: "invalid-index" });
      expect((await ours.search({ query: "ladders" })).passages).toMatchObject([
        { source: "https://example.com/page", heading: "Page", text: texts[1] },
        { text: texts[0] },
      ]);
      for (const other of [{ salt: "other" }, { size: 32 }])
        await expect((await opened(other)).search({ query: "ladders" })).rejects.toMatchObject({
          code: "embedding-changed",
        });
    },
  );

  test("a collection of 0.1.0 gets its documents from any ingest, and loses its vector's name in a rebuild", async () => {
    const collection = randomUUID();
    const payloads = await restoreRelease(collection);
    const old = payloads.filter(({ kind }) => kind === "passage");
    const dir = folderOf({
      ...Object.fromEntries(old.map(({ source, text }) => [source, text])),
      "new.md": "Anchors.",
    });
    const ours = await open(dir, { index, api_key, collection }, new LetterModel());
    const texts = async (options = {}) =>
      (await langchain({ collection_name: collection, size: 9, query: "parcels", ...options }))
        .map(({ text }) => text)
        .sort();
    await ours.ingest({ sources: ["new.md"] });
    const all = [...old.map(({ text }) => text), "Anchors."].sort();
    expect(await texts({ vector_name: "passage" })).toEqual(all);

    // A file that cannot be read keeps its passages.
    writeFileSync(join(dir, old[0].source), Buffer.from([0x41, 0xe9, 0x41]));
    expect((await ours.ingest({ rebuild: true })).failed).toMatchObject([{ source: old[0].source }]);
    expect(await texts()).toEqual(all);
  });
});
