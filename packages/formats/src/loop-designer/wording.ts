// The fixed text that models are given, in runs and in converted files.

export const SYSTEM =
  "You work towards the user's goal one task at a time. Use a tool when it tells you something that you need, never make up what it returned, and end each task with its answer in plain text.";

export const RESEARCH_TASK =
  "Gather the facts that this goal calls for, and report them with their sources. Only read: change nothing.";

export const ACT_TASK = "Achieve this goal, and reply with the finished answer.";

export const CRITIC =
  'Judge whether the result meets the goal. If it does not, say exactly what must change, in words that its author can act on. The decision is "pass" or "fail".';

export const ROUTER = "Choose the one option that serves the goal best, and give your reason in a sentence.";

export const PLANNER =
  'Split the goal into as few tasks as will do, in order. The last one gives the answer. Reply with only a JSON array of objects that have "id", "description" and "success_criteria".';

export const withFields = (system: string, fields: readonly string[]): string =>
  `${system} Reply with a JSON object that has ${fields.map((key) => `"${key}"`).join(" and ")}.`;

export const revision = (feedback: string): string =>
  `A reviewer did not accept the last attempt, and said:\n${feedback}`;
