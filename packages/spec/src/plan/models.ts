import { getOwn } from "../json/values.ts";
import type { AgentNode, GraphPlan, ModelEntry, ModelFacts, ModelSettings, Price } from "./plan.ts";
import { listPrice } from "./prices.ts";

type Models = GraphPlan["models"];

/** Only the first slash divides: a model's own name may have more. */
export function splitModel({
  provider,
  model,
}: Pick<ModelEntry, "provider" | "model">): [provider: string, model: string] {
  const slash = model.indexOf("/");
  return provider === undefined
    ? [model.slice(0, Math.max(slash, 0)), model.slice(slash + 1)]
    : [provider, model];
}

/** `name` is an alias or `provider/model`. */
export const modelEntry = (name: string, models: Models): ModelEntry =>
  getOwn(models, name) ?? { model: name };

/** A price given under any alias holds for the same model under its own name. The list is for the vendor's own API. */
export function priceOf(entry: ModelEntry, models: Models): Price | undefined {
  const identity = (other: ModelEntry): string => `${splitModel(other).join("/")} ${other.baseUrl}`;
  const given =
    entry.price ?? Object.values(models).find((m) => m.price && identity(m) === identity(entry))?.price;
  return given ?? (entry.baseUrl === undefined ? listPrice(...splitModel(entry), entry.options) : undefined);
}

export function factsOf({ context }: ModelEntry): ModelFacts {
  return context === undefined ? {} : { context };
}

/** For the model and each fallback, the names that it can stand for: a template may give any alias. */
export function modelChoices({ model, fallbackModels = [] }: ModelSettings, models: Models): string[][] {
  return [model, ...fallbackModels].map((name) => {
    if (name === undefined) return [];
    return name.includes("{{") ? Object.keys(models) : [name];
  });
}

/** Tools that the vendor runs itself are given in `options`. They add to the prompt, and may pause a turn. */
export function hasVendorTools(settings: ModelSettings, models: Models): boolean {
  return modelChoices(settings, models).some((names) =>
    names.some((name) => getOwn(models, name)?.options?.tools !== undefined),
  );
}

/** An agent without tools has nothing to come back from, so it gets one turn. */
export function turnsOf(agent: AgentNode, models: Models): number {
  return agent.tools.length > 0 || hasVendorTools(agent, models) ? agent.maxTurns : 1;
}
