import { getOwn, type JsonObject } from "../json/values.ts";
import type { ToolNode } from "../plan/plan.ts";
import { ANY } from "../typing/type.ts";
import { checkFieldsFit, writtenAt } from "../v1/check-fit.ts";
import { withChoice } from "../v1/inference.ts";
import { about, data, key, text } from "../v1/keys.ts";
import type { NodeType } from "./node-type.ts";

const keys = {
  tool: about(text, "The tool to call."),
  with: key(data, "Its arguments. Strings are templates."),
};

export const tool: NodeType<ToolNode, typeof keys> = {
  keys,
  failsByItself: true,

  lower: (reader) => ({
    type: "tool",
    tool: reader.tools("tool")[0] ?? "",
    with: reader.template<JsonObject>("with") ?? {},
  }),

  resultType: (_node, draft) => withChoice(ANY, draft),
  checkValues(node, draft, inference) {
    const declared = getOwn(draft.graph.plan.tools, node.tool)?.input;
    if (declared)
      checkFieldsFit(writtenAt(draft, "with", node.with, "The tool's input"), declared, inference);
  },

  modelCalls: null,
  hasEffects: () => true,

  brackets: ["{{", "}}"],
};
