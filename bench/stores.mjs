// What it costs to upgrade a large store of 0.1.0, and then to ask it what hosts and people ask.
import { equal } from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { brotliCompressSync } from "node:zlib";
import { postgres } from "@graph/plugin-postgres";
import { sqlite } from "@graph/plugin-sqlite";
import { memoryStore } from "@graph/runtime";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";
import { startPostgres } from "../scripts/lib/servers.js";
import { duration, printHead, printRow, summarize } from "./lib/tables.mjs";

const [ENDED, PAUSED] = [100_000, 20_000];
const LAST = 1000 + ENDED + PAUSED;
const dumpOf = (name) =>
  readFileSync(new URL(`../plugins/sqlite/test/fixtures/0.1.0/${name}.sql`, import.meta.url), "utf8");

/** Copies of two runs in the fixture: an agent with three model calls, and a question, here with a far timeout. */
const copies = (
  schema,
) => `(WITH RECURSIVE numbers (n) AS (SELECT 1001 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${LAST})
  SELECT * FROM numbers) AS numbers JOIN ${schema}runs ON serial = CASE WHEN n <= ${1000 + ENDED} THEN 1 ELSE 3 END`;
const COLUMNS =
  "serial, id, graph, plan_hash, namespace, thread_length, status, created_at, updated_at, wake_at";
const VALUES = `n, 'run-' || n, 'graph-' || (n % 20), plan_hash, 'tenant-' || (n % 1000), 0, status, created_at + n,
  updated_at + n, CASE WHEN status = 'paused' THEN 9e12 + n END`;

function fillSqlite(path) {
  const file = new DatabaseSync(path);
  file.function("brotli", (text) => brotliCompressSync(text));
  file.exec(`PRAGMA synchronous = OFF; ${dumpOf("sqlite")};
    INSERT INTO journal SELECT (n << 32) + (place & 0xffffffff), events
      FROM ${copies("")} CROSS JOIN journal ON place BETWEEN serial << 32 AND (serial << 32) + 999;
    INSERT INTO runs (${COLUMNS}) SELECT ${VALUES} FROM ${copies("")}`);
  file.close();
  return () => sqlite(path);
}

async function fillPostgres(url) {
  const client = new pg.Client(url);
  await client.connect();
  await client.query(`${dumpOf("postgres")};
    INSERT INTO graph.runs (${COLUMNS}, length) OVERRIDING SYSTEM VALUE SELECT ${VALUES}, length FROM ${copies("graph.")};
    INSERT INTO graph.journal SELECT n, journal.length, events FROM ${copies("graph.")} JOIN graph.journal ON run = serial;
    UPDATE graph.holders SET server_started_at = pg_postmaster_start_time();
    ANALYZE`);
  await client.end();
  return () => postgres(url, { schema: "graph" });
}

/** Each with the number of results that it must give. */
const QUESTIONS = {
  "What is due": [5, async (store) => (await store.due({ now: 2e12, limit: 50 })).runs],
  "50 runs that wait": [50, (store) => store.list({ waiting: true, limit: 50 })],
  "50 runs from the middle of the list": [50, (store, after) => store.list({ after, limit: 50 })],
  "50 runs of a graph": [50, (store) => store.list({ graph: "graph-7", limit: 50 })],
  "50 runs of a namespace": [50, (store) => store.list({ namespace: ["tenant-8", "other"], limit: 50 })],
  "The 3 runs of an old file": [3, (store) => store.list({ file: "<project>/chat.graph.yaml", limit: 50 })],
  "The 3 failed runs": [3, (store) => store.list({ status: "failed", limit: 50 })],
  "Runs by the start of their id": [11, (store) => store.list({ idPrefix: "run-5432", limit: 50 })],
  "50 runs by a start that every id has": [50, (store) => store.list({ idPrefix: "r", limit: 50 })],
  "50 runs of a time long ago": [50, (store, { createdAt }) => store.list({ until: createdAt, limit: 50 })],
  "The 1 mock run": [1, (store) => store.list({ mode: "mock", limit: 50 })],
  "None: an unknown thread": [0, (store) => store.list({ thread: "unknown", limit: 50 })],
  "None: the forks of a run": [0, (store) => store.list({ forkOf: "run-60000", limit: 50 })],
  "None: a graph's failed runs": [
    0,
    (store) => store.list({ graph: "graph-7", status: "failed", limit: 50 }),
  ],
  "None: three conditions that each find many": [
    0,
    (store) => store.list({ idPrefix: "run-2", status: "paused", mode: "real", limit: 50 }),
  ],
  "A namespace's usage": [1, (store) => store.usage({ namespace: "tenant-8" })],
};

/** The runs that `source` has, without their journals. */
function copyToMemory(source) {
  const store = memoryStore({ keep: Infinity });
  for (const run of source.list().reverse()) {
    const { status, updatedAt, wakeAt, waitingSince } = run;
    const lease = store.create({ ...run, thread: undefined }, {}, []);
    const usage = [
      { day: "2030-01-31", model: "a", calls: 1, unpricedCalls: 0, inputTokens: 1, outputTokens: 1, cost: 0 },
    ];
    store.append(lease, 0, [], { progress: { status, updatedAt, wakeAt }, waitingSince, usage });
    store.release(lease);
  }
  source.close();
  return () => store;
}

async function timeOf(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

async function measure(open, erased = "tenant-7") {
  let store;
  const upgrade = async () => {
    store = open();
    await store.list({ limit: 0 });
  };
  const times = [await timeOf(upgrade)];
  const middle = await store.get("run-60000");
  for (const [count, ask] of Object.values(QUESTIONS)) {
    equal((await ask(store, middle)).length, count);
    const samples = [];
    while (samples.length < 51) samples.push(await timeOf(() => ask(store, middle)));
    times.push(summarize(samples).median);
  }
  times.push(await timeOf(() => store.erase({ namespace: erased })));
  await store.close();
  return times;
}

export async function measureStores() {
  const folder = mkdtempSync(join(tmpdir(), "graph-bench-"));
  const server = await startPostgres();
  try {
    const openFile = fillSqlite(join(folder, "runs.db"));
    const ofSqlite = await measure(openFile);
    const ofMemory = await measure(copyToMemory(openFile()), "tenant-9");
    const ofPostgres = await measure(await fillPostgres(server.url()));
    printHead("With 100,000 ended and 20,000 paused runs", "Memory", "SQLite", "PostgreSQL");
    const names = ["The upgrade from 0.1.0", ...Object.keys(QUESTIONS), "Erasing a namespace of 120 runs"];
    for (const [row, name] of names.entries())
      printRow(
        name,
        row === 0 ? "" : duration(ofMemory[row]),
        duration(ofSqlite[row]),
        duration(ofPostgres[row]),
      );
  } finally {
    await server.remove();
    rmSync(folder, { recursive: true });
  }
}
