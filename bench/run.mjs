// Measures Graph beside its peers, and prints the tables of docs/reference/performance.md.
import { execFileSync } from "node:child_process";
import { cpus, type } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { measureAgents } from "./agents.mjs";
import { measurePostgres, measureWorkers } from "./cluster.mjs";
import { measureDesigner } from "./designer.mjs";
import { bundleSize, installedSize, projectWith, starts } from "./footprint.mjs";
import { growth } from "./growth.mjs";
import { sampleEach } from "./lib/sampling.mjs";
import { findNode, folder, installPeers, pinned } from "./lib/setup.mjs";
import { cell, duration, figure, printHead, printRow, size, summarize } from "./lib/tables.mjs";
import { measureServedRuns, measureStreams } from "./server.mjs";
import { measureSpeech } from "./speech.mjs";
import { measureStores } from "./stores.mjs";
import { measureTurns } from "./turns.mjs";
import { workloads } from "./workloads.mjs";

const PEERS = ["langgraph", "mastra"];
const ENGINES = ["graph", ...PEERS, "floor"];
const FOOTPRINTS = ["start", "installed", "bundle"];
const NAMES = [
  ...Object.keys(workloads),
  ...FOOTPRINTS,
  ...Object.keys(growth),
  "many-runs",
  "server-streams",
  "server-memory",
  "designer",
  "agents",
  "speech",
  "workers",
  "postgres",
  "stores",
  "turns",
];

function readArguments() {
  const options = { "no-peers": { type: "boolean" }, cpu: { type: "boolean" } };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const stray = positionals.find((prefix) => !NAMES.some((name) => name.startsWith(prefix)));
    if (stray !== undefined) throw new Error(`No measurement's name starts with "${stray}".`);
    return { withPeers: !values["no-peers"], clock: values.cpu ? "cpu" : "wall", prefixes: positionals };
  } catch (error) {
    console.error(`${error.message}\nUsage: npm run bench -- [--no-peers] [--cpu] [NAME…]`);
    console.error(`Names: ${NAMES.join(", ")}`);
    process.exit(2);
  }
}

const { withPeers, clock, prefixes } = readArguments();
const isWanted = (name) => prefixes.length === 0 || prefixes.some((prefix) => name.startsWith(prefix));
const wanted = (table) => Object.entries(table).filter(([name]) => isWanted(name));
const enginesIf = (peers) => ENGINES.filter((engine) => peers || !PEERS.includes(engine));
if (withPeers) installPeers();
const node = findNode();

/** `values` has a list for each of `engines`. */
function compare(title, engines, values, format, { against, target }) {
  const of = Object.fromEntries(engines.map((engine, index) => [engine, summarize(values[index])]));
  const best = Math.min(...PEERS.map((peer) => of[peer]?.median ?? Infinity));
  const cells = ENGINES.map((engine) => cell(of[engine], format));
  if (against === "floor") {
    const ratio = of.graph.median / of.floor.median;
    printRow(title, ...cells, `${ratio.toFixed(2)} times the floor`, verdict(target, ratio <= target));
  } else if (withPeers) {
    const ratio = best / of.graph.median;
    printRow(title, ...cells, `**${figure(ratio)} times less**`, verdict(target, ratio >= target));
  } else printRow(title, ...cells, "", "");
}

const verdict = (target, isMet) => `${target}, ${isMet ? "met" : "**missed**"}`;

async function compareTimes() {
  for (const [name, { title, per = 1, against, target, stored, withoutPeers }] of wanted(workloads)) {
    const engines = enginesIf(withPeers && !withoutPeers);
    const subjects = engines.map((engine) => [engine, name]);
    const samples = await sampleEach(node, subjects, clock);
    const times = samples.map((taken) => taken.map((sample) => sample.ms / per));
    compare(title, engines, times, duration, { against, target });
    const bytes = samples.map(([first]) => [first.bytes]);
    if (stored && !withoutPeers)
      compare("The files that they leave", engines, bytes, size, { against, target: 1.5 });
  }
}

async function compareFootprints() {
  if (!FOOTPRINTS.some(isWanted)) return;
  const engines = enginesIf(withPeers);
  const projects = engines.map(projectWith);
  if (isWanted("start")) {
    const results = starts(node, projects);
    const each = (key) => results.map((result) => result[key]);
    compare("Process start, import and first run", engines, each("times"), duration, { target: 4 });
    compare("Memory added by that import and run", engines, each("bytes"), size, { target: 4 });
  }
  const packaged = engines.filter((engine) => engine !== "floor");
  for (const [name, title, measure, target] of [
    ["installed", "Installed size, with dependencies", installedSize, 10],
    ["bundle", "Browser bundle, gzipped", bundleSize, 3],
  ]) {
    if (!isWanted(name)) continue;
    const sizes = await Promise.all(
      packaged.map(async (engine, at) => [await measure(projects[at], engine)]),
    );
    compare(title, packaged, sizes, size, { target });
  }
}

async function measureGrowth() {
  if (wanted(growth).length > 0) printHead("What grows", "From, to", "Time", "Times", "Peak memory", "Times");
  for (const [name, { title, size: smaller }] of wanted(growth)) {
    const sizes = [smaller, smaller * 10];
    const subjects = sizes.map((count) => ["graph", name, String(count)]);
    const samples = await sampleEach(node, subjects, clock);
    const times = samples.map((taken) => summarize(taken.map((sample) => sample.ms)).median);
    const peaks = samples.map(([first]) => first.peakBytes);
    const change = ([from, to], format) => [`${format(from)}, ${format(to)}`, (to / from).toFixed(1)];
    printRow(title, change(sizes, figure)[0], ...change(times, duration), ...change(peaks, size));
  }
}

function measureManyRuns() {
  const counts = [10_000, 50_000, 100_000];
  const args = ["--expose-gc", join(folder, "lib", "many-runs.mjs"), ...counts];
  const used = execFileSync(node, args, { encoding: "utf8" }).trim().split("\n").map(Number);
  printHead("Runs of 5 nodes on one runtime", ...counts.map((count) => figure(count)));
  printRow("Heap in use after a collection", ...used.map(size));
}

const version = execFileSync(node, ["--print", "process.versions.node"], { encoding: "utf8" }).trim();
const peers = ` LangGraph.js ${pinned["@langchain/langgraph"]} and Mastra ${pinned["@mastra/core"]}.`;
console.log(
  `Node ${version} on ${type()}, with ${cpus().length} cores of ${cpus()[0].model}.${withPeers ? peers : ""}`,
);
if (clock === "cpu") console.log("Times, but for the process start, are CPU time on all threads.");
if ([...Object.keys(workloads), ...FOOTPRINTS].some(isWanted))
  printHead("Workload", "Graph", "LangGraph.js", "Mastra", "Floor", "Against the better peer", "Target");
await compareTimes();
await compareFootprints();
await measureGrowth();
if (isWanted("many-runs")) measureManyRuns();
if (isWanted("server-streams")) await measureStreams(node);
if (isWanted("server-memory")) await measureServedRuns(node);
if (isWanted("designer")) await measureDesigner();
if (isWanted("agents")) await measureAgents(node);
if (isWanted("speech")) await measureSpeech(node);
if (isWanted("workers")) await measureWorkers();
if (isWanted("postgres")) await measurePostgres();
if (isWanted("stores")) await measureStores();
if (isWanted("turns")) await measureTurns();
