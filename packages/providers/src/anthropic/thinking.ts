import type { OutputConfig, ThinkingConfigParam } from "@anthropic-ai/sdk/resources/messages";
import type { ModelRequest } from "@graph/runtime";
import { isObject } from "@graph/spec/json";
import { isThinking, type Turn } from "./messages.ts";

type Effort = OutputConfig["effort"];

export interface ThinkingSettings {
  thinking?: ThinkingConfigParam | undefined;
  effort?: Effort;
  temperature?: number | undefined;
}

const SMALLEST_BUDGET = 1024;
/** The vendor warns of requests that run into timeouts above this. */
const LARGEST_OWN_BUDGET = 32_000;
/** The part of `max_tokens` that a model may think with, where it needs a budget and the node gives none. */
const SHARES: Record<string, number> = { low: 0.25, medium: 0.375, xhigh: 0.75, max: 0.75 };
const USUAL_SHARE = 0.5;
// Some models show none of their thinking unless asked.
const ADAPTIVE: ThinkingConfigParam = { type: "adaptive", display: "summarized" };

/** The nearest to the node's settings that this model takes. One of which nothing is known gets them as they are. */
export function thinkingSettings(request: ModelRequest, turns: readonly Turn[]): ThinkingSettings {
  const kind = request.facts?.thinking;
  const own = request.options?.thinking;
  const thinking = isObject(own) && own.type ? undefined : thinkingOf(request, turns);
  if (kind === undefined || kind === "effort")
    return { thinking, effort: request.effort as Effort, temperature: request.temperature };
  const thinks = thinking !== undefined && thinking.type !== "disabled";
  // The models that think only adaptively refuse a temperature even when they do not think.
  const samples = !thinks && kind !== "adaptive" && kind !== "always";
  return { thinking, effort: effortOf(request), temperature: samples ? request.temperature : undefined };
}

function thinkingOf(request: ModelRequest, turns: readonly Turn[]): ThinkingConfigParam | undefined {
  const { thinking, facts: { thinking: kind } = {} } = request;
  if (thinking === undefined || kind === "none") return undefined;
  if (!thinking) return kind === "always" ? undefined : { type: "disabled" };
  if (kind === "adaptive" || kind === "always" || (thinking === true && kind !== "budget")) return ADAPTIVE;
  if (request.maxTokens > SMALLEST_BUDGET && !beganWithoutThinking(turns))
    return { type: "enabled", budget_tokens: budgetOf(request) };
  return kind === "either" ? ADAPTIVE : { type: "disabled" };
}

/** It must be below `max_tokens`, which a run's limits may have lowered. */
function budgetOf({ thinking, effort = "", maxTokens }: ModelRequest): number {
  if (typeof thinking === "number" && thinking < maxTokens) return Math.max(thinking, SMALLEST_BUDGET);
  const share = SHARES[typeof thinking === "number" ? "max" : effort] ?? USUAL_SHARE;
  return Math.max(Math.min(Math.floor(maxTokens * share), LARGEST_OWN_BUDGET), SMALLEST_BUDGET);
}

/**
 * A budget cannot be switched on in the middle of a run of tool calls. Its first reply has no thinking if another model
 * wrote it, or if the conversation was shortened since.
 */
function beganWithoutThinking(turns: readonly Turn[]): boolean {
  const question = turns.findLastIndex(
    ({ role, content }) => role === "user" && content[0]?.type !== "tool_result",
  );
  const first = turns[question + 1]?.content[0];
  return first !== undefined && !isThinking(first);
}

function effortOf({ effort: asked, thinking, facts = {} }: ModelRequest): Effort {
  if (!facts.takesEffort) return undefined;
  const kind = facts.thinking;
  if (asked === undefined) {
    if (thinking === undefined || thinking === true) return undefined;
    if (!thinking) return kind === "always" ? "low" : undefined;
    // Effort is all that stands for a budget on a model that takes none.
    if (kind === "adaptive" || kind === "always")
      return thinking < 4096 ? "low" : thinking < 16_384 ? "medium" : "high";
    return undefined;
  }
  if (asked === "none" || asked === "minimal") return "low";
  if (asked !== "xhigh" && asked !== "max") return asked as Effort;
  // `max` came with adaptive thinking and `xhigh` after it, and neither goes with thinking that is switched off.
  const isOff = thinking !== undefined && !thinking && kind !== "always";
  return kind === "budget" || isOff || (kind === "either" && asked === "xhigh") ? "high" : asked;
}
