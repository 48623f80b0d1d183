import type { GenerateNode } from "@graph/spec/plan";
import type { NodeType } from "./node-type.ts";
import { onDemand } from "./on-demand.ts";

export const generate: NodeType<GenerateNode> = {
  prepare: (node) => onDemand(async () => (await import("../models/media/generate.ts")).prepare(node)),
  behaviour: () => ({ runs: "calls", mocks: "replies" }),
};
