import type { FormatContext } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import type { NodeConfig } from "./graph.ts";
import { dataIn, dataOf, labelOf, type Message, textOf } from "./message.ts";
import { modelDefaults } from "./model-defaults.ts";
import { strip } from "./python/text.ts";
import { dump, mapping, plain } from "./python/values.ts";
import { firstMatch } from "./rules.ts";
import { elide } from "./template.ts";
import { NodeVisit } from "./visit.ts";

/** Every type of node: its own work, then its write to state, then its edges. */
export async function node(config: NodeConfig, context: FormatContext): Promise<Message> {
  const message = await work(new NodeVisit(config, context));
  if (config.writes)
    context.update({ writes: [{ ...config.writes, value: dataOf(message) ?? textOf(message) }] });
  const label = labelOf(config, message);
  if (label !== undefined && config.outgoing.some(({ when }) => when === label)) context.route([label]);
  return message;
}

function work(visit: NodeVisit): Message | Promise<Message> {
  const { type, prompt } = visit.node;
  if (type === "agent") return ask(visit);
  if (type === "gate") return decide(visit);
  if (type === "transform") return transform(visit);
  return visit.render(prompt ?? (type === "input" ? "{{ task }}" : "{{ input }}"));
}

function transform(visit: NodeVisit): string {
  const { op, prompt = "", separator } = visit.node;
  if (op === "template") return visit.render(prompt);
  if (op === "json")
    return dump(
      mapping([...visit.inbox].map(([from, message]) => [from, dataOf(message) ?? textOf(message)])),
      "",
    );
  const texts = visit.texts().map(([, text]) => text);
  return op === "concat" ? texts.filter(Boolean).join(separator) : (texts.at(op === "first" ? 0 : -1) ?? "");
}

async function ask(visit: NodeVisit): Promise<Message> {
  const { node, context } = visit;
  const earlier = node.mode === "resident" ? context.earlier(node.keepLast) : [];
  const answer = await context.converse({
    prompt: elide(visit.render(node.prompt ?? ""), node.maxInputChars),
    system: visit.render(node.system ?? ""),
    history: earlier.map((said) =>
      said.role === "assistant" ? { ...said, content: strip(said.content) } : said,
    ),
    output: node.schema,
    checks: false,
    defaultsFor: modelDefaults,
  });
  const { scripted } = answer;
  if (scripted) return node.schema || scripted.tag === "object" ? withData(answer.text) : answer.text;
  if (!node.schema) return strip(answer.text);

  // A model that is not held to the schema may put its JSON in a code fence.
  const message = withData(strip(strip(answer.text).replace(/^```(?:json)?([\s\S]*)```$/, "$1")));
  if (typeof message !== "string") return message;
  throw new GraphError(
    "invalid-output",
    `The model's answer is not JSON: ${JSON.stringify(elide(message, 200))}`,
  );
}

function withData(text: string): Message {
  const data = dataIn(text);
  return data === undefined ? text : { text, data: plain(data) as JsonObject };
}

async function decide(visit: NodeVisit): Promise<Message> {
  const {
    maxVisits,
    onExhausted = "",
    mode,
    rules,
    source = "{{ input }}",
    default: fallback,
    choices,
  } = visit.node;
  if (visit.context.visit > maxVisits) {
    return {
      text: `Visit budget of ${maxVisits} spent; forcing '${onExhausted}' without asking the model.`,
      data: { choice: onExhausted, reason: "visit budget exhausted" },
      via: "forced",
    };
  }
  if (mode === "predicate") {
    const reason = `no rule matched (${rules.length} tried); using default`;
    const data = firstMatch(rules, visit.render(source)) ?? (fallback && { choice: fallback, reason });
    if (data) return { text: data.reason, data, via: "predicate" };
  }

  const message = await ask(visit);
  const choice = typeof message === "string" ? undefined : message.data.choice;
  if (choices.some((known) => known === choice)) return message;
  const problem =
    choice === undefined
      ? `The gate's answer has no "choice", as { "choice": "${choices[0]}" } has`
      : `The gate chose ${JSON.stringify(choice)}`;
  throw new GraphError("invalid-output", `${problem}. Its choices are: ${choices.join(", ")}.`);
}
