import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build, install } from "./lib/set-up.js";
import { root } from "./lib/workspaces.js";

install();
build();

const example = join(root, "examples", "reviewer-loop", "reviewer-loop");
const given = process.argv.slice(2);
const has = (flags) => given.some((argument) => flags.test(argument));
const args = ["run", `${example}.graph.yaml`];

if (!has(/^(-i|--input)/)) {
  // Not installed until now.
  const { parse } = await import("yaml");
  args.push(...parse(readFileSync(`${example}.graph.yaml`, "utf8"))["x-try"]);
}
if (!has(/^--(model|mock|dry-run)\b/)) {
  args.push("--mock", `${example}.mock.json`);
  console.error(
    "The answers are scripted, whatever the input. For real ones: npm start -- --model provider/model\n",
  );
}

// In this process, the command gets the terminal and Ctrl-C as it would by itself.
process.chdir(process.env.INIT_CWD ?? root);
process.argv = [process.execPath, join(import.meta.dirname, "graph.js"), ...args, ...given];
await import("./graph.js");
