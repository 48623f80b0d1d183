import { compileValue, type TransformNode } from "@graph/spec/plan";
import type { Work } from "../jobs/job.ts";
import type { NodeType } from "./node-type.ts";

export const transform: NodeType<TransformNode> = {
  prepare,
  behaviour: () => ({ runs: "expressions", mocks: "result" }),
};

function prepare(node: TransformNode): Work {
  const render = compileValue(node.value);
  return (job) => render(job.visit);
}
