import type { FormatContext, Message } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { getOwn, isObject, type Json, type JsonObject } from "@graph/spec/json";
import type { Supervision } from "../lower/steps.ts";
import { fillPrompt } from "../prompt.ts";
import { exchangeWith, variableText } from "./chains.ts";

const FINISH = "__end__";

/** Asks the model which agent goes next. An answer that names none is sent back once. */
export async function decide(
  { model, field, routes, prompt = "You supervise a team of agents." }: Supervision,
  state: JsonObject,
  messageField: string | undefined,
  context: FormatContext,
): Promise<string> {
  // A placeholder names the first agent every time, and a loop would never end.
  if (context.isDryRun && context.visit > 1) return FINISH;
  const names = [...new Set([...routes.map(({ name }) => name), FINISH])];
  const variable = (name: string): string => {
    if (Object.hasOwn(state, name)) return variableText(name, state[name]);
    return name === "routes_to" ? routes.map((route) => route.name).join(", ") : `{${name}}`;
  };
  const system = [
    fillPrompt(prompt, variable),
    "Choose who acts next:",
    ...routes.map(({ name, description }) => (description ? `- ${name}: ${description}` : `- ${name}`)),
    `- ${FINISH}: no agent is needed`,
    `Answer with JSON alone: ${JSON.stringify({ [field]: "<name>" })}`,
  ].join("\n");
  const output = {
    type: "object",
    properties: { [field]: { type: "string", enum: names } },
    required: [field],
    additionalProperties: false,
  };

  // As history it is not journalled, and it follows from what is.
  const history: Message[] = [{ role: "user", content: requestIn(state, field, messageField) }];
  let complaint = "";
  for (let isRepair = false; ; isRepair = true) {
    const exchange = {
      ...exchangeWith(model),
      prompt: complaint,
      system,
      history,
      output,
      checks: false,
      tools: [],
    };
    const { text } = await context.converse(exchange);
    const route = routeIn(text, field, names);
    if (route !== undefined) return route;
    const options = names.join(", ");
    if (isRepair)
      throw new GraphError(
        "invalid-output",
        `The supervisor's model answered ${JSON.stringify(text.slice(0, 200))}, which is none of ${options}.`,
      );
    history.push({ role: "assistant", content: text || "(nothing)" });
    complaint = `That names no agent. Choose one of: ${options}.`;
  }
}

/** The conversation; or without one, the rest of the state. */
function requestIn(state: JsonObject, field: string, messageField: string | undefined): string {
  const conversation =
    messageField === undefined ? "" : variableText("messages", getOwn(state, messageField));
  const { [field]: _route, ...rest } = state;
  return conversation || JSON.stringify(rest);
}

/** Takes JSON, also inside prose or a code fence, or the bare name. */
function routeIn(text: string, field: string, names: string[]): string | undefined {
  let answer: Json = text;
  try {
    const parsed: Json = JSON.parse(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
    if (isObject(parsed)) answer = getOwn(parsed, field) ?? parsed.next ?? parsed.choice ?? null;
  } catch {
    // It may be the name alone.
  }
  const word = String(answer)
    .trim()
    .replace(/^["'`*]+|["'`*.]{1,8}$/g, "")
    .toLowerCase();
  const named = names.find((name) => name === answer) ?? names.find((name) => name.toLowerCase() === word);
  return named ?? (word === "end" || word === "finish" ? FINISH : undefined);
}
