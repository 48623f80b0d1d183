import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compile, write } from "@graph/codegen";
import { readText } from "@graph/codegen/internal";
import { agent } from "../../../formats/test/graphforge/support.ts";
import { folder } from "../../../runtime/test/support.ts";

export { agent, conditional, MESSAGES } from "../../../formats/test/graphforge/support.ts";

/** A folder with these files, whose agent.yaml compiles into it. */
export function workspace(files, target = "langgraph") {
  const root = folder(files)(".");
  const file = join(root, "agent.yaml");
  const options = { file, read: readText, target, out: root };
  const text = (path) => readFileSync(join(root, path), "utf8");
  return {
    root,
    file,
    options,
    text,
    edit: (path, change) => writeFileSync(join(root, path), change(text(path))),
    redraw: (graph) => writeFileSync(file, agent(graph)["agent.yaml"]),
    async compile(settings = {}) {
      const compiled = await compile(text("agent.yaml"), options);
      return { ...compiled, ...(await write([compiled], settings)) };
    },
  };
}
