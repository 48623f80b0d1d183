import { listedModel, makersModel } from "./listed-models.ts";
import { splitModel } from "./models.ts";
import type { ModelEntry, ModelFacts } from "./plan.ts";

/** Unlike a price, a fact goes with the model, whatever address serves it. The entry's own `context` wins. */
export function factsOf(entry: ModelEntry): ModelFacts {
  const [provider, named] = splitModel(entry);
  const model = typeof entry.options?.model === "string" ? entry.options.model : named;
  const facts = { ...makersModel(model)?.facts, ...listedModel(provider, model)?.facts };
  // xAI applies the limit of a request to the visible output only.
  const isGrok = provider === "xai" || /(^|\/)grok-/.test(model);
  if (isGrok && facts.thinking !== "none" && !/non-reasoning|grok-2|grok-3(?!-mini)/.test(model))
    facts.thinksWithoutLimit = true;

  const { context } = entry;
  if (context === undefined) return facts;
  const { maxInput, maxOutput, ...rest } = facts;
  return {
    ...rest,
    context,
    ...(maxInput !== undefined && maxInput < context && { maxInput }),
    ...(maxOutput !== undefined && { maxOutput: Math.min(maxOutput, context) }),
  };
}
