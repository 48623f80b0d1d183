import * as v from "valibot";
import { chatCalls, chatInputTokens } from "../analysis/chat-calls.ts";
import type { JsonSchema } from "../json/values.ts";
import { turnsOf } from "../plan/models.ts";
import type { AgentNode } from "../plan/plan.ts";
import { byteLength } from "../plan/tokens.ts";
import { TEXT } from "../typing/type.ts";
import { flag, key, outputKey } from "../v1/keys.ts";
import type { NodeType } from "./node-type.ts";
import {
  historyAccess,
  lowerPromptSettings,
  maxTurnsKey,
  promptKeys,
  residentNote,
  toolsKey,
} from "./prompting.ts";

const keys = {
  ...promptKeys,
  output: outputKey,
  tools: toolsKey,
  max_turns: maxTurnsKey,
  on_max_turns: key(v.picklist(["fail", "answer"]), "With `answer`, the last turn has no tools."),
  on_max_tokens: key(v.picklist(["fail", "answer"]), "With `answer`, a text that is cut off stands."),
  history_write: key(flag, "Whether the exchange is added to `history`. Default true."),
};

const { prompt: _prompt, prompt_file: _promptFile, output: _output, ...defaults } = keys;

/** The fields of an agent that has choices and declares no `output`. */
const WITH_REASON: JsonSchema = {
  type: "object",
  properties: { reason: { type: "string" } },
  additionalProperties: false,
};

export const agent: NodeType<AgentNode, typeof keys> = {
  keys,
  defaults,
  failsByItself: true,

  async lower(reader) {
    const { keys } = reader;
    const settings = await lowerPromptSettings(reader);
    if (settings.prompt === undefined && settings.history === undefined)
      reader.missing('An agent needs "prompt" or "prompt_file".');
    return {
      type: "agent",
      ...settings,
      output: reader.resultFields("output", WITH_REASON),
      tools: reader.tools("tools"),
      maxTurns: keys.max_turns ?? 10,
      onMaxTurns: keys.on_max_turns ?? "fail",
      ...(keys.on_max_tokens === "answer" && { keepsCutText: true }),
      historyWrite: keys.history_write ?? true,
    };
  },

  resultType: ({ output }) => output ?? TEXT,
  fieldsAdvice: 'Give the agent an "output" to get fields.',
  namesInSet: { calls: () => ({ type: "array" }) },

  stateReads: historyAccess,
  stateWrites: (node, draft) => (node.historyWrite ? historyAccess(node, draft) : []),
  modelCalls: chatCalls({
    settings: (node) => node,
    calls: (node, { models }) => turnsOf(node, models) + (node.output ? node.repairs : 0),
    inputTokens: (node, attempt) => chatInputTokens(node, attempt, byteLength(node.output)),
  }),
  hasEffects: ({ history, historyWrite }) => history !== undefined && historyWrite,

  brackets: ["[", "]"],
  isResident: ({ resident }) => resident === true,
  note: residentNote,
};
