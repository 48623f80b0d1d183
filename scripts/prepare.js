import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";

// npm runs this when a plugin links to an installed toolkit, which is built already and has no other script.
if (!existsSync(new URL("./lib", import.meta.url))) process.exit(0);
const { build, install } = await import("./lib/set-up.js");
const { assemble } = await import("./lib/toolkit.js");
const { root } = await import("./lib/workspaces.js");

const { npm_command: command, npm_config_local_prefix: project = root } = process.env;
const isGlobal = process.env.npm_config_global === "true";

// npm prepares the clone with a second global install into the same folder, which ends in a race or a dead link.
if (isGlobal && /git-clone/.test(root)) {
  console.error('npm cannot install this globally from git. Run "npm pack <url>", and install that tarball.');
  process.exit(1);
}

// npm also runs this after each install in a checkout, which needs no dist/ and may not compile yet.
const isElsewhere = isGlobal || !existsSync(project) || realpathSync(project) !== root;
if (isElsewhere || ["pack", "run", "run-script"].includes(command)) {
  install();
  build();
  assemble(join(root, "dist"));
}
