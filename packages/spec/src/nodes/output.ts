import * as v from "valibot";
import type { Json } from "../json/values.ts";
import type { OutputNode } from "../plan/plan.ts";
import { siteOf, withChoice } from "../v1/inference.ts";
import { key, text } from "../v1/keys.ts";
import { type NodeType, PREVIOUS } from "./node-type.ts";

const keys = {
  value: key(v.unknown(), "The run's output. Default `previous`."),
  fail: key(text, "Fail the run with this message."),
};

export const output: NodeType<OutputNode, typeof keys> = {
  keys,
  failsByItself: false,

  lower(reader) {
    reader.exclusive("value", "fail");
    const value = reader.template<Json>("value");
    return { type: "output", value: value === undefined ? PREVIOUS : value, fail: reader.template("fail") };
  },

  resultType: ({ value }, draft, { valueType }) => withChoice(valueType(value, siteOf(draft)), draft),

  modelCalls: null,
  hasEffects: ({ fail }) => fail !== undefined,
  readsPreviousByDefault: ({ value, fail }) => value === PREVIOUS && fail === undefined,

  brackets: ["((", "))"],
  note: ({ fail }) => (fail === undefined ? undefined : "fails"),
};
