import type { Json } from "@graph/spec/json";
import { compileValue, type ToolNode } from "@graph/spec/plan";
import type { Job, Work } from "../jobs/job.ts";
import { callToolByName } from "../tools/call.ts";
import type { NodeType } from "./node-type.ts";

export const tool: NodeType<ToolNode> = {
  prepare,
  behaviour: () => ({ runs: "calls", mocks: "result" }),
};

function prepare(node: ToolNode): Work {
  const render = compileValue(node.with);
  const call = async (job: Job): Promise<Json> => {
    const { records } = job.visit;
    // What a person was shown, or what may have happened before a crash, is what runs, though the state has changed since.
    const begun = records.get("wait", "1") ?? records.inFlight("1");
    const args = begun?.args ?? render(job.visit);
    return callToolByName(job, "1", node.tool, args);
  };
  return (job) => job.inTurn(() => call(job));
}
