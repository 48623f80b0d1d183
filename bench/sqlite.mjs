// Time per step of the SQLite store beside a plain loop of inserts. After a build: node bench/sqlite.mjs
import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { sqlite } from "@graph/plugin-sqlite";
import { createRuntime, load } from "@graph/runtime";
import { DatabaseSync } from "@photostructure/sqlite";

const STEPS = 2000;
const ROUNDS = 9;
const WARM_UP_ROUNDS = 2;
// Random, because the store compresses what repeats.
const texts = Array.from({ length: STEPS }, () => randomBytes(768).toString("base64"));
let written = 0;
const write = async () => ({ choice: "more", text: texts[written++ % STEPS] });

const graph = await load(`
graph: 1
state: { log: { type: [string], reduce: append } }
nodes:
  write:
    type: code
    set: { log: "{{ result.text }}" }
    max_visits: ${STEPS}
    on_exhausted: stop
    next: { more: write, stop: [] }`);

function plainLoop(path, durability) {
  const connection = new DatabaseSync(path);
  connection.exec(`
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = ${durability === "power" ? "FULL" : "NORMAL"};
    PRAGMA fullfsync = ${durability === "power"};
    CREATE TABLE log (id INTEGER PRIMARY KEY, text TEXT)`);
  const insert = connection.prepare("INSERT INTO log (text) VALUES (?)");
  return {
    async run() {
      let rows = 0;
      for (let step = 0; step < STEPS; step++) rows += insert.run((await write()).text).changes;
      return rows;
    },
    close() {
      connection.exec("PRAGMA wal_checkpoint(TRUNCATE)");
      connection.close();
    },
  };
}

function graphRun(path, durability) {
  const runtime = createRuntime({ store: sqlite(path, { durability }), handlers: { write } });
  return { run: async () => (await runtime.run(graph, "go")).state.log.length, close: runtime.close };
}

async function measure(open, durability) {
  const folder = mkdtempSync(join(tmpdir(), "graph-bench-"));
  const path = join(folder, "bench.db");
  try {
    const subject = open(path, durability);
    const start = performance.now();
    const stored = await subject.run();
    // Closing empties the log, which is work that the steps put off.
    await subject.close();
    const micros = ((performance.now() - start) * 1000) / STEPS;
    if (stored !== STEPS) throw new Error(`${open.name} stored ${stored} of ${STEPS} messages.`);
    return { micros, bytes: statSync(path).size };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function summarize(samples) {
  const kept = samples.slice(WARM_UP_ROUNDS).sort((a, b) => a.micros - b.micros);
  const { micros, bytes } = kept[Math.floor(ROUNDS / 2)];
  const spread = `${kept[0].micros.toFixed(0)}-${kept.at(-1).micros.toFixed(0)}`;
  return { micros, line: `${micros.toFixed(0)} µs a step (${spread}), ${bytes} bytes` };
}

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0].model}, median of ${ROUNDS}`);
for (const durability of ["process", "power"]) {
  const samples = [[], []];
  // They take turns, so that a busy spell slows both.
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    for (const [index, open] of [plainLoop, graphRun].entries())
      samples[index].push(await measure(open, durability));
  }
  const [plain, ours] = samples.map(summarize);
  const ratio = (ours.micros / plain.micros).toFixed(2);
  console.log(`${durability}: Graph ${ours.line}; plain loop ${plain.line}; ${ratio} times`);
}
