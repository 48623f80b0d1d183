import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import { byteLength, type Terms } from "@graph/spec/plan";
import type { ModelCallEvent, ModelErrorEvent, ModelReplyEvent } from "../events.ts";
import type { ModelChunk, ModelRequest, ReplyPart } from "../extensions/provider.ts";
import { textOf } from "./transcript.ts";

/** A server stops an answer a little before its context is quite full. */
const FULL = 0.95;

type Finish = ModelChunk & { type: "finish" };

/** Whether an answer ran into a limit of this many tokens, or may have and nothing tells. */
function ranInto(
  limit: number,
  { reason, usage, mayBeCut }: Finish,
  parts: readonly ReplyPart[],
  terms: Terms,
): boolean {
  // No token is shorter than a byte.
  if (reason !== "length") return mayBeCut === true && byteLength(textOf(parts)) >= limit;
  const { outputLimit } = terms.options;
  if (!usage || usage.outputTokens >= limit) return true;
  const metOptions = outputLimit > 0 && usage.outputTokens >= outputLimit;
  return !metOptions && usage.inputTokens + usage.outputTokens < (terms.facts.context ?? Infinity) * FULL;
}

/** What is wrong with an answer that ended in this way, if anything. */
export function failureOf(
  finish: Finish,
  parts: readonly ReplyPart[],
  terms: Terms,
  {
    request: { maxTokens, facts },
    shrunk,
    advice: onBudget,
  }: { request: ModelRequest; advice?: string } & Pick<ModelCallEvent, "shrunk">,
): ErrorInfo | undefined {
  const { reason, detail: given } = finish;
  const detail = given && given !== "length" ? ` ${given}` : "";
  if (reason === "refusal")
    return { code: "model-refused", message: `The model refused to answer.${detail}` };
  if (reason === "error")
    return { code: "model-failed", message: `The model could not finish its answer.${detail}` };
  if (shrunk && ranInto(shrunk.maxTokens, finish, parts, terms)) {
    const limit = `limits.${shrunk.limit}${shrunk.graph === undefined ? "" : ` of the graph "${shrunk.graph}"`}`;
    const cause =
      shrunk.namespace === undefined
        ? `${limit} left for it. Raise that limit.`
        : `was left for it. ${onBudget}`;
    return {
      code: "budget-exceeded",
      message: `The answer ${reason === "length" ? "was" : "may have been"} cut off at ${shrunk.maxTokens} tokens, which is all that ${cause}`,
    };
  }
  if (reason !== "length") return undefined;
  const advice =
    maxTokens === facts?.maxOutput
      ? `The model gives at most ${maxTokens} tokens, so ask for less.`
      : `Raise max_tokens (now ${maxTokens}), or ask for less.`;
  return { code: "answer-cut", message: `The answer was cut off. ${advice}${detail}` };
}

export function unpricedTier(
  { model, usage }: ModelReplyEvent | ModelErrorEvent,
  cap: string = "limits.max_cost",
): GraphError {
  const tier = JSON.stringify(usage?.serviceTier);
  return new GraphError(
    "unpriced-model",
    `${cap} cannot hold for "${model}", which was served in the tier ${tier} and has no price for it. Under "models", give it options: { service_tier: ${tier} } and the "price" of that tier.`,
  );
}
