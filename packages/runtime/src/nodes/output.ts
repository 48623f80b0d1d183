import { GraphError } from "@graph/spec/errors";
import { compileText, compileValue, type OutputNode } from "@graph/spec/plan";
import type { NodeKind } from "./kind.ts";

export const output: NodeKind<OutputNode> = (node) => {
  const render = compileValue(node.value);
  const failure = node.fail === undefined ? undefined : compileText(node.fail);
  return (job) => {
    if (failure) throw new GraphError("graph-failed", failure(job.visit));
    return render(job.visit);
  };
};
