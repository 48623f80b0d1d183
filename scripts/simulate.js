import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { register } from "tsx/esm/api";
import { root } from "./lib/workspaces.js";

const USAGE = "Usage: npm run simulate -- SEED | FIRST..END [--trace] [--checkout FOLDER]";
/** For each invariant, so that a common fault does not bury a rare one. */
const MOST_SHOWN = 3;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { trace: { type: "boolean" }, checkout: { type: "string" } },
});
const [, from, to] = /^(\d+)(?:\.\.(\d+))?$/.exec(positionals.join(" ")) ?? [];
const [first, end] = [Number(from), Number(to ?? Number(from) + 1)];
if (!(first < end)) {
  console.error(USAGE);
  process.exit(2);
}

const library = await import(
  pathToFileURL(resolve(values.checkout ?? root, "packages/runtime/dist/node.js"))
);
const unregister = register();
const { describeFailure, simulate } = await import("../packages/runtime/test/simulation/simulate.ts");
await unregister();

// Most errors here are made on purpose, and their stacks are slow to collect.
if (!values.trace) Error.stackTraceLimit = 0;

let strays = [];
process.on("unhandledRejection", (error) => strays.push({ invariant: "progress", detail: error?.stack }));

const began = performance.now();
const counts = new Map();
let failed = 0;
for await (const outcome of simulate(library, first, end, values.trace)) {
  if (outcome.trace) console.log(outcome.trace.join("\n"));
  outcome.violations.push(...strays);
  strays = [];
  const broken = [...new Set(outcome.violations.map(({ invariant }) => invariant))];
  for (const invariant of broken) counts.set(invariant, (counts.get(invariant) ?? 0) + 1);
  if (broken.length > 0) failed++;
  if (broken.some((invariant) => counts.get(invariant) <= MOST_SHOWN))
    console.log(describeFailure(outcome, values.checkout ? ` --checkout ${values.checkout}` : ""));
}

console.log(
  `${failed} of ${end - first} seeds failed, in ${((performance.now() - began) / 1000).toFixed(1)} s.`,
);
for (const [invariant, count] of counts) console.log(`  ${invariant}: ${count}`);
process.exitCode = failed > 0 ? 1 : 0;
