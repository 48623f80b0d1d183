import type { Plan } from "@graph/spec/plan";
import { ANSWER } from "../names.ts";
import { DEFAULT_TASK_BUDGET } from "../primitives.ts";
import {
  answerStep,
  calls,
  field,
  goalStep,
  graphPlan,
  MAX_TASKS,
  type PlanOptions,
  rootPlan,
  step,
  TO_BLACKBOARD,
  toolTurnsOf,
  WALK_STATE,
} from "./parts.ts";

/** Model calls beyond the tool turns: the answer that is forced at their end, and one for an evaluator. */
const EXTRA_TURNS = 2;

export function directPlan(options: PlanOptions): Plan {
  const direct = step(
    "direct",
    "direct",
    "agent",
    {},
    {
      next: [ANSWER],
      set: TO_BLACKBOARD,
      writes: ["conversation"],
      calls: calls(options, toolTurnsOf(DEFAULT_TASK_BUDGET).most + EXTRA_TURNS, true),
    },
  );
  const nodes = [goalStep(options, direct.id), direct, answerStep(true)];
  return rootPlan(graphPlan(options, { name: "direct", state: WALK_STATE, nodes }));
}

export function planExecutePlan(options: PlanOptions, maxReplans: number): Plan {
  const plans = maxReplans + 1;
  const plan = step(
    "plan",
    "replan",
    "agent",
    {},
    {
      next: ["execute"],
      set: TO_BLACKBOARD,
      writes: ["progress"],
      calls: calls(options, 1),
      mostVisits: plans,
    },
  );
  const execute = step(
    "execute",
    "execute",
    "agent",
    { maxReplans },
    {
      choices: [
        { name: "continue", to: ["execute"] },
        { name: "replan", to: [plan.id] },
        { name: "complete", to: [ANSWER] },
      ],
      set: TO_BLACKBOARD,
      writes: ["conversation", "feedback", "progress"],
      calls: calls(options, toolTurnsOf(Infinity).most + EXTRA_TURNS, true),
      mostVisits: plans * MAX_TASKS,
    },
  );
  return rootPlan(
    graphPlan(options, {
      name: "plan_execute",
      state: [...WALK_STATE, field("progress", "merge")],
      nodes: [goalStep(options, plan.id), plan, execute, answerStep(true)],
      loops: [
        { head: plan.id, nodes: [plan.id] },
        { head: execute.id, nodes: [execute.id], parent: 0 },
      ],
    }),
  );
}
