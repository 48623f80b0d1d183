import { compilePattern } from "@graph/spec/internal";
import { isList, isObject, type Json, type JsonObject } from "@graph/spec/json";
import { access, declares, literal, type Translator } from "./convert-templates.ts";
import { asksModel, type LooperNode, type Rule } from "./graph.ts";
import { effortOf, modelOf } from "./lower.ts";
import { byCodePoint } from "./python/text.ts";
import { isTruthy, str } from "./python/values.ts";
import { needlesOf } from "./rules.ts";
import { answerSchema } from "./schema.ts";

export type Keys = Record<string, Json | undefined>;

/** A node's type and the keys that belong to it. */
export function ownKeys(node: LooperNode, names: Translator): Keys {
  const { type, mode, prompt, keepLast } = node;
  const text = prompt === undefined ? undefined : names.text(prompt, node);
  if (type === "gate") return { type, ...gateKeys(node, names), ...modelKeys(node, names) };
  if (type === "agent") {
    const schema = answerSchema(node);
    const resident = mode === "resident" && { mode, keep_last: keepLast };
    return { type, ...resident, ...modelKeys(node, names), output: schema && fieldsOf(schema) };
  }
  if (type === "input") return { type: "transform", value: text ?? "{{ input.task }}" };
  if (type === "transform") return { type, value: node.op === "template" ? text : combined(node, names) };
  const value = text ?? `{{ ${names.inputOf(node)} }}`;
  return { type, value: value === "{{ previous }}" ? undefined : value };
}

function modelKeys(node: LooperNode, names: Translator): Keys {
  if (!asksModel(node) || node.rules.some(isCatchAll)) return {};
  const { prompt = "", system, maxTokens, maxInputChars, thinking } = node;
  const isAnthropic = modelOf(node).startsWith("anthropic/");
  return {
    model: modelOf(node),
    effort: effortOf(node) ?? (isAnthropic ? "high" : undefined),
    thinking: thinking ?? (isAnthropic || undefined),
    max_tokens: maxTokens === 8000 ? undefined : maxTokens,
    max_input_chars: maxInputChars,
    system: system ? names.text(system, node) : undefined,
    prompt: names.text(prompt, node),
  };
}

const isCatchAll = ({ matcher, value }: Rule): boolean => matcher === "always" && isTruthy(value);

function gateKeys(node: LooperNode, names: Translator): Keys {
  const { id, mode, schema, source = "{{ input }}" } = node;
  if (schema)
    names.lost.add(`The "output_schema" of "${id}" is left out: a gate gives a choice and a reason.`);
  if (mode !== "predicate") return {};
  const last = node.rules.findIndex(isCatchAll);
  const reachable = last < 0 ? node.rules : node.rules.slice(0, last);
  const rules = reachable.flatMap((rule) => ruleOf(rule, id, names));
  const tested = names.text(source, node);
  return {
    ...(rules.length > 0 && { source: tested === "{{ previous }}" ? undefined : tested, rules }),
    default: node.rules[last]?.choice ?? node.default,
  };
}

function ruleOf(rule: Rule, id: string, { lost }: Translator): JsonObject[] {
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
    lost.add(`The rule /${str(value)}/ of "${id}" is left out: RE2 cannot say it.`);
    return [];
  }
  if (/\\[wdsb]/i.test(matches))
    lost.add(`In the patterns of "${id}", \\w, \\d, \\s and \\b know only ASCII.`);
  return [{ matches, choice }];
}

function combined(node: LooperNode, names: Translator): Json {
  const { op, join, separator } = node;
  const senders = names.sendersOf(node);
  if (op === "json")
    return Object.fromEntries(senders.map((from) => [from.id, `{{ ${names.valueOf(from, node)} }}`]));
  if (senders.length === 1 || join === "any") return `{{ ${names.inputOf(node)} }}`;
  const texts = senders
    .sort((a, b) => byCodePoint(a.id, b.id))
    .map((from) => `{{ ${names.textOf(from, node)} }}`);
  if (op !== "concat") return texts.at(op === "first" ? 0 : -1) as string;
  names.lost.add(`"${node.id}" no longer skips empty texts.`);
  return texts.join(literal(separator));
}

/** The gate that routes on an agent's or a transform's label. */
export function routerKeys(node: LooperNode, labels: string[], otherwise: string, names: Translator): Keys {
  const [root, ...path] = node.labelFrom?.split(".") ?? [];
  const isKnown = root === "text" ? path.length === 0 : root === "data" && declares(answerSchema(node), path);
  names.lost.add(
    isKnown
      ? `The label of "${node.id}" is now read by a gate, which ignores case and outer spaces.`
      : `The label of "${node.id}" is not in its "output_schema", so no edge with "when" is taken.`,
  );
  return {
    type: "gate",
    source: isKnown ? `{{ ${access(names.valueOf(node), path)} }}` : "",
    rules: labels.map((label) => ({ equals: label, choice: label })),
    default: otherwise,
  };
}

function fieldsOf({ properties, required }: JsonObject): JsonObject {
  const isRequired = (name: string): boolean => isList(required) && required.includes(name);
  const entries = Object.entries(isObject(properties) ? properties : {});
  return Object.fromEntries(
    entries.map(([name, schema]) => [isRequired(name) ? name : `${name}?`, fieldOf(schema)]),
  );
}

/** The short spelling, where there is one. */
function fieldOf(schema: Json): Json {
  if (!isObject(schema)) return "any";
  const {
    type,
    enum: values,
    items,
    properties,
    required: _required,
    additionalProperties: _open,
    ...rest
  } = schema;
  const isWords =
    isList(values) && values.length > 1 && values.every((each) => /^[\w-]+$/.test(String(each)));
  if (isObject(properties)) return { type: fieldsOf(schema), ...rest };
  if (Object.keys(rest).length > 0 || (values && !(isWords && type === "string"))) return schema;
  if (isList(values)) return values.join("|");
  if (type !== "array") return isList(type) ? schema : (type ?? "any");
  return [isObject(items) && isObject(items.properties) ? fieldsOf(items) : fieldOf(items ?? null)];
}
