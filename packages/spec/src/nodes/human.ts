import type { HumanNode } from "../plan/plan.ts";
import { objectOf } from "../typing/type.ts";
import { choiceType } from "../v1/inference.ts";
import { fields, key, text, word } from "../v1/keys.ts";
import { type NodeType, PREVIOUS } from "./node-type.ts";

const keys = {
  prompt: key(text, "What the person is asked."),
  form: key(fields, "The fields of the answer."),
  on_timeout: key(word, "The choice taken when `timeout` passes."),
};

export const human: NodeType<HumanNode, typeof keys> = {
  keys,
  defaults: { on_timeout: keys.on_timeout },
  takesDefault: (_key, { timeout }, namesAChoice) => timeout !== undefined && namesAChoice(),
  failsByItself: false,

  lower(reader) {
    if (reader.keys.on_timeout !== undefined && reader.keys.timeout === undefined)
      reader.missing('"on_timeout" needs a "timeout".');
    return {
      type: "human",
      prompt: reader.template("prompt") ?? PREVIOUS,
      form: reader.resultFields("form"),
      onTimeout: reader.choice("on_timeout"),
    };
  },

  resultType: ({ form, choices }, draft) => form ?? objectOf(choices ? { choice: choiceType(draft) } : {}),
  mayOnlyChoose: ({ onTimeout }) => onTimeout !== undefined,

  modelCalls: null,
  hasEffects: () => true,
  readsPreviousByDefault: ({ prompt }) => prompt === PREVIOUS,

  brackets: ["[/", "\\]"],
};
