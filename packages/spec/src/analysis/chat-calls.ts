import { hasVendorTools, modelChoices, modelEntry } from "../plan/models.ts";
import type { GraphPlan, ModelSettings, NodeBase, PromptSettings } from "../plan/plan.ts";
import { priceOf } from "../plan/prices.ts";
import { ALLOWANCE, byteLength } from "../plan/tokens.ts";
import { sum } from "./amounts.ts";
import {
  CHARACTER_BYTES,
  type ModelCalls,
  type ModelUse,
  type Surroundings,
  type Unknown,
} from "./model-calls.ts";

// Bounds on calls to chat models, which are priced by the token. No token is shorter than a byte, so bytes bound tokens.

/** An answer that is sent back, perhaps to another model, is taken to count as up to this many times its tokens. */
const RESENT_GROWTH = 4;
/** The bytes of the runtime's own words in a prompt: how to choose, or how to repair. */
export const WORDING = 200;
const IMAGE = /^(?!.*\{\{).*\.(png|jpe?g|gif|webp)$/is;

/** Why the input has no bound, and the key that would give it one. */
type UnknownInput = Pick<Unknown, "key" | "reason">;

export const unlimitedInput = (reason: string): UnknownInput => ({ key: "limits.max_tokens", reason });

interface Attempt {
  calls: number;
  around: Surroundings;
  /** It matters to a resident node, which sends its earlier visits again. */
  visits: number;
}

/** How one type of node talks to a chat model. */
interface Chat<Node> {
  /** Undefined if this node never does. */
  settings(node: Node): ModelSettings | undefined;
  /** The most calls to one model in one attempt. */
  calls(node: Node, graph: GraphPlan): number;
  /** The most input tokens of all those calls together. */
  inputTokens(node: Node, attempt: Attempt): number | UnknownInput;
}

export function chatCalls<Node>(chat: Chat<Node>): ModelCalls<Node> {
  return {
    most(node, around, visits) {
      const settings = chat.settings(node);
      if (!settings) return undefined;
      const calls = chat.calls(node, around.graph);
      return useOf(settings, calls, chat.inputTokens(node, { calls, around, visits }), around.graph);
    },

    unpriced(node, { models }) {
      const settings = chat.settings(node);
      return (settings ? modelChoices(settings, models) : []).flatMap((names, position) => {
        const name = names.find((candidate) => !priceOf(modelEntry(candidate, models), models));
        return name === undefined ? [] : { key: position === 0 ? "model" : "fallback_models", name };
      });
    },
  };
}

function useOf(
  settings: ModelSettings,
  calls: number,
  input: number | UnknownInput,
  { models }: GraphPlan,
): ModelUse {
  const use: ModelUse = { modelCalls: 0, tokens: 0, cost: 0, rate: 0, unknown: [] };
  if (typeof input !== "number") use.unknown.push({ bound: "tokens", ...input });
  const [inputTokens, outputTokens] = [typeof input === "number" ? input : 0, calls * settings.maxTokens];

  // Each call may fail on one model after another, at full cost.
  for (const names of modelChoices(settings, models)) {
    use.modelCalls += calls;
    use.tokens += inputTokens + outputTokens;
    if (names.length === 0) use.unknown.push({ bound: "cost", key: "model", reason: "names no model" });
    const costs = names.map((name) => {
      const price = priceOf(modelEntry(name, models), models);
      if (!price)
        use.unknown.push({ bound: "cost", key: "price", reason: `calls "${name}", which has no price` });
      const { input: fresh = 0, cachedInput = 0, output = 0 } = price ?? {};
      use.rate = Math.max(use.rate, Math.max(fresh, cachedInput, output) / 1e6);
      return inputTokens * Math.max(fresh, cachedInput) + outputTokens * output;
    });
    use.cost += Math.max(0, ...costs) / 1e6;
  }
  return use;
}

/** The bytes that it takes to list a node's choices with their descriptions. */
export const choicesBytes = ({ choices = [] }: NodeBase): number =>
  sum(choices, ({ name, description }) => byteLength([name, description]));

/** For a node whose prompts are in its plan. `schema` is the size in bytes of the schema that its answer must fit. */
export function chatInputTokens(
  node: NodeBase & PromptSettings & { tools?: readonly string[] },
  { calls, around, visits }: Attempt,
  schema: number,
): number | UnknownInput {
  const { attach = [], tools = [], maxInputChars = Infinity } = node;
  if (tools.length > 0 || hasVendorTools(node, around.graph.models))
    return unlimitedInput("reads tool results of any size");
  if (node.history !== undefined) return unlimitedInput("reads a history of any size");
  if (!attach.every((path) => IMAGE.test(path))) return unlimitedInput("attaches files of any size");
  const system = around.textSize(node.system);
  if (system === Infinity)
    return { key: "system", reason: "has a system prompt with text of any size in it" };
  const prompt = Math.min(around.textSize(node.prompt), maxInputChars * CHARACTER_BYTES);
  if (prompt === Infinity) return { key: "max_input_chars", reason: "has a prompt of any size" };

  const guidance = choicesBytes(node);
  const opening =
    ALLOWANCE.message + prompt + attach.length * ALLOWANCE.image + (guidance && guidance + WORDING);
  const answer = ALLOWANCE.message + node.maxTokens * RESENT_GROWTH;
  const repair = answer + ALLOWANCE.message + ALLOWANCE.complaint * CHARACTER_BYTES + WORDING + schema;
  const earlierVisits = node.resident ? Math.min(visits - 1, node.keepLast ?? Infinity) : 0;
  const earlier = earlierVisits * (opening + (calls - 1) * repair + answer);
  const first = ALLOWANCE.request + system + (schema && schema + ALLOWANCE.toolsOrSchema) + earlier + opening;
  // Each call sends all of the call before it, and one repair more.
  return calls * first + ((calls * (calls - 1)) / 2) * repair;
}
