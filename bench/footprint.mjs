import { execFileSync } from "node:child_process";
import { cpSync, lstatSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { load } from "@graph/runtime";
import { build } from "esbuild";
import { packBundled } from "../scripts/lib/bundle.js";
import { npm } from "../scripts/lib/commands.js";
import { workspaces } from "../scripts/lib/workspaces.js";
import { environment, folder, pinned } from "./lib/setup.mjs";

const STARTS = 9;
const PEER_PACKAGES = {
  langgraph: ["@langchain/langgraph", "@langchain/core", "zod"],
  mastra: ["@mastra/core", "zod"],
  floor: [],
};

function manifestOf(engine, project) {
  if (engine !== "graph")
    return { dependencies: Object.fromEntries(PEER_PACKAGES[engine].map((name) => [name, pinned[name]])) };
  const files = Object.fromEntries(
    workspaces()
      .filter(({ id }) => id === "spec" || id === "runtime")
      .map((workspace) => [workspace.manifest.name, `file:${packBundled(workspace, project)}`]),
  );
  // The overrides keep npm from asking the registry for these names.
  return { dependencies: files, overrides: files };
}

/** A new project with the engine installed as a user would have it. It lasts until this process ends. */
export function projectWith(engine) {
  const project = realpathSync(mkdtempSync(join(tmpdir(), "graph-bench-")));
  process.on("exit", () => rmSync(project, { recursive: true, force: true }));
  writeFileSync(join(project, "package.json"), JSON.stringify(manifestOf(engine, project)));
  const flags = ["--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
  npm(["install", "--prefix", project, ...flags], { quiet: true });
  cpSync(join(folder, "first-run", `${engine}.mjs`), join(project, "engine.mjs"));
  cpSync(join(folder, "first-run", "main.mjs"), join(project, "main.mjs"));
  return project;
}

/** For each project, the milliseconds of each whole process and the bytes that it added. */
export function starts(node, projects) {
  const results = projects.map(() => ({ times: [], bytes: [] }));
  // The first round only fills the system's file cache.
  for (let round = 0; round <= STARTS; round++) {
    for (const [index, cwd] of projects.entries()) {
      const before = performance.now();
      const added = execFileSync(node, ["main.mjs"], { cwd, env: environment });
      if (round === 0) continue;
      results[index].times.push(performance.now() - before);
      results[index].bytes.push(Number(added));
    }
  }
  return results;
}

export function installedSize(project) {
  const modules = join(project, "node_modules");
  return readdirSync(modules, { recursive: true })
    .map((path) => lstatSync(join(modules, path)))
    .reduce((total, entry) => total + (entry.isFile() ? entry.size : 0), 0);
}

async function entryOf(engine) {
  if (engine !== "graph") return 'export * from "./engine.mjs";';
  const { plan } = await load({ graph: 1, input: { n: "integer" }, nodes: { add: { type: "code" } } });
  return `
    import { run } from "@graph/runtime";
    const handlers = { add: async (_, { input }) => ({ n: input.n + 1 }) };
    export const firstRun = () => run({ plan: ${JSON.stringify(plan)} }, { n: 0 }, { handlers });`;
}

/** Minified and gzipped: the entry with what it imports at once, and not the chunks that load on demand. */
export async function bundleSize(project, engine) {
  const { outputFiles, metafile } = await build({
    stdin: { contents: await entryOf(engine), resolveDir: project },
    absWorkingDir: project,
    outdir: "bundle",
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    // Mastra imports Node's modules, which this leaves out of its count.
    platform: engine === "mastra" ? "node" : "browser",
    metafile: true,
    write: false,
  });
  const loaded = new Set(["bundle/stdin.js"]);
  for (const chunk of loaded) {
    for (const { path, kind, external } of metafile.outputs[chunk].imports)
      if (kind === "import-statement" && !external) loaded.add(path);
  }
  const contentsOf = (chunk) => outputFiles.find(({ path }) => path === join(project, chunk)).contents;
  return gzipSync(Buffer.concat([...loaded].map(contentsOf))).length;
}
