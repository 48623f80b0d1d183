import type { Graph } from "@graph/runtime";
import { nodePlatform } from "@graph/runtime/internal";
import {
  checkModel,
  collectExtensions,
  programOf,
  type TestOptions,
  unpricedModel,
} from "@graph/runtime/internal/evaluations";
import { modelEntry, priceOf } from "@graph/spec/plan";
import { COST_LIMIT } from "../running/limit.ts";
import type { Evaluation } from "../types.ts";
import type { Site } from "./source/sites.ts";

/** Throws for a model that would otherwise stop the search half way. */
export async function checkModels(
  names: readonly string[],
  { plan, dir }: Graph,
  sites: readonly Site[],
  { maxCost }: Evaluation["limits"],
  options: TestOptions,
): Promise<void> {
  const program = { ...(await programOf(plan, dir)), nodes: [] };
  const models = Object.assign({}, ...sites.map((site) => site.models), plan.models);
  for (const name of names) {
    checkModel(program, collectExtensions(nodePlatform, options), name);
    if (maxCost !== undefined && !priceOf(modelEntry(name, models), models))
      throw unpricedModel(COST_LIMIT, name);
  }
}
