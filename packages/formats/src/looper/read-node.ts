import { didYouMean, messageOf } from "@graph/spec/errors";
import type { Place } from "@graph/spec/internal";
import { getOwn, isList, type JsonObject } from "@graph/spec/json";
import { Fields, warnOfBoolean, wordOf } from "./fields.ts";
import { asksModel, type LooperNode, MATCHERS, type NodeSettings, type Rule } from "./graph.ts";
import { compileSearch } from "./python/pattern.ts";
import { isTruthy, type PythonValue, plain, str } from "./python/values.ts";

const SHARED_KEYS = ["model", "max_tokens", "effort", "max_visits", "system", "keep_last", "max_input_chars"];
const NODE_KEYS = [
  ...["id", "type", "title", "prompt", "join", "writes_state", "state_append", "state_limit"],
  ...["mode", "thinking", "output_schema", "label_from", "op", "separator"],
  ...["choices", "on_exhausted", "rules", "default", "source"],
  ...SHARED_KEYS,
];
const TYPES = ["input", "agent", "gate", "transform", "output"];
const MODES: Record<string, string[]> = { agent: ["ephemeral", "resident"], gate: ["llm", "predicate"] };
const OPS = ["concat", "first", "last", "template", "json"];

type Defaults = Pick<
  LooperNode,
  "model" | "maxTokens" | "effort" | "maxVisits" | "system" | "keepLast" | "maxInputChars"
>;

export function readDefaults(top: Fields): Defaults {
  const fields = new Fields(top.get("defaults"), top.place.at("defaults"), '"defaults"', SHARED_KEYS);
  return {
    model: fields.word("model") || undefined,
    maxTokens: positive(fields, "max_tokens"),
    effort: fields.word("effort") || undefined,
    maxVisits: Math.min(Math.trunc(fields.number("max_visits") ?? 3), Number.MAX_SAFE_INTEGER),
    system: fields.text("system"),
    keepLast: positive(fields, "keep_last"),
    maxInputChars: positive(fields, "max_input_chars"),
  };
}

/** Anything else means that there is no such setting. */
function positive(fields: Fields, key: string): number | undefined {
  const number = Math.floor(fields.number(key) ?? 0);
  return number > 0 && Number.isFinite(number) ? number : undefined;
}

export function readNode(
  value: PythonValue,
  place: Place,
  defaults: Defaults,
  maxNodeVisits: number,
): LooperNode {
  const fields = new Fields(value, place, "A node", NODE_KEYS);
  fields.require("id", 'A node needs an "id".');
  const type = fields.oneOf("type", TYPES) ?? "agent";
  const modes = getOwn(MODES, type);
  const hasLabel = type === "agent" || type === "transform";
  const schema = modes && fields.mapping("output_schema");
  const node: LooperNode = {
    id: fields.text("id") ?? "",
    type,
    title: fields.caption("title") || undefined,
    join: fields.oneOf("join", ["all", "any"]) ?? "all",
    mode: modes && (fields.oneOf("mode", modes) ?? modes[0]),
    prompt: fields.text("prompt") || undefined,
    system: modes && (fields.text("system") ?? defaults.system),
    model: (modes && fields.word("model")) || defaults.model,
    maxTokens: (modes && positive(fields, "max_tokens")) ?? defaults.maxTokens,
    effort: (modes && fields.word("effort")) || defaults.effort,
    thinking: fields.has("thinking") ? isTruthy(fields.get("thinking")) : undefined,
    schema: schema && isTruthy(schema) ? (plain(schema) as JsonObject) : undefined,
    maxInputChars: fields.count("max_input_chars") ?? defaults.maxInputChars,
    keepLast: fields.count("keep_last") ?? defaults.keepLast,
    labelFrom: (hasLabel && fields.text("label_from")) || undefined,
    maxVisits: fields.count("max_visits") ?? (type === "gate" ? defaults.maxVisits : maxNodeVisits),
    writes: readWrite(fields),
    op: (type === "transform" ? fields.oneOf("op", OPS) : undefined) ?? "concat",
    separator: (type === "transform" ? fields.text("separator") : undefined) ?? "\n\n",
    ...(type === "gate" ? readGate(fields) : refuseGateKeys(fields)),
    incoming: [],
    outgoing: [],
    place,
  };
  if ((asksModel(node) || node.op === "template") && !node.prompt) {
    const other = node.mode === "predicate" ? ', or a "default", for when no rule matches' : "";
    if (!place.at("prompt").damaged)
      place.at("prompt").error("missing-key", `This ${type} needs a "prompt"${other}.`);
  }
  return node;
}

function readWrite(fields: Fields): NodeSettings["writes"] {
  const key = fields.text("writes_state");
  const append = isTruthy(fields.get("state_append"));
  const limit = fields.count("state_limit");
  if (append) fields.require("writes_state", '"state_append" needs "writes_state", the key to append to.');
  if (key?.startsWith("_"))
    fields.place
      .at("writes_state")
      .error("invalid-value", "Keys that begin with _ are the engine's. Rename this one.");
  return key ? { key, append, limit } : undefined;
}

type GateKeys = Pick<NodeSettings, "choices" | "onExhausted" | "default" | "source" | "rules">;

function refuseGateKeys(fields: Fields): GateKeys {
  const given = { rules: isTruthy(fields.get("rules")), default: fields.get("default") !== undefined };
  for (const key of ["rules", "default"] as const)
    if (given[key]) fields.place.at(key).error("unknown-key", `Only a gate takes "${key}".`, { key: true });
  return { choices: [], rules: [] };
}

function readGate(fields: Fields): GateKeys {
  const { place } = fields;
  const choices = fields.list("choices").flatMap(([value, at]) => wordOf(value, at) ?? []);
  if (choices.length < 2 && !place.at("choices").damaged)
    place.at("choices").error("invalid-value", 'A gate needs two or more "choices".');
  const choiceAt = (holder: Fields, key: string): string | undefined => {
    const choice = holder.word(key);
    if (choice && choices.length > 0 && !choices.includes(choice)) {
      const message = `"${choice}" is not one of the gate's choices.${didYouMean(choice, choices)}`;
      holder.place.at(key).error("unknown-choice", message);
    }
    return choice;
  };
  fields.require(
    "on_exhausted",
    'A gate needs "on_exhausted", the choice to force once its visits are spent.',
  );

  const written = fields.list("rules");
  const isPredicate = fields.get("mode") === "predicate";
  if (isPredicate && written.length === 0 && !place.at("rules").damaged)
    place.at("mode").error("missing-key", 'A predicate gate needs "rules".');
  if (!isPredicate && written.length > 0)
    place
      .at("rules")
      .error("missing-key", '"rules" apply only with "mode: predicate". Add that.', { key: true });
  const rules = written.flatMap(([value, at]) => {
    const rule = new Fields(value, at, "A rule", [...MATCHERS, "choice"]);
    rule.require("choice", 'A rule needs a "choice".');
    return readRule(rule, choiceAt(rule, "choice") ?? "");
  });
  return {
    choices,
    onExhausted: choiceAt(fields, "on_exhausted"),
    default: choiceAt(fields, "default") || undefined,
    source: fields.text("source"),
    rules,
  };
}

function readRule(rule: Fields, choice: string): Rule[] {
  const [matcher, another] = MATCHERS.filter((name) => rule.has(name));
  if (!matcher || another) {
    if (!rule.place.damaged)
      rule.place.error("invalid-value", `A rule takes exactly one of ${MATCHERS.join(", ")}.`);
    return [];
  }
  const value = rule.get(matcher) ?? null;
  const place = rule.place.at(matcher);
  if (matcher === "contains" || matcher === "equals") {
    for (const [index, item] of (isList(value) ? value : [value]).entries())
      if (typeof item === "boolean") warnOfBoolean(item, isList(value) ? place.at(index) : place);
  }
  try {
    if (matcher === "matches") compileSearch(str(value));
  } catch (error) {
    place.error("invalid-pattern", messageOf(error));
  }
  return [{ choice, matcher, value }];
}
