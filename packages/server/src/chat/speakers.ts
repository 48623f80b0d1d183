import { featuresOf, type GraphPlan, visibilityOf } from "@graph/spec/plan";

function pathsIn(graph: GraphPlan): string[] {
  return graph.nodes.flatMap((node) => {
    const { child } = featuresOf(node);
    return child ? pathsIn(child.graph).map((path) => `${node.id}/${path}`) : node.id;
  });
}

/** The paths of the nodes whose text is public, in the plan and its children. */
export function speakersOf(plan: GraphPlan): readonly string[] {
  return pathsIn(plan).filter((path) => visibilityOf(plan, path).text);
}
