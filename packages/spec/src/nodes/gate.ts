import * as v from "valibot";
import { chatCalls, chatInputTokens, choicesBytes, WORDING } from "../analysis/chat-calls.ts";
import { isObject, type Json } from "../json/values.ts";
import { gateAnswerSchema } from "../plan/choices.ts";
import type { Choice, GateNode, Rule } from "../plan/plan.ts";
import { objectOf, TEXT } from "../typing/type.ts";
import { choiceType } from "../v1/inference.ts";
import { about, flag, key, text, word, words } from "../v1/keys.ts";
import type { Place } from "../v1/place.ts";
import { exampleKeys, lowerExamples } from "./examples.ts";
import { type NodeType, PREVIOUS, type Reader } from "./node-type.ts";
import { historyAccess, lowerPromptSettings, promptKeys, residentNote } from "./prompting.ts";

const ruleShape = v.object({
  choice: about(word, "Taken if the rule holds."),
  if: key(v.union([text, flag]), "An expression, without braces."),
  contains: key(words, "The source contains this, or any of these."),
  matches: key(text, "The source matches this RE2 pattern."),
  equals: key(word, "The source is this."),
  not_empty: key(flag, "The source has text."),
});

const keys = {
  ...promptKeys,
  ...exampleKeys,
  pinned: key(word, "Always take this choice."),
  source: key(text, "What the rules test. Default `previous`."),
  rules: key(v.array(ruleShape), "The first that holds decides."),
  default: key(word, "Taken if no rule holds."),
  fallback: key(word, "Taken if the model's answer is unusable."),
};

const { prompt: _prompt, prompt_file: _promptFile, ...promptDefaults } = promptKeys;

const TESTS = ["if", "contains", "matches", "equals", "not_empty"] as const;

export const gate: NodeType<GateNode, typeof keys> = {
  keys,
  defaults: { ...promptDefaults, fallback: keys.fallback },
  takesDefault: (key, _keys, namesAChoice) => key !== "fallback" || namesAChoice(),
  failsByItself: true,

  async lower(reader) {
    const { keys, draft } = reader;
    const settings = await lowerPromptSettings(reader);
    if (!reader.choices) {
      reader.missing(
        'A gate needs a "next" that maps each choice to a node, such as { yes: ship, no: revise }.',
      );
      return { type: "gate", ...settings, source: "", rules: [] };
    }
    if ([keys.pinned, keys.rules, keys.default, settings.prompt].every((way) => way === undefined))
      reader.missing('A gate needs a way to choose: "rules", "default", "pinned" or a "prompt".');
    if (keys.examples?.length && settings.prompt === undefined)
      reader.missing('"examples" are for a model, and this gate has no "prompt" to ask one with.');
    const { choices } = reader;
    return {
      type: "gate",
      ...settings,
      ...lowerExamples(reader, gateAnswerSchema(choices), (answer) => withReason(answer, choices)),
      pinned: reader.choice("pinned"),
      source: reader.template("source") ?? PREVIOUS,
      rules: (keys.rules ?? []).map((rule, at) => lowerRule(rule, draft.at("rules").at(at), reader)),
      default: reader.choice("default"),
      fallback: reader.choice("fallback"),
    };
  },

  resultType: (_node, draft) => objectOf({ choice: choiceType(draft), reason: TEXT }),

  stateReads: historyAccess,
  modelCalls: chatCalls({
    // With `pinned` or `default` there is always a choice before the model would be asked.
    settings: (node) =>
      node.prompt !== undefined && node.pinned === undefined && node.default === undefined ? node : undefined,
    calls: ({ repairs }) => 1 + repairs,
    inputTokens: (node, attempt) => chatInputTokens(node, attempt, choicesBytes(node) + WORDING),
  }),
  hasEffects: () => false,
  readsPreviousByDefault: ({ source, rules }) => source === PREVIOUS && rules.some((rule) => !("if" in rule)),

  brackets: ["{", "}"],
  note: residentNote,
};

/** The model must give a reason, so an example that has none gives what its choice is for. */
function withReason(answer: Json, choices: readonly Choice[]): Json {
  if (!isObject(answer)) return answer;
  return { reason: choices.find(({ name }) => name === answer.choice)?.description ?? "", ...answer };
}

function lowerRule(rule: v.InferOutput<typeof ruleShape>, place: Place, reader: Reader<typeof keys>): Rule {
  const choice = reader.choiceAt(rule.choice, place.at("choice")) ?? "";
  const [test, second] = TESTS.filter((key) => rule[key] !== undefined);
  if (!test && !place.damaged) place.error("missing-key", `A rule needs one of: ${TESTS.join(", ")}.`);
  if (second) {
    const message = `A rule has one test: keep "${test}" or "${second}", or join them in an "if".`;
    place.at(second).error("conflicting-keys", message, { key: true });
  }
  if (rule.if !== undefined) {
    reader.use(String(rule.if), "condition", place.at("if"));
    return { choice, if: String(rule.if) };
  }
  if (rule.matches !== undefined)
    return { choice, matches: reader.pattern(rule.matches, place.at("matches")) };
  if (rule.contains !== undefined) return { choice, contains: [rule.contains].flat().map(String) };
  return rule.equals === undefined
    ? { choice, notEmpty: rule.not_empty ?? true }
    : { choice, equals: String(rule.equals) };
}
