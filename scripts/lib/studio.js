import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { root } from "./workspaces.js";

/** Starts the built `graph studio` in `cwd` on a free port, and gives its address, a link that signs in once, and the way to stop it. */
export async function startStudio(cwd, graph = join(root, "scripts", "graph.js")) {
  const args = [graph, "studio", "--port", "0", "--no-open"];
  // With a token that it is given, it prints no link.
  const env = { ...process.env, GRAPH_TOKEN: "" };
  const child = spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(child, "exit");
  const signInUrl = await new Promise((resolve, reject) => {
    let printed = "";
    child.stderr.on("data", (chunk) => {
      printed += chunk;
      const [, found] = /(http:\S+#code=\w+)\s/.exec(printed) ?? [];
      if (found) resolve(found);
    });
    exited.then(() => reject(new Error(`graph studio stopped:\n${printed}`)));
  });
  async function stop() {
    child.kill();
    await exited;
  }
  return { url: new URL(".", signInUrl).href, signInUrl, stop };
}
