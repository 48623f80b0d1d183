import type { JsonObject, JsonSchema } from "@graph/spec/json";
import {
  type BuiltIn,
  type CodeNode,
  type DrawnEdge,
  type GraphPlan,
  PLAN_VERSION,
  type Plan,
  type StateField,
  type ToolEntry,
} from "@graph/spec/plan";
import { RUN_SLOTS } from "../components.ts";
import { ANSWER, FORMAT_NAME, GOAL, type HandlerName } from "../names.ts";
import { DEFAULT_TASK_BUDGET } from "../primitives.ts";

// What the plans of the three loops have in common.

export interface PlanOptions {
  /** `provider/model`, for runs that name none. */
  model?: string;
  /** Lets the default executor run any program. */
  shell?: boolean;
  /** The executor's tools by alias, in place of the file and web tools. `{}` is the runtime's tool of that name. */
  tools?: Readonly<Record<string, ToolEntry>>;
}

export const MAX_TASKS = 50;
const MAX_TOOL_TURNS = 15;
const MAX_TOKENS = 8000;
const LEAST_PARALLEL_CALLS = 8;

const DEFAULT_MODEL = "ollama/Duggles/qwen-3-8-larger-context:latest";

/** The temperature is the default model's own, since many others refuse one. */
export const MODELS: GraphPlan["models"] = {
  local: { model: DEFAULT_MODEL, options: { temperature: 0.2 } },
};

const plugin = (name: string, config: JsonObject): ToolEntry => ({
  source: { kind: "plugin", config: { plugin: `@graph/plugin-${name}`, config }, dir: "." },
});

/** `root` is the folder of the file tools, from that of the graph. */
export function toolsOf({ tools, shell }: PlanOptions, root = "."): GraphPlan["tools"] {
  const usual = {
    files: plugin("files", { root, write: true }),
    web: plugin("web-search", { searxng: "${SEARXNG_URL:-http://localhost:8080}" }),
  };
  return { ...(tools ?? usual), ...(shell && { shell: plugin("shell", { allow: true }) }) };
}

/** How many turns with tool calls a task may have, and after which of them the model is told to finish. */
export function toolTurnsOf(budget: number): { most: number; warnAfter: number } {
  const usual = Math.min(budget || DEFAULT_TASK_BUDGET, MAX_TOOL_TURNS);
  return { most: Math.min(usual + 5, MAX_TOOL_TURNS), warnAfter: Math.max(1, Math.floor((3 * usual) / 5)) };
}

export function calls(
  options: PlanOptions,
  maxTurns: number,
  hasTools = false,
): NonNullable<CodeNode["calls"]> {
  const tools = hasTools ? Object.keys(toolsOf(options)) : [];
  return {
    model: options.model ?? "local",
    repairs: 1,
    maxTokens: MAX_TOKENS,
    isMaxTokensDefault: true,
    maxTurns,
    tools,
  };
}

export function step(
  id: string,
  handler: HandlerName,
  actsAs: BuiltIn["actsAs"],
  config: JsonObject,
  keys: Partial<CodeNode>,
): CodeNode {
  const builtIn = { handler, config, actsAs, ...((id === GOAL || id === ANSWER) && { isImplicit: true }) };
  return { id, type: "code", builtIn, with: {}, writes: [], next: [], join: "any", mostVisits: 1, ...keys };
}

export function goalStep(options: PlanOptions, first: string): CodeNode {
  const drawn: DrawnEdge[] = [{ to: first, isImplied: true }];
  const keys = { title: "goal", next: [first], drawn, set: { goal: "{{ result }}" } };
  return step(GOAL, "goal", "agent", {}, { ...keys, calls: calls(options, 2) });
}

export function answerStep(isRoot: boolean): CodeNode {
  return step(
    ANSWER,
    "answer",
    "output",
    {},
    { title: "answer", drawn: [], writes: isRoot ? ["history"] : [] },
  );
}

export function field(name: string, reduce: StateField["reduce"]): StateField {
  const type = reduce === "append" ? "array" : reduce === "merge" ? "object" : undefined;
  return { name, reduce, schema: type ? { type } : {}, scope: "run" };
}

/** `ports` is the blackboard, which only ever shows the latest value of each. */
export const WALK_STATE: StateField[] = [
  field("ports", "merge"),
  field("conversation", "append"),
  field("feedback", "replace"),
  field("passes", "merge"),
  field("pruned", "merge"),
];

/** A node's result is its outputs by port. */
export const TO_BLACKBOARD: JsonObject = { ports: "{{ result }}" };

export function graphPlan(
  options: PlanOptions,
  keys: Pick<GraphPlan, "name" | "nodes" | "state"> & Partial<GraphPlan>,
): GraphPlan {
  const start = keys.nodes.slice(0, 1).map(({ id }) => id);
  return { dir: ".", input: {}, models: MODELS, tools: toolsOf(options), start, loops: [], ...keys };
}

const INPUT: JsonSchema = {
  type: "object",
  properties: {
    message: { type: "string", minLength: 1, description: "What to do." },
    conversation: {
      type: "array",
      description: "The turns before this one.",
      items: {
        type: "object",
        properties: { role: { enum: ["user", "agent", "assistant"] }, content: { type: "string" } },
        required: ["role", "content"],
      },
    },
  },
  required: ["message"],
  additionalProperties: false,
};

/** A run records its `vars`, which is what keeps its components fixed. An empty slot follows the preset. */
export function rootPlan(graph: GraphPlan, branchesAtOnce = 1): Plan {
  return {
    ...graph,
    version: PLAN_VERSION,
    format: FORMAT_NAME,
    input: INPUT,
    vars: { preset: "default", ...Object.fromEntries(RUN_SLOTS.map((slot) => [slot, ""])) },
    state: [field("goal", "replace"), ...graph.state, { ...field("history", "append"), scope: "thread" }],
    limits: { maxParallel: Math.max(LEAST_PARALLEL_CALLS, branchesAtOnce) },
  };
}
