import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { npm } from "../../scripts/lib/commands.js";
import { readJson, root } from "../../scripts/lib/workspaces.js";

export const folder = join(root, "bench");
export const pinned = readJson("bench", "package.json").dependencies;

/** The peers report to no one, which would also slow them. */
export const environment = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(LANG(SMITH|CHAIN|GRAPH)|MASTRA|OTEL)_/.test(name)),
  ),
  LANGSMITH_TRACING: "false",
  MASTRA_TELEMETRY_DISABLED: "1",
  NODE_ENV: "production",
};

function installed(name) {
  const path = join(folder, "node_modules", name, "package.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

export function installPeers() {
  if (Object.entries(pinned).every(([name, version]) => installed(name)?.version === version)) return;
  console.error("Installing the peers in bench/node_modules…");
  npm(["ci", "--prefix", folder, "--no-audit", "--no-fund"], { quiet: true });
}

/** The peers' Node if it is installed, so that a run without them can be compared with one that had them. */
export function findNode() {
  const manifest = installed("node");
  return manifest ? join(folder, "node_modules", "node", manifest.bin.node) : process.execPath;
}
