import { parseArgs } from "node:util";
import { npm, tool } from "./lib/commands.js";
import { build, install } from "./lib/set-up.js";

const args = process.argv.slice(2);
const isServices = args[0] === "--services";

install();
if (!isServices) for (const script of ["lint", "typecheck"]) npm(["run", "--silent", script]);
build();

// The other arguments are vitest's, and may name projects themselves.
const rest = args.slice(isServices ? 1 : 0);
const { project } = parseArgs({ args: rest, strict: false }).values;
tool("vitest", ["run", ...(project ? [] : ["--project", isServices ? "services" : "node"]), ...rest]);
