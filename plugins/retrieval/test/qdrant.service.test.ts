import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { homedir } from "node:os";
import { join } from "node:path";
import { QdrantClient } from "@qdrant/js-client-rest";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { folderOf } from "../../files/test/support.ts";
import { backendCases } from "./backend-cases.ts";
import { ownershipCases } from "./ownership-cases.ts";
import { fixture, open, WordModel } from "./support.ts";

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

backendCases(() => ({ index, api_key, collection: randomUUID() }));
ownershipCases(
  () => ({ index, api_key }),
  async () => {
    const client = new QdrantClient({ url: index, apiKey: api_key, checkCompatibility: false });
    const [vectors, ...points] = String(fixture("qdrant.jsonl"))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    await client.createCollection("documents", { vectors });
    await client.upsert("documents", {
      wait: true,
      points: points.map(({ id, vector, payload }) => ({ id, vector, payload })),
    });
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
