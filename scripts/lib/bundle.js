import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, relative, sep } from "node:path";
import { npm } from "./commands.js";
import { EMBEDDED, root, workspaces } from "./workspaces.js";

// Every program imports the spec and the runtime, and Node takes longer to find their 200 modules than to run
// them. So those two are shipped as a few files, not minified. A checkout runs the compiler's output as it is.

/** By package, the dependencies that go into its files: each is many modules, or large for the part in use. */
const INLINED = {
  spec: [
    "@marcbachmann/cel-js",
    "@valibot/to-json-schema",
    "get-east-asian-width",
    "jsonc-parser",
    "valibot",
    "yaml",
  ],
  runtime: ["diff"],
};

/** The published types refer to it, so it is installed as well. */
const IN_TYPES = "@marcbachmann/cel-js";

export const isBundled = ({ id }) => id in INLINED;

function entriesOf(target) {
  if (typeof target === "string") return target.endsWith(".js") ? [target] : [];
  return Object.values(target).flatMap(entriesOf);
}

function licenceOf(name) {
  const folder = join(root, "node_modules", name);
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
}

function bundle({ folder, id, manifest }, target) {
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  // Not an import: in a fresh clone this file is loaded before the install.
  createRequire(import.meta.url)("esbuild").buildSync({
    absWorkingDir: join(root, folder),
    entryPoints: entriesOf(manifest.exports),
    outbase: "dist",
    outdir: target,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "neutral",
    mainFields: ["module", "main"],
    external: ["node:*", ...declared.filter((name) => !INLINED[id].includes(name))],
    logLevel: "error",
  });
  restoreImportMarks(target);
  if (INLINED[id].includes("valibot")) inlineValibotTypes(target);
  writeFileSync(join(target, "THIRD-PARTY-LICENSES"), INLINED[id].map(licenceOf).join("\n\n"));
}

/** TypeScript wraps a computed import in a helper, inside which Turbopack does not see the comments that are for it. */
function restoreImportMarks(target) {
  const wrapped = /import\((__rewriteRelativeImportExtension\d*\()((?:\s*\/\*[^*]*\*\/)+)/g;
  for (const file of readdirSync(target, { recursive: true }).filter((path) => path.endsWith(".js"))) {
    const path = join(target, file);
    writeFileSync(path, readFileSync(path, "utf8").replace(wrapped, "import($2 $1"));
  }
}

/** The spec's types refer to valibot's, which are one file and a third of that package. */
function inlineValibotTypes(target) {
  cpSync(join(root, "node_modules", "valibot", "dist", "index.d.mts"), join(target, "valibot.d.ts"));
  for (const file of readdirSync(target, { recursive: true }).filter((path) => path.endsWith(".d.ts"))) {
    const path = join(target, file);
    const copy = relative(dirname(path), join(target, "valibot.js")).replaceAll(sep, "/");
    writeFileSync(path, readFileSync(path, "utf8").replace(/(?<=from |import\()"valibot"/g, `"./${copy}"`));
  }
}

export const embeds = ({ manifest }) => EMBEDDED in (manifest.devDependencies ?? {});

/** Puts a copy of the embedded package into a build, and points the build's imports at it. */
function embed(target) {
  const copy = join(target, "embedded");
  for (const file of readdirSync(target, { recursive: true }).filter((path) => /\.(js|d\.ts)$/.test(path))) {
    const path = join(target, file);
    const entry = relative(dirname(path), join(copy, "index.js")).replaceAll(sep, "/");
    writeFileSync(path, readFileSync(path, "utf8").replaceAll(`"${EMBEDDED}"`, `"./${entry}"`));
  }
  copyBuild(
    workspaces().find(({ manifest }) => manifest.name === EMBEDDED),
    copy,
  );
}

/** Copies a workspace's build to `target`, without source maps, and bundled if it is one of those. */
export function copyBuild(workspace, target) {
  const leftOut = isBundled(workspace) ? /\.(js|map|tsbuildinfo)$/ : /\.(map|tsbuildinfo)$/;
  const filter = (path) => !leftOut.test(path);
  cpSync(join(root, workspace.folder, "dist"), target, { recursive: true, filter });
  for (const file of readdirSync(target, { recursive: true }).filter((path) => /\.(js|d\.ts)$/.test(path))) {
    const text = readFileSync(join(target, file), "utf8");
    writeFileSync(join(target, file), text.replace(/^\/\/# sourceMappingURL=.*$/m, ""));
  }
  if (isBundled(workspace)) bundle(workspace, target);
  if (embeds(workspace)) embed(target);
}

/** Makes the tarball of a bundled workspace in `destination`, and gives its path. */
export function packBundled(workspace, destination) {
  const { folder, id, manifest } = workspace;
  const stage = mkdtempSync(join(tmpdir(), "graph-pack-"));
  try {
    mkdirSync(join(stage, "dist"));
    copyBuild(workspace, join(stage, "dist"));
    for (const file of ["LICENSE", "README.md", "CHANGELOG.md"])
      cpSync(join(root, folder, file), join(stage, file));
    const needed = Object.entries(manifest.dependencies).filter(
      ([name]) => name === IN_TYPES || !INLINED[id].includes(name),
    );
    const shipped = {
      ...manifest,
      files: ["dist", "CHANGELOG.md"],
      dependencies: Object.fromEntries(needed),
    };
    const withoutSource = (key, value) => (key === "@graph/source" ? undefined : value);
    writeFileSync(join(stage, "package.json"), `${JSON.stringify(shipped, withoutSource, 2)}\n`);
    return join(destination, npm(["pack", stage, "--pack-destination", destination], { quiet: true }).trim());
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

/** Makes the tarball of a workspace that uses the embedded package, in `destination`. */
export function packEmbedding({ folder }, destination) {
  const stage = mkdtempSync(join(tmpdir(), "graph-pack-"));
  try {
    const filter = (path) => path !== join(root, folder, "node_modules");
    cpSync(join(root, folder), stage, { recursive: true, filter });
    embed(join(stage, "dist"));
    npm(["pack", stage, "--pack-destination", destination], { quiet: true });
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}
