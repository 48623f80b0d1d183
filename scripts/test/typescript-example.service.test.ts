import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { pack, tarballOf } from "../lib/pack.js";
import { readJson, root, workspaces } from "../lib/workspaces.js";
import { blocksOf } from "./pages.ts";
import { run, writeFiles } from "./processes.ts";

const example = join(root, "examples", "warranty-claim");

const IN_MEMORY = `import { createRuntime } from "@graph/runtime";
import claim from "./warranty-claim.graph.js";
import mock from "./warranty-claim.mock.json" with { type: "json" };

const runtime = createRuntime({ mock });
const paused = await runtime.run(claim, { order: "A-1042", complaint: "It leaks along the seam." });
const result = await runtime.resume(paused.id, { graph: claim, answer: "pay" });
if (result.ok) console.log(paused.status, result.output.paidCents);
// @ts-expect-error: this would pass if the output had no type
if (result.ok) result.output.missing;
`;

test("the library guide shows the example as it is", () => {
  const [first] = blocksOf(join(root, "docs/guides/library.md"));
  expect(first?.text).toBe(readFileSync(join(example, "warranty-claim.graph.ts"), "utf8"));
});

test("the example runs from the tarballs under strict tsc, and a second process resumes it", async () => {
  const cwd = mkdtempSync(join(tmpdir(), "graph example "));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  cpSync(example, cwd, { recursive: true, filter: (path) => !/(node_modules|dist|main\.ts)$/.test(path) });
  const manifest = readJson("examples/warranty-claim/package.json");
  const node = async (...args: string[]): Promise<string> =>
    (await run([process.execPath, ...args], { cwd })).stdout;

  /** With an override for each, npm never asks a registry for one of ours. */
  async function installAndCompile(...names: string[]): Promise<void> {
    const added = workspaces().filter((each) => names.includes(each.manifest.name));
    pack(added, cwd);
    for (const { manifest: own } of added) {
      manifest.dependencies[own.name] = `file:${tarballOf(own, cwd)}`;
      manifest.overrides = { ...manifest.overrides, [own.name]: manifest.dependencies[own.name] };
    }
    writeFiles(cwd, { "package.json": JSON.stringify(manifest) });
    await run(["npm", "install", "--no-audit", "--prefer-offline", "--ignore-scripts"], { cwd });
    await run([join(cwd, "node_modules", ".bin", "tsc")], { cwd });
  }

  writeFiles(cwd, { "in-memory.ts": IN_MEMORY });
  await installAndCompile("@graph/spec", "@graph/runtime");
  expect(readdirSync(join(cwd, "node_modules", "@graph"))).toEqual(["runtime", "spec"]);
  expect(await node("dist/in-memory.js")).toBe("paused 7654\n");

  // Those two keep runs only in memory, so a second process needs a store.
  cpSync(join(example, "main.ts"), join(cwd, "main.ts"));
  await installAndCompile("@graph/plugin-sqlite");
  const [, id = ""] = /npm start (\S+) pay/.exec(await node("dist/main.js")) ?? [];
  expect(await node("dist/main.js", id, "pay")).toMatch(/^Paid 7654 cents\. The seam was our fault/);

  // The command of this checkout has another copy of the runtime than the graph imports.
  const graph = join(root, "packages", "cli", "bin", "graph.js");
  expect(await node(graph, "test")).toContain("4 passed");
}, 180_000);
