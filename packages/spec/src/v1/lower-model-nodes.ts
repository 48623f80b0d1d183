import { messageOf } from "../errors/graph-error.ts";
import type { JsonSchema } from "../json/values.ts";
import { compilePattern } from "../pattern/re2.ts";
import type { AgentNode, GateNode, ModelSettings, NodeBase, PromptSettings, Rule } from "../plan/plan.ts";
import type { NodeReader } from "./node-reader.ts";
import type { Place } from "./place.ts";
import type { NodeKeys } from "./shape.ts";
import { placedWords } from "./values.ts";

export type Own<Node> = Omit<Node, keyof NodeBase>;
type ModelReader = NodeReader<NodeKeys<"agent"> | NodeKeys<"gate">>;
type RuleKeys = NonNullable<NodeKeys<"gate">["rules"]>[number];

const TESTS = ["if", "contains", "matches", "equals", "not_empty"] as const;
const WITH_REASON: JsonSchema = {
  type: "object",
  properties: { reason: { type: "string" } },
  additionalProperties: false,
};

export async function lowerModelSettings(reader: ModelReader): Promise<ModelSettings> {
  const { keys, draft } = reader;
  const fallbacks = placedWords(keys.fallback_models, draft.at("fallback_models"));
  return {
    model: keys.model === undefined ? undefined : reader.model(keys.model, draft.at("model")),
    fallbackModels:
      fallbacks.length > 0 ? fallbacks.map(([name, place]) => reader.model(name, place)) : undefined,
    system: await reader.templateOrFile("system"),
    repairs: keys.repairs ?? 1,
    maxTokens: keys.max_tokens ?? 8000,
    maxInputChars: keys.max_input_chars,
    effort: keys.effort,
    thinking: keys.thinking,
    temperature: keys.temperature,
  };
}

async function lowerPromptSettings(reader: ModelReader): Promise<PromptSettings> {
  const { keys, draft } = reader;
  const field = keys.history === undefined ? undefined : reader.stateField(keys.history, draft.at("history"));
  if (field && field.reduce !== "messages") {
    draft
      .at("history")
      .error("type-mismatch", `The state field "${field.name}" needs "reduce: messages" to be a history.`);
  }
  const attach = reader.template<string | string[]>("attach");
  return Object.assign(await lowerModelSettings(reader), {
    prompt: await reader.templateOrFile("prompt"),
    attach: attach === undefined ? undefined : [attach].flat(),
    history: keys.history,
    resident: keys.mode === "resident" || undefined,
    keepLast: keys.keep_last,
  });
}

export async function lowerAgent(reader: NodeReader<NodeKeys<"agent">>): Promise<Own<AgentNode>> {
  const { keys } = reader;
  const settings = await lowerPromptSettings(reader);
  if (settings.prompt === undefined && settings.history === undefined) {
    reader.missing('An agent needs "prompt" or "prompt_file".');
  }
  return {
    type: "agent",
    ...settings,
    output: reader.resultFields("output", WITH_REASON),
    tools: reader.tools("tools"),
    maxTurns: keys.max_turns ?? 10,
    onMaxTurns: keys.on_max_turns ?? "fail",
    historyWrite: keys.history_write ?? true,
  };
}

export async function lowerGate(reader: NodeReader<NodeKeys<"gate">>): Promise<Own<GateNode>> {
  const { keys, draft } = reader;
  const settings = await lowerPromptSettings(reader);
  if (!reader.choices) {
    reader.missing(
      'A gate needs a "next" that maps each choice to a node, such as { yes: ship, no: revise }.',
    );
    return { type: "gate", ...settings, source: "", rules: [] };
  }
  if ([keys.pinned, keys.rules, keys.default, settings.prompt].every((way) => way === undefined)) {
    reader.missing('A gate needs a way to choose: "rules", "default", "pinned" or a "prompt".');
  }
  return {
    type: "gate",
    ...settings,
    pinned: reader.choice("pinned"),
    source: reader.template("source") ?? "{{ previous }}",
    rules: (keys.rules ?? []).map((rule, at) => lowerRule(rule, draft.at("rules").at(at), reader)),
    default: reader.choice("default"),
    fallback: reader.choice("fallback"),
  };
}

function lowerRule(rule: RuleKeys, place: Place, reader: NodeReader<NodeKeys<"gate">>): Rule {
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
  if (rule.matches !== undefined) {
    try {
      compilePattern(rule.matches);
    } catch (error) {
      place.at("matches").error("invalid-pattern", messageOf(error));
    }
    return { choice, matches: rule.matches };
  }
  if (rule.contains !== undefined) return { choice, contains: [rule.contains].flat().map(String) };
  return rule.equals === undefined
    ? { choice, notEmpty: rule.not_empty ?? true }
    : { choice, equals: String(rule.equals) };
}
