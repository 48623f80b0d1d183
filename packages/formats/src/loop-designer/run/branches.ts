import type { FormatContext } from "@graph/runtime";
import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import { getOwn, isObject } from "@graph/spec/json";
import type { BranchConfig, DispatchConfig } from "../plan/config.ts";
import type { Work } from "./walk.ts";

/** A fault of the document fails the parallel node. Any other only empties its branch's slot. */
const FATAL = new Set(["budget-exceeded", "invalid-config", "invalid-output"]);

/** Gives all that the branches see of the walk around them. */
export const parallel: Work = (_, agent) => ({
  goal: agent.goal,
  context: agent.read("context") || null,
  feedback: agent.feedback,
  ledgers: agent.context.input.ledgers ?? [],
});

export function branch({ ceiling }: BranchConfig, { input, key }: FormatContext): object {
  return ceiling === undefined ? input : { ...input, ledgers: [{ account: key, ceiling }, ...input.ledgers] };
}

/** It is visited once at the start, and once more for each branch that ends. */
export function dispatch({ branches, atOnce }: DispatchConfig, context: FormatContext): object | null {
  if (branches.length === 0) throw new GraphError("invalid-config", "parallel node requires 'branches'");
  const ended = context.visit - 1;
  // A branch sends its answer as text, or else its error.
  const news = Object.fromEntries(Object.entries(context.received).filter(([, sent]) => isObject(sent)));
  if (ended < branches.length) {
    if (Object.keys(news).length > 0) context.update({ failures: news });
    context.route(branches.slice(ended === 0 ? 0 : atOnce + ended - 1, atOnce + ended));
    return null;
  }

  const failures: Record<string, ErrorInfo> = { ...context.state.failures, ...news };
  for (const id of branches) {
    const failure = getOwn(failures, id);
    if (!failure || !FATAL.has(failure.code)) continue;
    const { code, message, ...details } = failure;
    throw new GraphError(code, message, details);
  }
  return { merged: branches.map((id) => context.results[id] ?? null) };
}
