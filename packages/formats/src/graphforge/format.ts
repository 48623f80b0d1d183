import type { Format, Json, Plan } from "@graph/spec";
import { isList, isObject } from "@graph/spec/json";
import type { Agent } from "./model.ts";
import { FORMAT_NAME } from "./wording.ts";

function detect(value: Json): boolean {
  if (!isObject(value) || isList(value.nodes)) return false;
  const { graph = null, nodes, edges } = value;
  if (isObject(graph))
    return nodes !== undefined || edges !== undefined || "source_dir" in graph || "state_fields" in graph;
  const hasStart = (edge: Json): boolean => isObject(edge) && "start" in edge;
  return graph === null && isObject(nodes) && isList(edges) && edges.some(hasStart);
}

/** `lower` cannot wait for a module, so `check` brings it along. */
export const graphForge: Format<{ agent: Agent; lower(agent: Agent): Plan }> = {
  apiVersion: 1,
  name: FORMAT_NAME,
  needs: 'a "graph" mapping, a mapping of "nodes" and a list of "edges"',
  detect: ({ value }) => detect(value),

  async check(document, { read }) {
    const [{ checkFile }, { lower }] = await Promise.all([
      import("./check/agent.ts"),
      import("./lower/plan.ts"),
    ]);
    const { agent, diagnostics } = await checkFile(document, read);
    return { diagnostics, checked: agent && { agent, lower } };
  },
  lower: ({ agent, lower }) => lower(agent),
  convert: async (document, { checked, file, read }) =>
    (await import("./convert/graph.ts")).convert(checked.agent, document.file, file, read),
};
