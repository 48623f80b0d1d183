import { checkName } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import { validGraph } from "../folder/graph-files.ts";
import type { Route } from "../http/route.ts";
import type { Parts } from "../parts.ts";
import { startRun } from "../runs/start.ts";
import { uiRoutes } from "../ui/routes.ts";

/** Each valid graph in the folder, as a chat for `useChat`. */
export function folderUiRoutes(parts: Parts, onWarning: (message: string) => void): Route[] {
  const { graphFiles, runtime, host } = parts;
  return uiRoutes(async ({ param, query: { namespace } }, suffix) => {
    checkName("namespace", namespace);
    const id = param.slice(0, Math.max(param.length - suffix.length, 0));
    const found = await graphFiles.openById(id);
    if (!found)
      throw new GraphError("unknown-graph", `There is no graph "${id}". GET /api/files lists them.`);
    const graph = validGraph(found);
    return {
      runtime,
      host,
      graph,
      namespace,
      onWarning,
      start: (...given) => startRun(parts, graph, ...given),
    };
  });
}
