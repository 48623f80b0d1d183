// One engine with one workload, in a process of its own: node sampler.mjs ENGINE WORKLOAD [SIZE]
// It takes a sample for each message from its parent. With no parent it prints 25, which suits --cpu-prof.
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { workloads } from "../workloads.mjs";

/** A sample is the mean of the runs in this time, so that it has its share of garbage collection. */
const SAMPLE_MS = 200;

const [engineName, name, size] = process.argv.slice(2);
const engine = await import(`../engines/${engineName}.mjs`);
const workload = workloads[name] ?? (await import("../growth.mjs")).growth[name];
const prepare = workload.prepare ?? workload.sized(Number(size ?? workload.size));

const scratch = mkdtempSync(join(tmpdir(), "graph-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
const memoryAtStart = process.memoryUsage.rss();
const shared = workload.stored ? undefined : await prepare(engine, scratch);
let peakBytes;
let bytes;

/** In milliseconds. */
const clocks = {
  wall: () => performance.now(),
  cpu() {
    const { user, system } = process.cpuUsage();
    return (user + system) / 1000;
  },
};

async function runOnce(now) {
  const folder = workload.stored && mkdtempSync(join(scratch, "run-"));
  const { run, check } = shared ?? (await prepare(engine, folder));
  const before = now();
  const result = await run();
  const ms = now() - before;
  peakBytes ??= process.resourceUsage().maxRSS * 1024 - memoryAtStart;
  check(result);
  if (folder) {
    bytes = readdirSync(folder).reduce((total, file) => total + statSync(join(folder, file)).size, 0);
    rmSync(folder, { recursive: true });
  }
  return ms;
}

async function sample(clock) {
  let [runs, ms] = [0, 0];
  for (const until = performance.now() + SAMPLE_MS; performance.now() < until; runs++)
    ms += await runOnce(clocks[clock]);
  return { ms: ms / runs, bytes, peakBytes };
}

if (process.send) {
  process.on("message", async (clock) => process.send(await sample(clock)));
  process.on("disconnect", () => process.exit());
  process.send("ready");
} else {
  for (let count = 0; count < 25; count++) console.log(await sample("wall"));
}
