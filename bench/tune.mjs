// Tunes a classifier on one CSV file with `graph tune`, and scores the result on another.
// Both files have the columns `text` and `category`.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import Papa from "papaparse";
import { root } from "../scripts/lib/workspaces.js";

const USAGE = `node bench/tune.mjs TRAIN.csv [TEST.csv] --base-url URL --system TEXT
  --base-url URL   an OpenAI-compatible server, such as http://127.0.0.1:8080/v1
  --system TEXT    the classifier's system prompt
  --model NAME     the server's name for its model
  --calls N        the most model calls of the search (default 600)
  --folder PATH    where the files and cached replies go, so that a run can go on (default: a new one)
  --plain          also score the graph before tuning on TEST.csv`;

const text = { type: "string" };
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    "base-url": text,
    system: text,
    model: text,
    calls: text,
    folder: text,
    plain: { type: "boolean" },
  },
});
const [train, test] = positionals.map((path) => resolve(path));
if (!train || !flags["base-url"] || !flags.system) {
  console.error(USAGE);
  process.exit(2);
}

const folder = resolve(flags.folder ?? mkdtempSync(join(tmpdir(), "graph-tune-")));
mkdirSync(folder, { recursive: true });
const rows = Papa.parse(readFileSync(train, "utf8"), { header: true, skipEmptyLines: true }).data;
const categories = [...new Set(rows.map(({ category }) => category))].sort();
const quoted = JSON.stringify;

writeFileSync(
  join(folder, "plain.graph.yaml"),
  `graph: 1
name: classify
input: { text: string }
models:
  local: { provider: openai-compatible, model: ${quoted(flags.model ?? "local")}, base_url: ${quoted(flags["base-url"])} }
nodes:
  classify:
    type: agent
    model: local
    system: ${quoted(flags.system)}
    prompt: "{{ input.text }}"
    temperature: 0
    max_tokens: 40
    output: { category: ${quoted(categories.join("|"))} }
`,
);
copyFileSync(join(folder, "plain.graph.yaml"), join(folder, "tuned.graph.yaml"));

/** Runs a command on an evaluation of one of the two graphs, and gives its JSON. */
function graph(command, name, data, { flags: more = [], limits } = {}) {
  const file = `${command}-${name}.eval.yaml`;
  const scores = { right: { if: "output.category == row.category" } };
  // One row at a time, since a server with one slot would keep the others waiting.
  writeFileSync(
    join(folder, file),
    quoted({ eval: 1, graph: `${name}.graph.yaml`, data, scores, limits, concurrency: 1 }),
  );
  const cli = join(root, "packages/cli/bin/graph.js");
  const { stdout, status } = spawnSync(process.execPath, [cli, command, file, "--json", ...more], {
    cwd: folder,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  if (status !== 0) throw new Error(`graph ${command} failed: ${stdout}`);
  return JSON.parse(stdout);
}

function score(name) {
  const [{ rows: count, failed, scores }] = graph("eval", name, test).variants;
  const { mean, low, high } = scores.right;
  const interval = `${low.toFixed(2)} to ${high.toFixed(2)}`;
  console.log(
    `The ${name} graph: ${Math.round(mean * count)} of ${count} test rows (${interval}), ${failed} failed.`,
  );
}

const limits = { max_model_calls: Number(flags.calls ?? 600) };
const { reason, measured, changes, modelCalls, cachedCalls } = graph("tune", "tuned", train, {
  flags: ["--write"],
  limits,
});
console.log(`${reason} It took ${modelCalls} model calls, and ${cachedCalls} from the cache.`);
if (measured) {
  const [before, after] = [measured.before, measured.after].map(({ mean }) =>
    Math.round(mean * measured.rows),
  );
  console.log(`Of ${measured.rows} training rows kept aside: ${before} right before, and ${after} after.`);
}
for (const { key, value, maxExamples } of changes)
  console.log(
    key === "examples"
      ? `Added ${value.length} examples, and sends ${maxExamples ?? "all"}.`
      : `New ${key}: ${quoted(value)}`,
  );
if (test) score("tuned");
if (test && flags.plain) score("plain");
console.log(`The graphs are in ${folder}.`);
