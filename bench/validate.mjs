// CPU time to validate and bound graphs of 1,000 and 10,000 nodes. After a build: node bench/validate.mjs
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { bounds, check } from "@graph/spec";

const CLI = fileURLToPath(new URL("../packages/cli/bin/graph.js", import.meta.url));
// On Linux, the time of the main thread: what a user waits for when V8's helper threads have another core.
const REPORT = `import { existsSync, readFileSync, writeSync } from "node:fs";
process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  const main = existsSync("/proc/self/schedstat") && parseInt(readFileSync("/proc/self/schedstat", "utf8"));
  writeSync(3, String(main ? main / 1e6 : (user + system) / 1000));
});`;
const ROUNDS = 3;
const agent = (id, reads, next, rest = "") =>
  `${id}: { type: agent, prompt: "Improve {{ ${reads} }}", next: ${next}${rest} }`;
const WRITES = ', set: { last: "{{ result }}" }';
const blocks = (nodes, size, block) => [
  ...Array.from({ length: nodes / size }, (_, at) => block(at, `n${at + 1}`)).flat(),
  `n${nodes / size}: { type: output }`,
];

const SHAPES = {
  chain: (nodes) => blocks(nodes, 1, (at, next) => agent(`n${at}`, "state.last", next, WRITES)),
  "forks and joins": (nodes) =>
    blocks(nodes, 4, (at, next) => [
      agent(`n${at}`, "previous", `[a${at}, b${at}]`),
      agent(`a${at}`, `results.n${at}`, `j${at}`, WRITES),
      agent(`b${at}`, `results.n${at}`, `j${at}`),
      agent(`j${at}`, `results.b${at} + state.last`, next, ", join: all"),
    ]),
  "loops with choices": (nodes) =>
    blocks(nodes, 4, (at, next) => [
      `n${at}: { type: gate, prompt: "Which? {{ previous }}", next: { short: a${at}, long: b${at} } }`,
      agent(`a${at}`, "state.last", `g${at}`, WRITES),
      agent(`b${at}`, "state.last", `g${at}`, WRITES),
      `g${at}: { type: gate, prompt: "Good? {{ previous }}", on_exhausted: ok, next: { again: n${at}, ok: ${next} } }`,
    ]),
  "one wide fork": (nodes) => [
    agent("n0", "previous", `[${Array.from({ length: nodes }, (_, at) => `a${at}`).join(", ")}]`, WRITES),
    ...Array.from({ length: nodes }, (_, at) => agent(`a${at}`, "state.last + results.n0", "end")),
    "end: { type: output, join: all }",
  ],
  "one wide choice": (nodes) => [
    agent("n0", "previous", "[pick, other]"),
    agent("other", "previous", "end"),
    `pick: { type: gate, prompt: "{{ previous }}", next: { ${Array.from({ length: nodes }, (_, at) => `c${at}: a${at}`).join(", ")} } }`,
    ...Array.from({ length: nodes }, (_, at) => agent(`a${at}`, "state.last", "end", WRITES)),
    "end: { type: output }",
  ],
};

const TOP =
  "graph: 1\nstate: { last: string }\ndefaults: { model: openai/gpt-4o-mini, max_input_chars: 900 }";
const textOf = (lines) => `${TOP}\nnodes:\n  ${lines.join("\n  ")}\n`;

async function median(measure) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) times.push(await measure());
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

/** In this process, all threads. */
const library = (text) =>
  median(async () => {
    const before = process.cpuUsage();
    const { plan, diagnostics } = await check(text);
    if (diagnostics.length > 0 || bounds(plan).cost === null) throw new Error(JSON.stringify(diagnostics[0]));
    const { user, system } = process.cpuUsage(before);
    return (user + system) / 1000;
  });

const folder = mkdtempSync(join(tmpdir(), "graph-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** A new process each time, with the start of Node. */
function command(text) {
  const file = join(folder, "bench.graph.yaml");
  writeFileSync(file, text);
  const args = ["--import", `data:text/javascript,${encodeURIComponent(REPORT)}`, CLI, "validate", file];
  return median(() => {
    const { status, output } = spawnSync(process.execPath, args, {
      stdio: ["ignore", "ignore", "inherit", "pipe"],
    });
    if (status !== 0) throw new Error(`graph validate exited with ${status}.`);
    return Number(output[3]);
  });
}

const ms = (time) => `${time.toFixed(0)} ms`;
console.log(`graph validate, one node: ${ms(await command(textOf(["only: { type: output }"])))}\n`);
console.log(
  "| Graph | `graph validate`, 1,000 | Library, 1,000 | Library, 10,000 | Growth |\n|---|---|---|---|---|",
);
for (const [name, shape] of Object.entries(SHAPES)) {
  // The large one comes first, so that both are measured warm.
  const large = await library(textOf(shape(10_000)));
  const text = textOf(shape(1000));
  const small = await library(text);
  const cells = [name, ms(await command(text)), ms(small), ms(large), `${(large / small).toFixed(1)}×`];
  console.log(`| ${cells.join(" | ")} |`);
}
