import { getOwn } from "../json/values.ts";
import type { AgentNode, GraphPlan, ModelEntry, ModelSettings } from "./plan.ts";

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

/** For the model and each fallback, the names that it can stand for: a template may give any alias. */
export function modelChoices(
  { model, fallbackModels = [] }: Pick<ModelSettings, "model" | "fallbackModels">,
  models: Models,
): string[][] {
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
