import { destinationOf, pack, packToolkit, tarballOf } from "./lib/pack.js";
import { shipped } from "./lib/workspaces.js";

const folder = destinationOf(process.argv[2]);
// The root goes first: its prepare script builds the workspaces.
const toolkit = packToolkit(folder);
pack(shipped(), folder);

const files = Object.fromEntries(
  shipped().map(({ manifest }) => [manifest.name, `file:${tarballOf(manifest, folder)}`]),
);

console.log(`Install everything as one package, @graph/toolkit (add --global for just the command):

  npm install "${toolkit}"

Or, for separate packages, add this to your package.json and run "npm install". Keep the overrides:
they stop npm from asking the registry, where the @graph scope belongs to someone else.

${JSON.stringify({ dependencies: files, overrides: files }, null, 2)}`);
