import { execFileSync } from "node:child_process";
import { lstatSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { load } from "@graph/runtime";
import { build } from "esbuild";
import { npm } from "../scripts/lib/commands.js";
import { environment, folder, pinned } from "./lib/setup.mjs";

const STARTS = 9;

/** For each engine, the milliseconds of each whole process and the bytes that it added. */
export function starts(node, engines) {
  const results = engines.map(() => ({ times: [], bytes: [] }));
  // The first round only fills the system's file cache.
  for (let round = 0; round <= STARTS; round++) {
    for (const [index, engine] of engines.entries()) {
      const before = performance.now();
      const added = execFileSync(node, [join(folder, "lib", "first-run.mjs"), engine], { env: environment });
      if (round === 0) continue;
      results[index].times.push(performance.now() - before);
      results[index].bytes.push(Number(added));
    }
  }
  return results;
}

const PEER_PACKAGES = {
  langgraph: ["@langchain/langgraph", "@langchain/core", "zod"],
  mastra: ["@mastra/core", "zod"],
};

function manifestOf(engine, project) {
  if (engine !== "graph")
    return { dependencies: Object.fromEntries(PEER_PACKAGES[engine].map((name) => [name, pinned[name]])) };
  const pack = (name) => npm(["pack", "--workspace", name, "--pack-destination", project], { quiet: true });
  const files = Object.fromEntries(
    ["@graph/spec", "@graph/runtime"].map((name) => [name, `file:${join(project, pack(name).trim())}`]),
  );
  // The overrides keep npm from asking the registry for these names.
  return { dependencies: files, overrides: files };
}

/** The bytes of all files that a real install puts in an empty project. */
export function installedSize(engine) {
  const project = mkdtempSync(join(tmpdir(), "graph-bench-"));
  try {
    writeFileSync(join(project, "package.json"), JSON.stringify(manifestOf(engine, project)));
    const flags = ["--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund"];
    npm(["install", "--prefix", project, ...flags], { quiet: true });
    const modules = join(project, "node_modules");
    return readdirSync(modules, { recursive: true })
      .map((path) => lstatSync(join(modules, path)))
      .reduce((total, entry) => total + (entry.isFile() ? entry.size : 0), 0);
  } finally {
    rmSync(project, { recursive: true, force: true });
  }
}

async function entryOf(engine) {
  if (engine !== "graph") return `export * from "./first-run/${engine}.mjs";`;
  const { plan } = await load({ graph: 1, input: { n: "integer" }, nodes: { add: { type: "code" } } });
  return `
    import { run } from "@graph/runtime";
    const handlers = { add: async (_, { input }) => ({ n: input.n + 1 }) };
    export const firstRun = () => run({ plan: ${JSON.stringify(plan)} }, { n: 0 }, { handlers });`;
}

/** Minified and gzipped: the entry with what it imports at once, and not the chunks that load on demand. */
export async function bundleSize(engine) {
  const { outputFiles, metafile } = await build({
    stdin: { contents: await entryOf(engine), resolveDir: folder },
    absWorkingDir: folder,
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
  const contentsOf = (chunk) => outputFiles.find(({ path }) => path === join(folder, chunk)).contents;
  return gzipSync(Buffer.concat([...loaded].map(contentsOf))).length;
}
