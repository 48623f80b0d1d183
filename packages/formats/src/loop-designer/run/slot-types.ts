import type { FormatContext, Message } from "@graph/runtime";

export interface Goal {
  intent: string;
  requirements?: readonly string[];
  constraints?: readonly string[];
  suggested_sources?: readonly string[];
  output_spec?: string;
  /** The user's own words, where the intent is not those. */
  request?: string;
}

export interface Task {
  id: string;
  description: string;
  success_criteria: string;
  /** Sets how many rounds of tool calls the default executor allows. */
  budget: number;
}

export type Evaluation = "complete" | "continue" | "replan";

/** Calls made through it are journalled, and a resume does not repeat them. */
export type SlotContext = Pick<FormatContext, "model" | "converse" | "tool" | "step" | "signal" | "key">;

type Implementation<Given, Gives> = (given: Given, context: SlotContext) => Gives | Promise<Gives>;

/** `banner` is the goal as text for a model. */
export interface SlotImplementations {
  goal_resolver: Implementation<{ message: string; history: readonly Message[] }, Goal>;
  /** `feedback` says why an earlier attempt was not good enough. */
  planner: Implementation<
    { goal: Goal; banner: string; feedback: string | null },
    readonly (Partial<Task> & { description: string })[]
  >;
  /** `conversation` ends with the task. `messages` are added to it for later tasks; bare text adds none. */
  executor: Implementation<
    { task: Task; goal: Goal; system: string; conversation: readonly Message[] },
    string | { text: string; messages: readonly Message[] }
  >;
  evaluator: Implementation<{ task: Task; result: string; goal: Goal }, Evaluation>;
  /** Picks what the executor sees of the conversation. The system message is always kept. */
  memory: (messages: readonly Message[]) => readonly Message[];
}

export type Registered = { [Slot in keyof SlotImplementations]?: Map<string, SlotImplementations[Slot]> };
