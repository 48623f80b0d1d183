export const FORMAT_NAME = "loop-designer";

/** A document's own ids start with a letter or a digit, so these cannot clash with them. */
export const GOAL = "_goal";
export const ANSWER = "_answer";

export const HANDLER_NAMES = [
  "prompt",
  "research",
  "plan",
  "act",
  "critic",
  "gate",
  "merge",
  "parallel",
  "route",
  "goal",
  "answer",
  "dispatch",
  "branch",
  "direct",
  "replan",
  "execute",
] as const;

export type HandlerName = (typeof HANDLER_NAMES)[number];
