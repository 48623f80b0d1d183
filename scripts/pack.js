import { mkdirSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { isBundled, packBundled } from "./lib/bundle.js";
import { npm } from "./lib/commands.js";
import { readJson, root, workspaces } from "./lib/workspaces.js";

const folder = process.argv[2]
  ? resolve(process.env.INIT_CWD ?? "", process.argv[2])
  : join(root, "tarballs");
mkdirSync(folder, { recursive: true });

// The root goes first: its prepare script builds the workspaces.
const plain = workspaces().flatMap((workspace) =>
  isBundled(workspace) ? [] : ["--workspace", workspace.folder],
);
for (const which of [[], plain]) npm(["pack", ...which, "--pack-destination", folder], { quiet: true });
for (const workspace of workspaces().filter(isBundled)) packBundled(workspace, folder);

const tarball = ({ name, version }) =>
  join(folder, `${name.slice(1).replace("/", "-")}-${version}.tgz`).replaceAll(sep, "/");
const files = Object.fromEntries(
  workspaces().map(({ manifest }) => [manifest.name, `file:${tarball(manifest)}`]),
);

console.log(`Install everything as one package, @graph/toolkit (add --global for just the command):

  npm install "${tarball(readJson("package.json"))}"

Or, for separate packages, add this to your package.json and run "npm install". Keep the overrides:
they stop npm from asking the registry, where the @graph scope belongs to someone else.

${JSON.stringify({ dependencies: files, overrides: files }, null, 2)}`);
