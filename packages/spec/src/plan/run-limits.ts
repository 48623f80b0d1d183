import { describeValue } from "../errors/describe.ts";
import { GraphError } from "../errors/graph-error.ts";
import { checkOptions } from "../errors/options.ts";
import type { Limits } from "./plan.ts";

/** As a graph file writes them, or as its plan does. */
export interface RunLimits extends Partial<Limits> {
  max_cost?: number;
  max_tokens?: number;
  max_model_calls?: number;
  max_units?: number;
  max_steps?: number;
  max_seconds?: number;
  max_parallel?: number;
}

const NAMES: Record<string, keyof Limits> = {
  max_cost: "maxCost",
  max_tokens: "maxTokens",
  max_model_calls: "maxModelCalls",
  max_units: "maxUnits",
  max_steps: "maxSteps",
  max_seconds: "maxSeconds",
  max_parallel: "maxParallel",
};

/** Undefined if it sets none. */
export function readLimits(given: RunLimits | undefined): Partial<Limits> | undefined {
  if (given === undefined) return undefined;
  checkOptions('"limits"', given, Object.entries(NAMES).flat());
  let limits: Partial<Limits> | undefined;
  for (const [written, most] of Object.entries(given)) {
    if (most === undefined || most === Infinity) continue;
    const name = NAMES[written] ?? (written as keyof Limits);
    const isSlots = name === "maxParallel";
    if (typeof most !== "number" || !(isSlots ? Number.isInteger(most) && most >= 1 : most >= 0)) {
      const found = typeof most === "number" ? most : describeValue(most);
      throw new GraphError(
        "invalid-call",
        `limits.${written} must be ${isSlots ? "a whole number from 1" : "a number from 0"}, not ${found}.`,
      );
    }
    limits = { ...limits, [name]: Math.min(most, limits?.[name] ?? Infinity) };
  }
  return limits;
}
