#!/usr/bin/env node
// npm links a bin only if its file exists, and on a fresh clone the build comes later.
import { existsSync } from "node:fs";

const main = new URL("../dist/main.js", import.meta.url);
if (existsSync(main)) await import(main.href);
else {
  console.error('The graph command has not been built. Run "npm run build" in the repository.');
  process.exitCode = 1;
}
