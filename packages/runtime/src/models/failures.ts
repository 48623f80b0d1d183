import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import type { ModelCallEvent, ModelErrorEvent, ModelReplyEvent } from "../events.ts";
import type { ModelChunk, ModelRequest } from "../extensions/provider.ts";

/** What is wrong with an answer that ended in this way, if anything. */
export function failureOf(
  { reason, usage, detail: given }: ModelChunk & { type: "finish" },
  { maxTokens, facts }: ModelRequest,
  shrunk: ModelCallEvent["shrunk"],
): ErrorInfo | undefined {
  const detail = given && given !== "length" ? ` ${given}` : "";
  if (reason === "refusal")
    return { code: "model-refused", message: `The model refused to answer.${detail}` };
  if (reason === "error")
    return { code: "model-failed", message: `The model could not finish its answer.${detail}` };
  if (reason !== "length") return undefined;
  // An answer that ended far short of its limit met the end of the context instead.
  if (shrunk && (usage?.outputTokens ?? Infinity) > shrunk.maxTokens / 2) {
    const limit = `limits.${shrunk.limit}${shrunk.graph === undefined ? "" : ` of the graph "${shrunk.graph}"`}`;
    return {
      code: "budget-exceeded",
      message: `The answer was cut off at ${shrunk.maxTokens} tokens, which is all that ${limit} left for it. Raise that limit.`,
    };
  }
  const advice =
    maxTokens === facts?.maxOutput
      ? `The model gives at most ${maxTokens} tokens, so ask for less.`
      : `Raise max_tokens (now ${maxTokens}), or ask for less.`;
  return { code: "answer-cut", message: `The answer was cut off. ${advice}${detail}` };
}

export function unpricedTier({ model, usage }: ModelReplyEvent | ModelErrorEvent): GraphError {
  const tier = JSON.stringify(usage?.serviceTier);
  return new GraphError(
    "unpriced-model",
    `limits.max_cost cannot hold for "${model}", which was served in the tier ${tier} and has no price for it. Under "models", give it options: { service_tier: ${tier} } and the "price" of that tier.`,
  );
}
