// Runs on PostgreSQL and on Temporal's workers. The servers are those of the service tests, on this same machine.
import { equal } from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { postgres } from "@graph/plugin-postgres";
import { temporal } from "@graph/plugin-temporal";
import { createRuntime, load } from "@graph/runtime";
import pg from "pg";
import { startPostgres, startTemporal } from "../scripts/lib/servers.js";
import { duration, figure, printHead, printRow, size } from "./lib/tables.mjs";

const BIN = fileURLToPath(new URL("../packages/cli/bin/graph.js", import.meta.url));
const MODEL = `import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
export default ({ ms }) => ({
  apiVersion: 1,
  name: "bench",
  async *stream() {
    await sleep(ms);
    yield { type: "text", text: randomBytes(750).toString("base64") };
    yield { type: "finish", reason: "stop", usage: { inputTokens: 250, outputTokens: 250 } };
  },
});`;

/** Three model calls in a row, each of which takes `ms` and replies with 1 KB. */
function graphIn(dir, ms) {
  const call = (next) => ({ type: "agent", model: "m", prompt: "{{ previous }}", next });
  const models = { m: { plugin: "./model.mjs", model: "any", config: { ms } } };
  const nodes = { a: call("b"), b: call("c"), c: call([]) };
  writeFileSync(join(dir, "g.graph.json"), JSON.stringify({ graph: 1, models, nodes }));
  return load(join(dir, "g.graph.json"));
}

async function withServers(starts, measure) {
  const dir = mkdtempSync(join(tmpdir(), "graph-bench-"));
  writeFileSync(join(dir, "model.mjs"), MODEL);
  const servers = [];
  try {
    for (const start of starts) servers.push(await start());
    await measure(dir, ...servers);
  } finally {
    for (const server of servers) await server.remove();
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Gives the runs a second, from the first start to the last end. */
async function rateOf(runtime, graph, count, atOnce) {
  let left = count;
  const began = performance.now();
  const lane = async () => {
    while (left-- > 0) equal((await runtime.run(graph, "go")).usage.modelCalls, 3);
  };
  await Promise.all(Array.from({ length: atOnce }, lane));
  return (count * 1000) / (performance.now() - began);
}

export function measureWorkers() {
  return withServers([startPostgres, startTemporal], async (dir, database, { address }) => {
    async function withWorkers(count, slots, measure) {
      const [url, taskQueue] = [database.url(), randomUUID()];
      const flags = ["--temporal", address, "--task-queue", taskQueue, "--slots", String(slots)];
      const options = { cwd: dir, env: { GRAPH_STORE: url }, stdio: ["ignore", "ignore", "pipe"] };
      const workers = Array.from({ length: count }, () =>
        spawn(process.execPath, [BIN, "worker", ...flags], options),
      );
      const exits = workers.map((worker) => once(worker, "exit"));
      const runtime = createRuntime({ store: postgres(url), executor: temporal({ address, taskQueue }) });
      try {
        await Promise.all(workers.map(({ stderr }) => once(stderr, "data")));
        await rateOf(runtime, await graphIn(dir, 0), 4 * count, 4 * count);
        return await measure(runtime);
      } finally {
        await runtime.close();
        for (const worker of workers) worker.kill();
        await Promise.all(exits);
      }
    }

    printHead(
      "Workers with 4 slots each, on calls of 1 s",
      "Runs a second",
      "Of what the slots allow",
      "Against one",
    );
    let single;
    for (const count of [1, 2, 4]) {
      const rate = await withWorkers(count, 4, async (runtime) =>
        rateOf(runtime, await graphIn(dir, 1000), 40 * count, 40 * count),
      );
      single ??= rate;
      printRow(
        count,
        figure(rate),
        `${Math.round((100 * rate) / ((4 * count) / 3))}%`,
        `${figure(rate / single)} times`,
      );
    }
    printHead(...FLAT_OUT);
    await withWorkers(1, 100, (runtime) => flatOut("Temporal, with one worker", runtime, dir, 300));
  });
}

const FLAT_OUT = ["On calls that take no time", "One run alone", "Runs a second, 50 at a time"];

async function flatOut(title, runtime, dir, count) {
  const graph = await graphIn(dir, 0);
  const alone = 1000 / (await rateOf(runtime, graph, 30, 1));
  printRow(title, duration(alone), figure(await rateOf(runtime, graph, count, 50)));
}

export function measurePostgres() {
  return withServers([startPostgres], async (dir, { database }) => {
    const runtime = createRuntime({ store: postgres(database) });
    printHead(...FLAT_OUT);
    await flatOut("PostgreSQL, with one process", runtime, dir, 3000).finally(() => runtime.close());
    const client = new pg.Client(database);
    await client.connect();
    const { rows } = await client.query(`
      SELECT sum(pg_total_relation_size(relid)) / (SELECT count(*) FROM graph.runs) AS bytes
      FROM pg_stat_user_tables WHERE schemaname = 'graph'`);
    await client.end();
    console.log(`\nA run takes ${size(Number(rows[0].bytes))} of the database, with its indexes.`);
  });
}
