import { featuresOf, type GraphPlan } from "@graph/spec/plan";
import type { BranchConfig, NodeConfig } from "./config.ts";

/** The document's own nodes and branches in a plan, by the paths that the engine's events have. */
export interface Outline {
  /** `branch` is the name of the innermost one around the node. */
  nodes: Map<string, NodeConfig & { branch?: string }>;
  /** `owner` is the path of the parallel node. */
  branches: Map<string, BranchConfig & { owner: string }>;
}

export function outlineOf(plan: GraphPlan): Outline {
  const outline: Outline = { nodes: new Map(), branches: new Map() };
  const walk = ({ nodes }: GraphPlan, owner?: string, branch?: string): void => {
    for (const node of nodes) {
      const path = owner === undefined ? node.id : `${owner}/${node.id}`;
      const { child } = featuresOf(node);
      const own = node.builtIn;
      const inner = own?.handler === "branch" ? (own.config as BranchConfig) : undefined;
      if (inner) outline.branches.set(path, { ...inner, owner: owner as string });
      else if (own?.config.primitive) outline.nodes.set(path, { ...(own.config as NodeConfig), branch });
      if (child) walk(child.graph, path, inner?.name ?? branch);
    }
  };
  walk(plan);
  return outline;
}
