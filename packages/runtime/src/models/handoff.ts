import { GraphError } from "@graph/spec/errors";
import { isObject, type Json, toText } from "@graph/spec/json";
import { type AgentNode, type CompiledNode, handoffToolOf, type ScriptedAnswer } from "@graph/spec/plan";
import type { ToolDefinition } from "../extensions/provider.ts";
import { wireName } from "../tools/names.ts";

/** An agent's choices as tools. A call of one ends its conversation, and is never run. */
export class Handoffs {
  /** The default is not among them: a model that called it would leave the user without an answer. */
  readonly definitions: ToolDefinition[];
  readonly #choices = new Map<string, string>();
  readonly #bare = new Map<string, string>();

  constructor({ choices = [], handoff }: AgentNode) {
    for (const { name } of choices) {
      const tool = wireName(handoffToolOf(name));
      const other = this.#choices.get(tool);
      if (other !== undefined) throw oneName(`the choices "${other}" and "${name}"`);
      this.#choices.set(tool, name);
      this.#bare.set(wireName(name), name);
    }
    this.definitions = choices
      .filter(({ name }) => name !== handoff?.default)
      .map(({ name, description }) => ({
        name: wireName(handoffToolOf(name)),
        description: [`Hands the conversation over to "${name}".`, description].filter(Boolean).join(" "),
        input: { type: "object", properties: {} },
      }));
  }

  /** `tools` are the agent's own, by the names that the model sees. */
  refuseClashes(tools: ReadonlyMap<string, { name: string }>): void {
    for (const { name } of this.definitions) {
      const tool = tools.get(name);
      if (tool) throw oneName(`the tool "${tool.name}" and the choice "${this.#choices.get(name)}"`);
    }
  }

  unknown(name: string | undefined): GraphError {
    const offered = this.definitions.map((each) => each.name).join(", ") || "none";
    return new GraphError(
      "invalid-output",
      `The model called "${name}", which is not one of its handoffs: ${offered}.`,
    );
  }

  /** The choice that a call asks for, if it is not one of `tools`. Small models often give the choice's name alone. */
  choiceOf(name: string, tools: ReadonlyMap<string, unknown>): string | undefined {
    return tools.has(name) ? undefined : (this.#choices.get(name) ?? this.#bare.get(name));
  }
}

function oneName(both: string): GraphError {
  return new GraphError("invalid-tool", `A model would see ${both} under one name. Rename one.`);
}

/** For such an agent, a mock script may give a bare choice, or the result `{ choice, text }`, in place of a reply. */
export function asReply(answer: ScriptedAnswer, { choices, features }: CompiledNode): ScriptedAnswer {
  if (!features.handoff) return answer;
  const plain = features.handoff.default;
  const { value: given, toolCalls = [] } = answer;
  const isBare = typeof given === "string" && toolCalls.length === 0 && choices?.has(given);
  const value: Json | undefined = isBare ? { choice: given } : given;
  if (!isObject(value) || value.choice === undefined) return answer;
  const choice = toText(value.choice);
  if (choice === plain) return { ...answer, value: value.text };
  return {
    ...answer,
    value: value.text,
    toolCalls: [...toolCalls, { name: handoffToolOf(choice), args: {} }],
  };
}
