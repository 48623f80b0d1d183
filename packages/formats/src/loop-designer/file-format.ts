import type { Format } from "@graph/spec";
import { isObject, type Json } from "@graph/spec/json";
import type { Plan } from "@graph/spec/plan";
import type { LoopGraph } from "./graph.ts";
import { FORMAT_NAME } from "./names.ts";
import type { PlanOptions } from "./plan/parts.ts";

export interface Checked {
  graph: LoopGraph;
  /** Made during the check, which can wait for the code that does it. */
  plan: Plan;
}

function hasPrimitives(graph: Json | undefined): boolean {
  const nodes = isObject(graph) && graph.nodes;
  return isObject(nodes) && Object.values(nodes).some((node) => isObject(node) && "primitive" in node);
}

/** Without a node, the other keys tell that it was meant as one. */
function isEmptyDocument({ nodes, edges }: Record<string, Json | undefined>): boolean {
  return isObject(nodes) && Object.keys(nodes).length === 0 && Array.isArray(edges);
}

export function loopDesignerFile(options: PlanOptions = {}): Format<Checked> {
  return {
    apiVersion: 1,
    name: FORMAT_NAME,
    needs: 'an object of "nodes", each with a "primitive"',
    detect: ({ value }) =>
      isObject(value) &&
      typeof value.graph !== "number" &&
      (hasPrimitives(value.nodes === undefined ? value.graph : value) || isEmptyDocument(value)),
    async check(document) {
      const [{ checkFile, nameOf }, { lowerGraph }] = await Promise.all([
        import("./check/check.ts"),
        import("./plan/lower.ts"),
      ]);
      const { graph, diagnostics } = checkFile(document);
      return {
        diagnostics,
        checked: graph && { graph, plan: lowerGraph(graph, nameOf(graph, document), options) },
      };
    },
    lower: ({ plan }) => plan,
    convert: async (document, { checked, file }) =>
      (await import("./convert/graph.ts")).convertGraph(
        checked.graph,
        checked.plan.name,
        options,
        document,
        file,
      ),
  };
}
