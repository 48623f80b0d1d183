import { compileValue, type TransformNode } from "@graph/spec/plan";
import type { NodeKind } from "./kind.ts";

export const transform: NodeKind<TransformNode> = (node) => {
  const render = compileValue(node.value);
  return (job) => render(job.visit);
};
