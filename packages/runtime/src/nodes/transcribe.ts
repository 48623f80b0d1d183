import type { TranscribeNode } from "@graph/spec/plan";
import type { NodeType } from "./node-type.ts";
import { onDemand } from "./on-demand.ts";

export const transcribe: NodeType<TranscribeNode> = {
  prepare: (node) => onDemand(async () => (await import("../models/media/transcribe.ts")).prepare(node)),
  behaviour: () => ({ runs: "calls", mocks: "replies" }),
};
