// The CPU time that tsc takes over a graph in TypeScript. After a build: node bench/types.mjs [another release's bin/tsc]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const modules = fileURLToPath(new URL("../node_modules", import.meta.url));
const [tsc = join(modules, "typescript/bin/tsc")] = process.argv.slice(2);
const ROUNDS = 3;

const NODES = [
  (at) => `type: "agent", prompt: "Go on", output: z.object({ f${at}: z.string() }), next: "n${at + 1}"`,
  (at) => `type: "code", output: z.object({ f${at}: z.number() }), next: ["n${at + 1}"],
    run: (_, { input, state }) => ({ f${at}: input.city.length + state.notes.length })`,
  (at) => `type: "gate", prompt: "Good?", next: { yes: "n${at + 1}", no: { to: "n0" } }`,
  (at) => `type: "human", form: { f${at}: "a|b" }, next: "n${at + 1}", on_failure: { next: "n0" }`,
];

const sourceOf = (count) => `import { defineGraph } from "@graph/runtime";
import { z } from "zod";
export default defineGraph({
  input: z.object({ city: z.string() }),
  state: { notes: { type: z.array(z.string()), reduce: "append" } },
  nodes: {
    ${Array.from({ length: count - 1 }, (_, at) => `n${at}: { ${NODES[at % NODES.length](at)} },`).join("\n")}
    n${count - 1}: { type: "output" },
  },
});`;

// Inside the checkout, where its imports are found.
const folder = mkdtempSync(fileURLToPath(new URL("types-", import.meta.url)));
try {
  const compilerOptions = { module: "nodenext", strict: true, noEmit: true, skipLibCheck: true, types: [] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  let ofOneNode;
  for (const count of [1, 100, 1000]) {
    writeFileSync(join(folder, "graph.mts"), sourceOf(count));
    const times = Array.from({ length: ROUNDS }, () => {
      // The shell's `times` prints its own user and system time, and then those of its children.
      const args = ["-c", '"$@" >&2 && times', "sh", process.execPath, tsc, "-p", folder];
      const [, , ...spent] = execFileSync("sh", args, { encoding: "utf8" }).matchAll(/(\d+)m([\d.]+)s/g);
      return Math.round(
        spent.reduce((sum, [, minutes, seconds]) => sum + minutes * 60_000 + seconds * 1000, 0),
      );
    });
    const median = times.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)];
    ofOneNode ??= median;
    console.log(`${count} nodes: ${median} ms, which is ${median - ofOneNode} ms more than one node`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
