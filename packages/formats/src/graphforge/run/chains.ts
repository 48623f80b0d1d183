import type { Exchange, Exchanged, FormatContext, JsonSchema } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { getOwn, type Json, toText } from "@graph/spec/json";
import type { ChainStep } from "../lower/steps.ts";
import type { Model } from "../model.ts";
import { fillPrompt } from "../prompt.ts";
import { asTranscript, forModel, toMessages } from "./messages.ts";
import type { Chain, ChainInput, Message } from "./types.ts";

type Variables = Readonly<Record<string, unknown>>;

/** One call, with a turn to spare: the last turn of an exchange has no tools. */
export function exchangeWith({ provider, name, temperature }: Model): Partial<Exchange> {
  return { model: `${provider}/${name}`, temperature, turns: 2, runsTools: false, keepsCutText: false };
}

export function variableText(name: string, value: unknown): string {
  return name === "messages" && Array.isArray(value)
    ? asTranscript(toMessages(value))
    : toText(value as Json);
}

export function openChain(name: string, step: ChainStep, state: Variables, context: FormatContext): Chain {
  const ask = async (input: ChainInput, output?: JsonSchema): Promise<Exchanged> => {
    const question = compose(name, step.prompt, input, state);
    return context.converse({
      ...exchangeWith(step.model),
      ...question,
      tools: output ? [] : step.tools,
      output,
    });
  };
  const chain: Chain = {
    invoke: async (input) => (await ask(input)).text,
    json: async (input, schema) => (await ask(input, schema as JsonSchema)).value,
    async reply(input): Promise<Message> {
      const { text, toolCalls } = await ask(input);
      return { role: "assistant", content: text, ...(toolCalls.length > 0 && { tool_calls: toolCalls }) };
    },
  };
  const { code } = step;
  return code === undefined
    ? chain
    : { ...chain, invoke: async (input) => (await context.code(code))(input, chain) };
}

/** A variable that the input lacks comes from the state. What the prompt does not use goes into the user's message. */
function compose(
  chain: string,
  template: string,
  given: ChainInput,
  state: Variables,
): Pick<Exchange, "prompt" | "system" | "history"> {
  let variables = (given ?? {}) as Variables;
  if (typeof given !== "object") variables = { input: given };
  else if (Array.isArray(given)) variables = { messages: given };

  const used = new Set<string>();
  const filled = fillPrompt(template, (name) => {
    const value = getOwn(variables, name) ?? getOwn(state, name);
    if (value === undefined && !Object.hasOwn(variables, name))
      throw new GraphError(
        "invalid-call",
        `The prompt of the chain "${chain}" needs {${name}}. Pass it in the input.`,
      );
    used.add(name);
    return variableText(name, value);
  });
  const { system, history } = forModel(used.has("messages") ? [] : toMessages(variables.messages));
  const rest = Object.entries(variables).filter(
    ([name]) => !used.has(name) && name !== "messages" && name !== "input",
  );
  const lines = rest.map(([name, value]) => `${name}: ${toText(value as Json)}`);
  const prompt = [toText(variables.input as Json), ...lines].filter(Boolean).join("\n\n");
  // Every provider needs a user's message.
  if (prompt === "" && history.length === 0) return { prompt: filled, system: system.join("\n\n") };
  return { prompt, history, system: [filled, ...system].join("\n\n") };
}
