import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { root } from "./workspaces.js";

/** Starts the built `graph studio` in `cwd` on a free port, and gives its address and the way to stop it. */
export async function startStudio(cwd, graph = join(root, "scripts", "graph.js")) {
  const args = [graph, "studio", "--port", "0", "--no-open"];
  const child = spawn(process.execPath, args, { cwd, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  const url = await new Promise((resolve, reject) => {
    let printed = "";
    child.stderr.on("data", (chunk) => {
      printed += chunk;
      const [, found] = /(http:\/\/[\w.]+:\d+)\D/.exec(printed) ?? [];
      if (found) resolve(`${found}/`);
    });
    exited.then(() => reject(new Error(`graph studio stopped:\n${printed}`)));
  });
  async function stop() {
    child.kill();
    await exited;
  }
  return { url, stop };
}
