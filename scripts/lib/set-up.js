import { existsSync } from "node:fs";
import { join } from "node:path";
import { npm, tool } from "./commands.js";
import { readJson, root } from "./workspaces.js";

/** npm's record of what it has installed. */
const INSTALLED = "node_modules/.package-lock.json";

function isUpToDate() {
  const installed = readJson(INSTALLED).packages;
  // Optional packages are those for other systems.
  return Object.entries(readJson("package-lock.json").packages).every(
    ([path, { version, optional }]) =>
      path === "" || (path in installed ? installed[path].version === version : optional),
  );
}

export function install() {
  const isFresh = !existsSync(join(root, INSTALLED));
  if (!isFresh && isUpToDate()) return;
  console.error("Installing dependencies…");
  // The settings of the npm that started this script are inherited, and may be those of a global install.
  const here = ["--global=false", "--location=project", "--prefix", root, "--include=dev", "--dry-run=false"];
  npm([isFresh ? "ci" : "install", ...here, "--ignore-scripts", "--no-audit", "--no-fund"], { quiet: true });
}

/** Turbo skips each package that has not changed. */
export function build(args = [], options = { quiet: true }) {
  tool("turbo", ["run", "build", ...args], options);
}
