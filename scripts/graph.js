#!/usr/bin/env node
import { existsSync } from "node:fs";

// The root package's command. "npx graph" in a checkout comes here too, and must not get a stale dist/.
const workspace = new URL("../packages/cli/bin/graph.js", import.meta.url);
await import(existsSync(workspace) ? workspace.href : "../dist/cli/main.js");
