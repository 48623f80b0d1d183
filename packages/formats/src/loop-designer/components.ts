import { GraphError } from "@graph/spec/errors";
import { getOwn } from "@graph/spec/json";

export type Slot = "goal_resolver" | "planner" | "executor" | "evaluator" | "memory" | "loop";

/** The alias in each slot. */
export type Components = Readonly<Record<Slot, string>>;

export interface AliasCard {
  alias: string;
  version: string;
  description: string;
}

const cards = (descriptions: Record<string, string>): AliasCard[] =>
  Object.entries(descriptions).map(([alias, description]) => ({ alias, version: "1.0.0", description }));

export const SLOTS: Readonly<Record<Slot, readonly AliasCard[]>> = {
  goal_resolver: cards({
    default: "The model works the goal out from the message and the history",
    passthrough: "The message is the goal",
  }),
  planner: cards({ default: "The model splits the goal into tasks", trivial: "The goal is the only task" }),
  executor: cards({
    default: "The model works on the task with file and web tools",
    echo: "Repeats the task, without a model",
  }),
  evaluator: cards({
    default: "Complete once a task's result contains its success criteria",
    always_complete: "Complete after the first task",
  }),
  memory: cards({
    default: "The whole conversation",
    trimmed: "The system message and the last 20 others",
  }),
  loop: cards({
    plan_execute: "Plans, then executes and evaluates each task, and may plan again",
    direct: "Hands the goal to the executor as one task",
    graph: "Runs the active graph",
  }),
};

const STANDARD: Components = {
  goal_resolver: "default",
  planner: "default",
  executor: "default",
  evaluator: "default",
  memory: "default",
  loop: "plan_execute",
};

export const PRESETS: Readonly<Record<"default" | "fast" | "offline", Components>> = {
  default: STANDARD,
  fast: { ...STANDARD, planner: "trivial", memory: "trimmed" },
  offline: {
    goal_resolver: "passthrough",
    planner: "trivial",
    executor: "echo",
    evaluator: "always_complete",
    memory: "default",
    loop: "direct",
  },
};

/** The slots that a run reads from its `vars`. The loop is the plan itself. */
export type RunSlot = Exclude<Slot, "loop">;
export const RUN_SLOTS: readonly RunSlot[] = ["goal_resolver", "planner", "executor", "evaluator", "memory"];

export function presetOf(name: string): Components {
  const preset = getOwn(PRESETS, name);
  if (!preset) throw unknownComponent("preset", name, Object.keys(PRESETS));
  return preset;
}

export function unknownComponent(kind: string, name: unknown, available: readonly string[]): GraphError {
  return new GraphError(
    "unknown-component",
    `unknown ${kind} '${name}' (available: ${available.join(", ")})`,
  );
}
