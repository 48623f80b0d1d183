import * as v from "valibot";
import type { Json } from "../json/values.ts";
import type { TransformNode } from "../plan/plan.ts";
import { declaredAt } from "../typing/type.ts";
import { checkFit, writtenAt } from "../v1/check-fit.ts";
import { choiceType, siteOf, withChoice } from "../v1/inference.ts";
import { about } from "../v1/keys.ts";
import { type NodeType, PREVIOUS } from "./node-type.ts";

const keys = { value: about(v.unknown(), "Any value. Strings are templates.") };

export const transform: NodeType<TransformNode, typeof keys> = {
  keys,
  failsByItself: false,

  lower: (reader) => ({ type: "transform", value: reader.template<Json>("value") ?? null }),

  resultType: ({ value }, draft, { valueType }) => withChoice(valueType(value, siteOf(draft)), draft),
  checkValues({ value, choices }, draft, inference) {
    if (!choices) return;
    const wanted = { type: "object", properties: { choice: choiceType(draft) }, required: ["choice"] };
    checkFit(writtenAt(draft, "value", value, "The result"), declaredAt(draft.at("next"), wanted), inference);
  },

  modelCalls: null,
  hasEffects: () => false,
  isPassThrough: ({ value }) => value === PREVIOUS || !JSON.stringify(value).includes("{{"),

  brackets: ["[/", "/]"],
};
