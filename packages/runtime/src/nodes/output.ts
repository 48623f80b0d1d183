import { GraphError } from "@graph/spec/errors";
import { compileText, compileValue, type OutputNode } from "@graph/spec/plan";
import type { Work } from "../jobs/job.ts";
import type { NodeType } from "./node-type.ts";

export const output: NodeType<OutputNode> = {
  prepare,
  behaviour: () => ({ runs: "expressions", mocks: "result" }),
};

function prepare(node: OutputNode): Work {
  const render = compileValue(node.value);
  const failure = node.fail === undefined ? undefined : compileText(node.fail);
  return (job) => {
    if (failure) throw new GraphError("graph-failed", failure(job.visit));
    return render(job.visit);
  };
}
