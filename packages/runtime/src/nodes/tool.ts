import { compileValue, type ToolNode } from "@graph/spec/plan";
import { callToolByName } from "../tools/call.ts";
import type { NodeKind } from "./index.ts";

export const tool: NodeKind<ToolNode> = (node) => {
  const render = compileValue(node.with);
  return (job) => {
    // What a person was shown is what runs, even if the state has changed since.
    const args = job.visit.records.get("wait", "1")?.args ?? render(job.visit);
    return callToolByName(job, "1", node.tool, args);
  };
};
