import { dirname } from "pathe";
import type { Format } from "../format.ts";
import { isObject } from "../json/values.ts";
import { lint } from "../lint/lint.ts";
import { loadPatterns } from "../pattern/lazy.ts";
import { type GraphPlan, type Limits, PLAN_VERSION } from "../plan/plan.ts";
import type { Trigger } from "../triggers/trigger.ts";
import { checkExpressions } from "./check-expressions.ts";
import { checkFlow } from "./check-flow.ts";
import { checkValues } from "./check-values.ts";
import type { CheckContext } from "./draft.ts";
import { readingOnce } from "./files.ts";
import { type PlanTypes, planTypes } from "./graph-types.ts";
import { lowerFile } from "./lower-graph.ts";
import { isWithinLimits } from "./size-limits.ts";

export const version1: Format<{ graph: GraphPlan; limits: Limits; triggers: Trigger[]; types(): PlanTypes }> =
  {
    apiVersion: 1,
    name: "graph",

    detect: ({ value }) => isObject(value) && "graph" in value,

    async check(document, { read, hasFile = true, importGraph }) {
      await loadPatterns();
      const context: CheckContext = {
        ...readingOnce(read, dirname(document.file), importGraph),
        characters: 0,
        diagnostics: [],
        rootDir: dirname(document.file),
        hasRootFile: hasFile,
        graphs: [],
        remembered: new Map(),
      };
      if (!(await isWithinLimits(document, context))) return { diagnostics: context.diagnostics };
      const root = await lowerFile(document, context);
      for (const graph of context.graphs) {
        checkExpressions(graph);
        checkValues(graph);
      }
      if (root) checkFlow(root.graph, root.limits);
      lint(context);
      return {
        diagnostics: context.diagnostics,
        checked: root && { ...root, graph: root.graph.plan, types: () => planTypes(context) },
      };
    },

    // Through JSON, so that a fresh plan and one read from a store are the same.
    lower: ({ graph, limits }) => JSON.parse(JSON.stringify({ version: PLAN_VERSION, ...graph, limits })),

    settings: ({ triggers }) => (triggers.length > 0 ? { triggers } : undefined),
  };
