import { compilePattern } from "@graph/spec/internal";
import type { JsonObject } from "@graph/spec/json";
import { splitModel } from "@graph/spec/plan";
import type { Keys } from "../../converting/syntax.ts";
import { asksModel, type LooperNode, type Rule } from "../graph.ts";
import { effortOf, modelOf } from "../lower.ts";
import { modelDefaults } from "../model-defaults.ts";
import { isTruthy, str } from "../python/values.ts";
import { needlesOf } from "../rules.ts";
import { answerSchema } from "../schema.ts";
import { fieldsOf, schemaAt } from "./fields.ts";
import { type Around, AS_JSON, asText, type Messages } from "./messages.ts";
import { access, type Templates } from "./templates.ts";

/** A node's type and the keys that belong to it. */
export function ownKeys(node: LooperNode, templates: Templates, around: Around): Keys {
  const { id, type, mode, prompt, keepLast, op } = node;
  const { messages } = templates;
  if (type === "gate") return { type, ...gateKeys(node, templates), ...modelKeys(node, templates) };
  if (type === "agent") {
    const schema = answerSchema(node);
    if (schema) messages.list('An answer that does not fit its "output_schema" now fails it.');
    if (mode === "resident" && (around.visits.get(id) ?? 0) > 1)
      messages.list("Its earlier answers are sent back with the white space around them.");
    const resident = mode === "resident" && { mode, keep_last: keepLast };
    return { type, ...resident, ...modelKeys(node, templates), output: schema && fieldsOf(schema) };
  }
  if (type === "transform" && op !== "template") return { type, value: combined(node, messages) };
  const value = templates.text(prompt ?? (type === "input" ? "{{ task }}" : "{{ input }}"), true);
  return type === "output"
    ? { type, value: value === "{{ previous }}" ? undefined : value }
    : { type: "transform", value };
}

const isCatchAll = ({ matcher, value }: Rule): boolean => matcher === "always" && isTruthy(value);

export const callsModel = (node: LooperNode): boolean =>
  asksModel(node) && !node.rules.some(isCatchAll) && node.maxVisits > 0;

function modelKeys(node: LooperNode, templates: Templates): Keys {
  if (!callsModel(node)) return {};
  const { type, prompt = "", system, maxTokens, maxInputChars, thinking } = node;
  const { messages } = templates;
  if (type === "gate")
    messages.list(
      "Its choices are now listed after its prompt. It takes one in any letter case or as a bare word, but none from an answer that is cut off.",
    );
  if (maxInputChars) messages.list("A prompt that is too long is cut at its middle, with a shorter marker.");
  const defaults = modelDefaults(...splitModel({ model: modelOf(node) }));
  return {
    model: modelOf(node),
    effort: effortOf(node) ?? defaults?.effort,
    thinking: thinking ?? defaults?.thinking,
    max_tokens: maxTokens,
    on_max_tokens: type === "gate" ? undefined : "answer",
    max_input_chars: maxInputChars,
    repairs: answerSchema(node) && 0,
    system: system ? templates.text(system) : undefined,
    prompt: templates.text(prompt),
  };
}

function gateKeys(node: LooperNode, templates: Templates): Keys {
  const { mode, schema, source = "{{ input }}", maxVisits, onExhausted } = node;
  if (maxVisits < 1) return { pinned: onExhausted };
  if (schema) templates.messages.list('Its "output_schema" is left out: a gate gives a choice and a reason.');
  if (mode !== "predicate") return {};
  const last = node.rules.findIndex(isCatchAll);
  const reachable = last < 0 ? node.rules : node.rules.slice(0, last);
  const rules = reachable.flatMap((rule) => ruleOf(rule, templates.messages));
  const tested = rules.length > 0 ? templates.text(source) : undefined;
  return {
    ...(rules.length > 0 && { source: tested === "{{ previous }}" ? undefined : tested, rules }),
    default: node.rules[last]?.choice ?? node.default,
  };
}

function ruleOf(rule: Rule, messages: Messages): JsonObject[] {
  const { matcher, value, choice } = rule;
  if (matcher === "contains")
    return needlesOf(rule).length > 0 ? [{ contains: needlesOf(rule), choice }] : [];
  if (matcher === "equals") return [{ equals: str(value).trim(), choice }];
  if (matcher === "not_empty") return [{ not_empty: isTruthy(value), choice }];
  if (matcher === "always") return [];
  const written = str(value).replace(/\\./gs, (pair) => (pair === "\\Z" ? "\\z" : pair));
  const matches = /(?<![[\\])[$^]/.test(written) ? `(?m)${written}` : written;
  try {
    compilePattern(matches);
  } catch {
    messages.list(`The rule /${str(value)}/ is left out: RE2 cannot say it.`);
    return [];
  }
  if (/\\[wdsb]/i.test(matches)) messages.list("In its patterns, \\w, \\d, \\s and \\b know only ASCII.");
  return [{ matches, choice }];
}

function combined({ op, separator }: LooperNode, messages: Messages): string {
  if (op === "concat") return messages.concatenated(separator);
  if (op !== "json") return messages.pick(op === "first" ? "first" : "last");
  messages.list(AS_JSON);
  if (messages.senders.some((sender) => messages.arrived(sender)))
    messages.list("A sender that sent nothing is now there, as null.");
  const entries = messages.senders.map((sender) => {
    const value = answerSchema(sender) ? messages.sent(sender) : messages.sentText(sender, "null");
    return `${JSON.stringify(sender.id)}: ${value}`;
  });
  return `{{ ${asText(`{${entries.join(", ")}}`)} }}`;
}

/** The rules of the gate that routes on an agent's or a transform's label. */
export function labelRules(node: LooperNode, labels: string[], messages: Messages): JsonObject[] {
  const [root, ...path] = node.labelFrom?.split(".") ?? [];
  const schema = root === "data" ? schemaAt(answerSchema(node), path) : undefined;
  const isText = root === "text" && path.length === 0;
  if (!schema && !isText) {
    messages.list('Its label is not in its "output_schema", so no edge with "when" is taken.');
    return [];
  }
  const value = isText ? messages.textOf(node, "previous") : access("previous", path);
  const type = schema ? schema.type : "string";
  if (!["string", "boolean", "integer"].includes(type as string))
    messages.list("Its label is now compared as JSON writes it, and not as Python does.");
  return labels.flatMap((label) => {
    if (type === "boolean")
      return label === "True" || label === "False"
        ? { if: `${value} == ${label.toLowerCase()}`, choice: label }
        : [];
    const text = isText ? value : type === "string" ? `dyn(${value})` : asText(value);
    return { if: `${text} == ${JSON.stringify(label)}`, choice: label };
  });
}
