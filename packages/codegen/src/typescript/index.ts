import { GraphError } from "@graph/spec/errors";
import { join, relative } from "pathe";
import type { OutputFile } from "../file.ts";
import { caseFolded } from "../file-paths.ts";
import { flowchart } from "../flowchart.ts";
import type { Target } from "../target.ts";
import { entryScript } from "./entry.ts";
import { addAgent } from "./graphforge.ts";
import { findImplementations } from "./implementations.ts";
import { DEFAULT_RUNTIME } from "./imports.ts";
import { Inventory, rootScope } from "./inventory.ts";
import { graphModule, importDeclaration, typesModule } from "./modules.ts";
import { rootFolderOf } from "./root-folder.ts";
import { stubs } from "./stubs.ts";
import { Version1Collector } from "./version1.ts";

export const typescript: Target = async (input) => {
  const { plan, agent, checked, options } = input;
  const { runtime, importExtension = "js", out = "." } = options;
  if (runtime !== undefined && !(typeof runtime === "string" && /^[^\s./][^\s]*$/.test(runtime)))
    throw new GraphError(
      "invalid-call",
      `The runtime "${runtime}" must be the name of a package, such as @graph/runtime.`,
    );
  if (importExtension !== "js" && importExtension !== "ts")
    throw new GraphError("invalid-call", `The import extension must be js or ts, not "${importExtension}".`);

  const folder = await rootFolderOf(input);
  const inventory = Inventory.filled((empty) => {
    const root = rootScope(folder);
    if (agent) addAgent(empty, agent, root);
    else if (checked)
      new Version1Collector(empty, checked.graph, checked.types()).addGraph(checked.graph, root);
  });
  const scope = rootScope(folder);
  const implementations = await findImplementations(inventory.needs, input);

  const at = (name: string): string => `${scope.folder}/${name}`;
  const fromPage = (file: string): string =>
    file.startsWith(at("")) ? file.slice(at("").length) : relative(join(out, scope.folder), join(out, file));
  const rows = inventory.nodes.map((node) => ({ ...node, files: node.files.map(fromPage) }));
  // The LangGraph target has a flowchart.md of its own in `source_dir`.
  const isSourceDir = agent && caseFolded(join(agent.sourceDir, ".")) === caseFolded(folder);
  const generated = Object.entries({
    "graph.ts": graphModule(at("graph.ts"), implementations, input),
    "types.ts": typesModule(inventory, input),
    "main.ts": options.entry === false ? undefined : entryScript(input, inventory.answers.length > 0),
    "import.d.ts": importDeclaration(input),
    [isSourceDir ? "flowchart-ts.md" : "flowchart.md"]: flowchart(plan, rows),
  }).flatMap(([name, content]): OutputFile[] =>
    content ? [{ path: at(name), content, kind: "generated" }] : [],
  );
  const { files, diagnostics } = await stubs(implementations, at("types.ts"), input);
  // Defaults are left out, so that every way of giving them writes the same manifest.
  const chosen = {
    ...(runtime !== undefined && runtime !== DEFAULT_RUNTIME && { runtime }),
    ...(importExtension !== "js" && { importExtension }),
    ...(options.entry === false && { entry: false }),
  };
  return {
    files: [...generated, ...files],
    diagnostics,
    outline: {
      name: plan.name,
      state: inventory.state,
      nodes: inventory.nodes.map(({ description: _, ...part }) => part),
      ...(Object.keys(chosen).length > 0 && { options: chosen }),
    },
  };
};
