// Applies the changesets, and packs the packages whose versions they change. It commits and publishes nothing.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { npm, tool } from "./lib/commands.js";
import { destinationOf, pack, packToolkit, tarballOf } from "./lib/pack.js";
import { build, install } from "./lib/set-up.js";
import { root, shipped } from "./lib/workspaces.js";

function release(folder) {
  const before = new Map(shipped().map(({ id, manifest }) => [id, manifest.version]));
  install();
  tool("@changesets/cli", ["version"], { quiet: true });
  npm(["run", "sync"], { quiet: true });
  build();
  const changed = shipped().filter(({ id, manifest }) => manifest.version !== before.get(id));
  pack(changed, folder);
  for (const { id, manifest } of changed)
    console.log(`${manifest.name} ${before.get(id)} → ${manifest.version}: ${tarballOf(manifest, folder)}`);
  // It has the runtime's version.
  if (changed.some(({ id }) => id === "runtime")) console.log(`All in one: ${packToolkit(folder)}`);
}

/** The same release, of a copy. */
function rehearse(folder) {
  const copy = mkdtempSync(join(tmpdir(), "graph-release-"));
  process.on("exit", () => rmSync(copy, { recursive: true, force: true }));
  const git = (...args) => execFileSync("git", args, { cwd: root, encoding: "utf8" });
  git("clone", "--quiet", "--no-checkout", ".", copy);
  for (const file of git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"))
    if (file && existsSync(join(root, file))) cpSync(join(root, file), join(copy, file));
  npm(["--prefix", copy, "run", "--silent", "release", "--", folder]);
  console.log("That was a dry run: the checkout is as it was.");
}

const { values, positionals } = parseArgs({
  options: { "dry-run": { type: "boolean" } },
  allowPositionals: true,
});
if (!readdirSync(join(root, ".changeset")).some((name) => name.endsWith(".md")))
  console.log('There is nothing to release. "npx changeset" records a change.');
// Without the "--" before it, npm takes the flag for its own.
else if (values["dry-run"] || process.env.npm_config_dry_run === "true") {
  delete process.env.npm_config_dry_run;
  rehearse(destinationOf(positionals[0]));
} else release(destinationOf(positionals[0]));
