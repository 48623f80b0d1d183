import { extraCallsOf, roomOf, SUMMARY_TOKENS } from "../plan/fitting.ts";
import { hasVendorTools, modelChoices, modelEntry } from "../plan/models.ts";
import { optionEffects } from "../plan/option-effects.ts";
import type { GraphPlan, ModelSettings, NodeBase, PromptSettings } from "../plan/plan.ts";
import { priceOf } from "../plan/prices.ts";
import { ALLOWANCE, byteLength } from "../plan/tokens.ts";
import { termsOf, type WorstCall, worstCall } from "../plan/worst-call.ts";
import { sum } from "./amounts.ts";
import {
  CHARACTER_BYTES,
  largerCall,
  type ModelCalls,
  type ModelUse,
  NO_CALL,
  type Surroundings,
  type Unknown,
} from "./model-calls.ts";

// Bounds on calls to chat models, which are priced by the token. No token is shorter than a byte, so bytes bound tokens.

/** An answer that is sent back, perhaps to another model, is taken to count as up to this many times its tokens. */
const RESENT_GROWTH = 4;
/** The bytes of the runtime's own words in a prompt: how to choose, or how to repair. */
export const WORDING = 200;
const IMAGE = /^(?!.*\{\{)[^?]*\.(png|jpe?g|gif|webp)$/is;

/** Calls after so many count as much as the last, so that the work does not grow with a node's `repairs`. */
const MOST_SIZED_APART = 16;

/** The most input tokens of an attempt's first call, and the most that each call has more than the one before. */
interface InputSizes {
  first: number;
  growth: number;
}

/** Why only a model's context bounds the input, and the key that would bound it without that. */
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
  inputTokens(node: Node, attempt: Attempt): InputSizes | UnknownInput;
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
  input: InputSizes | UnknownInput,
  { models }: GraphPlan,
): ModelUse {
  const use: ModelUse = { modelCalls: 0, tokens: 0, cost: 0, rate: 0, largest: NO_CALL, unknown: [] };
  // Each call may fail on one model after another, at full cost.
  for (const names of modelChoices(settings, models)) {
    const choices = (names.length > 0 ? names : [undefined]).map((name) =>
      useOfModel(name, models, settings, calls, input),
    );
    use.modelCalls += Math.max(...choices.map(({ modelCalls }) => modelCalls));
    use.tokens += Math.max(...choices.map(({ tokens }) => tokens));
    use.cost += Math.max(...choices.map(({ cost }) => cost));
    use.rate = Math.max(use.rate, ...choices.map(({ rate }) => rate));
    use.largest = choices.map(({ largest }) => largest).reduce(largerCall, use.largest);
    use.fillsContext ||= choices.some(({ fillsContext }) => fillsContext);
    for (const gap of choices.flatMap(({ unknown }) => unknown))
      if (!use.unknown.some(({ reason }) => reason === gap.reason)) use.unknown.push(gap);
  }
  return use;
}

function useOfModel(
  name: string | undefined,
  models: GraphPlan["models"],
  settings: ModelSettings,
  calls: number,
  sizes: InputSizes | UnknownInput,
): ModelUse {
  const terms = termsOf(modelEntry(name ?? "", models), models);
  const isSized = "first" in sizes;
  const nth = (position: number, maxTokens = settings.maxTokens): WorstCall =>
    worstCall(terms, {
      input: isSized ? sizes.first + position * sizes.growth : Infinity,
      maxTokens,
      mayCache: true,
      mayHaveAudio: !isSized,
    });
  const last = nth(Math.max(0, calls - 1));
  const fits =
    isSized &&
    terms.facts.context !== undefined &&
    sizes.first + calls * sizes.growth <= roomOf(settings, terms.facts).mark;
  const { summaries, resends } =
    name === undefined || fits ? { summaries: 0, resends: 0 } : extraCallsOf(settings, models, terms.facts);
  const use: ModelUse = {
    modelCalls: calls + summaries + resends,
    tokens: 0,
    cost: 0,
    // No number of tokens bounds a fee.
    rate: last.fees > 0 ? Infinity : Math.max(last.inputRate, last.outputRate),
    largest: last,
    fillsContext: !isSized || last.openEnd !== undefined,
    unknown: [],
  };
  if (last.tokens === Infinity) {
    const open = isSized ? unlimitedInput(`calls "${name}", ${last.openEnd}`) : sizes;
    use.unknown.push({ bound: "tokens", ...open });
  } else {
    const apart = isSized ? Math.min(calls, MOST_SIZED_APART) : 0;
    for (let position = 0; position <= apart; position++) {
      const [{ tokens, cost }, times] = position < apart ? [nth(position), 1] : [last, calls - apart];
      use.tokens += times * tokens;
      use.cost += times * cost;
    }
    // A request that is refused may be billed, and may be one for a summary. None is longer than a turn after the last.
    const extras = [
      [summaries, SUMMARY_TOKENS],
      [resends, Math.max(settings.maxTokens, SUMMARY_TOKENS)],
    ] as const;
    for (const [times, maxTokens] of extras.filter(([count]) => count > 0)) {
      const { tokens, cost } = nth(calls, maxTokens);
      use.largest = largerCall(use.largest, { tokens, cost });
      use.tokens += times * tokens;
      use.cost += times * cost;
    }
  }
  if (name === undefined) use.unknown.push({ bound: "cost", key: "model", reason: "names no model" });
  else if (!terms.tariff)
    use.unknown.push({ bound: "cost", key: "price", reason: `calls "${name}", which has no price` });
  return use;
}

/** The bytes that it takes to list a node's choices with their descriptions. */
export const choicesBytes = ({ choices = [] }: NodeBase): number =>
  sum(choices, ({ name, description }) => byteLength([name, description]));

/** A model's `options` may raise the node's limit. */
function longestAnswer(settings: ModelSettings, { models }: GraphPlan): number {
  const raised = modelChoices(settings, models)
    .flat()
    .map((name) => optionEffects(modelEntry(name, models).options).outputLimit);
  return Math.min(Math.max(settings.maxTokens, ...raised), Number.MAX_SAFE_INTEGER);
}

/** For a node whose prompts are in its plan. `schema` is the size in bytes of the schema that its answer must fit. */
export function chatInputTokens(
  node: NodeBase & PromptSettings & { tools?: readonly string[] },
  { calls, around, visits }: Attempt,
  schema: number,
): InputSizes | UnknownInput {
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
  const answer = ALLOWANCE.message + longestAnswer(node, around.graph) * RESENT_GROWTH;
  const repair = answer + ALLOWANCE.message + ALLOWANCE.complaint * CHARACTER_BYTES + WORDING + schema;
  const earlierVisits = node.resident ? Math.min(visits - 1, node.keepLast ?? Infinity) : 0;
  const earlier = earlierVisits * (opening + (calls - 1) * repair + answer);
  const longestExamples = (node.examples ?? [])
    .map((each) => byteLength(each.prompt) + byteLength(each.answer))
    .sort((a, b) => b - a)
    .slice(0, node.maxExamples);
  const examples = sum(
    longestExamples,
    (bytes) => 2 * ALLOWANCE.message + bytes + (guidance && guidance + WORDING),
  );
  const head = ALLOWANCE.request + system + (schema && schema + ALLOWANCE.toolsOrSchema) + examples;
  const first = head + earlier + opening;
  // Each call sends all of the call before it, and one repair more.
  return { first, growth: repair };
}
