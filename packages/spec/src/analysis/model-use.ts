import { getOwn } from "../json/values.ts";
import { hasVendorTools, modelChoices, modelEntry, priceOf, turnsOf } from "../plan/models.ts";
import type { AgentNode, CodeNode, GateNode, ModelSettings, PlanNode } from "../plan/plan.ts";
import { ALLOWANCE, byteLength } from "../plan/tokens.ts";
import { sum } from "./counts.ts";
import { CHARACTER_BYTES, type Surroundings, textSize } from "./text-size.ts";

/** Why a bound cannot be known. */
export interface Unknown {
  bound: "modelCalls" | "tokens" | "cost";
  /** The path of the node, such as `reviews/each`. */
  node: string;
  /** The key that would settle it. */
  key: string;
  reason: string;
}

/** The most that one attempt uses. What cannot be known is left out, and named in `unknown`. */
export interface ModelUse {
  modelCalls: number;
  tokens: number;
  cost: number;
  /** USD for its dearest token. */
  rate: number;
  unknown: Omit<Unknown, "node">[];
}

/** An answer that is sent back, perhaps to another model, is taken to count as up to this many times its tokens. */
const RESENT_GROWTH = 4;
/** The runtime's own words in a prompt: how to choose, or how to repair. */
const WORDING = 200;
const IMAGE = /^(?!.*\{\{).*\.(png|jpe?g|gif|webp)$/is;

/** `visits` matters to a resident agent, which resends the earlier ones. */
export function modelUse(node: PlanNode, around: Surroundings, visits: number): ModelUse {
  const { models, tools } = around.graph;
  const settings = settingsOf(node);
  const use: ModelUse = { modelCalls: 0, tokens: 0, cost: 0, rate: 0, unknown: [] };
  const listed = node.type === "tool" ? [node.tool] : node.type === "agent" ? node.tools : [];
  // A handler may call any of the graph's tools.
  const called = node.type === "code" ? Object.keys(tools) : listed;
  if (called.some((name) => getOwn(tools, name)?.source?.kind === "graph"))
    use.unknown.push({
      bound: "modelCalls",
      key: "limits.max_model_calls",
      reason: "calls a graph as a tool",
    });
  if (!settings) return use;

  const asker = node as AgentNode | GateNode | CodeNode;
  const calls = callsOf(asker, around);
  const input =
    asker.type === "code" ? limitless("writes its own prompts") : inputOf(asker, calls, around, visits);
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

/** Undefined if the node never calls a model. */
export function settingsOf(node: PlanNode): AgentNode | GateNode | CodeNode["calls"] {
  if (node.type === "code") return node.calls;
  if (node.type !== "gate") return node.type === "agent" ? node : undefined;
  return node.prompt !== undefined && node.pinned === undefined && node.default === undefined
    ? node
    : undefined;
}

function callsOf(node: AgentNode | GateNode | CodeNode, { graph }: Surroundings): number {
  if (node.type === "code") return node.calls?.maxTurns ?? 0;
  if (node.type === "gate") return 1 + node.repairs;
  return turnsOf(node, graph.models) + (node.output ? node.repairs : 0);
}

type Gap = Pick<Unknown, "key" | "reason">;
const limitless = (reason: string): Gap => ({ key: "limits.max_tokens", reason });

/** The input tokens of all the calls of one attempt, on one model. */
function inputOf(
  node: AgentNode | GateNode,
  calls: number,
  around: Surroundings,
  visits: number,
): number | Gap {
  const { attach = [], choices = [], maxInputChars = Infinity } = node;
  if (
    (node.type === "agent" && node.tools.length > 0) ||
    hasVendorTools(node as ModelSettings, around.graph.models)
  )
    return limitless("reads tool results of any size");
  if (node.history !== undefined) return limitless("reads a history of any size");
  if (!attach.every((path) => IMAGE.test(path))) return limitless("attaches files of any size");
  const system = textSize(node.system, around);
  if (system === Infinity)
    return { key: "system", reason: "has a system prompt with text of any size in it" };
  const prompt = Math.min(textSize(node.prompt, around), maxInputChars * CHARACTER_BYTES);
  if (prompt === Infinity) return { key: "max_input_chars", reason: "has a prompt of any size" };

  const guidance = sum(choices, ({ name, description }) => byteLength([name, description]));
  const schema = node.type === "gate" ? guidance + WORDING : byteLength(node.output);
  const opening =
    ALLOWANCE.message + prompt + attach.length * ALLOWANCE.image + (guidance && guidance + WORDING);
  const answer = ALLOWANCE.message + node.maxTokens * RESENT_GROWTH;
  const repair = answer + ALLOWANCE.message + ALLOWANCE.complaint * CHARACTER_BYTES + WORDING + schema;
  const remembered = node.resident ? Math.min(visits - 1, node.keepLast ?? Infinity) : 0;
  const earlier = remembered * (opening + (calls - 1) * repair + answer);
  const first = ALLOWANCE.request + system + (schema && schema + ALLOWANCE.toolsOrSchema) + earlier + opening;
  return calls * first + ((calls * (calls - 1)) / 2) * repair;
}
