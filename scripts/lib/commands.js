import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { readJson, root } from "./workspaces.js";

// Every program is started as a Node script, which needs no shell on any system.

/** A failure ends this process with the same code. A quiet program's output is shown only then, or returned. */
function node(args, { quiet = false } = {}) {
  const { status, stdout, stderr, error } = spawnSync(process.execPath, args, {
    cwd: root,
    env: { ...process.env, TURBO_TELEMETRY_DISABLED: "1" },
    stdio: quiet ? "pipe" : "inherit",
    encoding: "utf8",
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  if (error) throw error;
  if (status === 0) return stdout;
  if (quiet) process.stderr.write(stdout + stderr);
  process.exit(status ?? 1);
}

export function npm(args, options) {
  const cli = process.env.npm_execpath;
  if (!cli) throw new Error('Start this script through npm; "npm run" lists the names.');
  return node([cli, ...args], options);
}

/** Runs the program of an installed package. */
export function tool(name, args, options) {
  const { bin } = readJson("node_modules", name, "package.json");
  return node(
    [
      join(root, "node_modules", name, typeof bin === "string" ? bin : (bin[name] ?? Object.values(bin)[0])),
      ...args,
    ],
    options,
  );
}
