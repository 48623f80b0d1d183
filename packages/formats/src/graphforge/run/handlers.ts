import type { FormatContext } from "@graph/runtime";
import { isObject, type JsonObject } from "@graph/spec/json";
import type { Step } from "../lower/steps.ts";
import { takeBranches } from "./branches.ts";
import { undeclared } from "./state.ts";

export { node } from "./node.ts";
export { tools } from "./tools.ts";

/** Takes the branches of the node before it, whose update is in the state by now. It hands on the rest of that update. */
export async function route(step: Step, context: FormatContext): Promise<JsonObject | null> {
  const updates = Object.values(context.received).flat().filter(isObject);
  const rest = undeclared(step, Object.fromEntries(updates.flatMap(Object.entries)));
  await takeBranches(step, rest, context);
  return Object.keys(rest).length > 0 ? rest : null;
}
