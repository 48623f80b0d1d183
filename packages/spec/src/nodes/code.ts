import { chatCalls, unlimitedInput } from "../analysis/chat-calls.ts";
import type { JsonObject } from "../json/values.ts";
import type { CodeNode } from "../plan/plan.ts";
import { ANY } from "../typing/type.ts";
import { withChoice } from "../v1/inference.ts";
import { codeRef, data, key, outputKey, words } from "../v1/keys.ts";
import type { NodeType } from "./node-type.ts";
import { lowerModelSettings, maxTurnsKey, promptKeys, toolsKey } from "./prompting.ts";

const keys = {
  run: key(codeRef, "The function. Default: the handler registered under the node's id."),
  with: key(data, "The function's arguments. Strings are templates."),
  output: outputKey,
  writes: key(words, "The state fields that it may update."),
  model: promptKeys.model,
  tools: toolsKey,
  max_turns: maxTurnsKey,
};

/** A handler that may call a model says so with one of these on its own node, so that its calls can be counted. */
const DECLARES_MODEL_CALLS = ["model", "tools", "max_turns"] as const;

const {
  prompt: _prompt,
  prompt_file: _promptFile,
  mode: _mode,
  keep_last: _keepLast,
  history: _history,
  attach: _attach,
  ...modelSettings
} = promptKeys;

export const code: NodeType<CodeNode, typeof keys> = {
  keys,
  defaults: { ...modelSettings, max_turns: maxTurnsKey },
  takesDefault: (_key, keys) => DECLARES_MODEL_CALLS.some((declared) => declared in keys),
  failsByItself: true,

  async lower(reader) {
    const { keys } = reader;
    const callsModel = DECLARES_MODEL_CALLS.some((key) => keys[key] !== undefined);
    return {
      type: "code",
      run: await reader.codeRef("run"),
      with: reader.template<JsonObject>("with") ?? {},
      output: reader.resultFields("output"),
      writes: reader.stateFields("writes").map(({ name }) => name),
      calls: callsModel
        ? {
            ...(await lowerModelSettings(reader)),
            tools: reader.tools("tools"),
            maxTurns: keys.max_turns ?? 10,
          }
        : undefined,
    };
  },

  resultType: ({ output }, draft) => output ?? withChoice(ANY, draft),

  stateWrites: ({ writes }, { at }) =>
    writes.map((field) => [field, { place: at("writes"), focus: { words: [field] } }]),
  modelCalls: chatCalls({
    settings: ({ calls }) => calls,
    calls: ({ calls }) => calls?.maxTurns ?? 0,
    inputTokens: () => unlimitedInput("writes its own prompts"),
  }),
  hasEffects: () => true,

  brackets: ["[[", "]]"],
};
