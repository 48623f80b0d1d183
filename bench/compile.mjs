// Time to compile graphs of 1,000 nodes. After a build: node bench/compile.mjs
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { compile } from "@graph/codegen";

const CLI = fileURLToPath(new URL("../packages/cli/bin/graph.js", import.meta.url));
const NODES = 1000;
const ROUNDS = 5;
const TARGET_MS = 1000;

const chain = (node) => {
  const lines = Array.from({ length: NODES - 1 }, (_, at) => {
    return `n${at}: { ${node(at === 0 ? "input.task" : `results.n${at - 1}.text`)}, output: { text: string }, next: n${at + 1} }`;
  });
  return `graph: 1\nnodes:\n  ${lines.join("\n  ")}\n  n${NODES - 1}: { type: output }\n`;
};
const forged = () => {
  const names = Array.from({ length: NODES }, (_, at) => `n${at}`);
  const nodes = names.map((name) => `  ${name}: {}\n`);
  const edges = names.map(
    (name, at) => `  - { type: standard, start: ${names[at - 1] ?? "START"}, end: ${name} }\n`,
  );
  return `graph: { source_dir: app, state_fields: { text: str } }\nnodes:\n${nodes.join("")}edges:\n${edges.join("")}`;
};
const SHAPES = {
  agents: [chain((reads) => `type: agent, prompt: "Improve {{ ${reads} }}"`)],
  "code nodes, a stub each": [chain((reads) => `type: code, with: { text: "{{ ${reads} }}" }`)],
  "GraphForge, a stub each": [forged()],
  "GraphForge to LangGraph": [forged(), "langgraph"],
};

async function median(work) {
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    await work(round);
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[ROUNDS >> 1];
}

const folder = mkdtempSync(join(tmpdir(), "graph-bench-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

function command(...args) {
  const { status } = spawnSync(process.execPath, [CLI, "compile", ...args], { cwd: folder, stdio: "ignore" });
  if (status !== 0) throw new Error(`graph compile exited with ${status}.`);
}

console.log(
  `| 1,000 nodes | \`compile()\` | \`graph compile\`, empty folder | \`--check\` | Under ${TARGET_MS} ms |`,
);
console.log("|---|---|---|---|---|");
for (const [index, [name, [text, target = "ts"]]] of Object.entries(SHAPES).entries()) {
  const file = "bench.graph.yaml";
  writeFileSync(join(folder, file), text);
  const times = [
    await median(() => compile(text, { file, target })),
    await median((round) => command(file, "--target", target, "--out", `out-${index}-${round}`)),
    await median((round) => command(file, "--target", target, "--out", `out-${index}-${round}`, "--check")),
  ];
  const verdict = Math.max(...times) < TARGET_MS ? "yes" : "no";
  console.log(`| ${[name, ...times.map((time) => `${time.toFixed(0)} ms`), verdict].join(" | ")} |`);
}
