import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { npm } from "./lib/commands.js";
import { toolkitFields } from "./lib/toolkit.js";
import { readJson, root } from "./lib/workspaces.js";

const manifest = { ...readJson("package.json"), ...toolkitFields() };
writeFileSync(join(root, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
npm(["install", "--no-audit", "--no-fund"]);
