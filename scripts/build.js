import { build } from "./lib/set-up.js";

build(process.argv.slice(2), { quiet: false });
