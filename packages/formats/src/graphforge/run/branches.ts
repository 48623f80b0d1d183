import type { FormatContext } from "@graph/runtime";
import { describeValue, didYouMean, GraphError } from "@graph/spec/errors";
import { getOwn, isList, type JsonObject } from "@graph/spec/json";
import { GOTO } from "../../rounds/options.ts";
import type { Branch, Step } from "../lower/steps.ts";
import { toToolCalls } from "./messages.ts";
import { undeclared, withDefaults } from "./state.ts";
import type { Message, ToolCall } from "./types.ts";

const isEnd = (name: unknown): boolean => name === "END" || name === "__end__";

export function lastMessage({ messageFields: [field = ""] }: Step, state: JsonObject): Message | undefined {
  const messages = getOwn(state, field);
  return isList(messages) ? (messages.at(-1) as Message | undefined) : undefined;
}

/** The calls that a tool loop has yet to make: those of the last message, or else those under `tool_calls`. */
export function pendingCalls(step: Step, state: JsonObject): ToolCall[] {
  return lastMessage(step, state)?.tool_calls ?? toToolCalls(state.tool_calls);
}

/** Decides the node's branches on the state with its own `update`. It also goes to the nodes in `goto`. */
export async function takeBranches(
  step: Step,
  update: JsonObject,
  context: FormatContext,
  goto: readonly unknown[] = [],
): Promise<void> {
  const choices: string[] = [];
  const jumps = [...goto];
  if (step.branches.length > 0) {
    const state = Object.freeze({
      ...withDefaults(step, context.updatedState()),
      ...undeclared(step, update),
    });
    for (const branch of step.branches) {
      if (branch.kind === "tools")
        choices.push(pendingCalls(step, state).length > 0 ? branch.calls : branch.done);
      else if (branch.kind === "items") choices.push(...fanOut(branch, state, context));
      else {
        const values = [await decision(branch, state, context)].flat();
        if (branch.choices) choices.push(...values.map((value) => choiceFor(value, branch)));
        else jumps.push(...values);
      }
    }
  }
  const targets = jumps.filter((name) => !isEnd(name)).map((name) => gotoChoice(String(name), context));
  context.route([...choices, ...targets]);
}

function gotoChoice(name: string, { graph: { nodes } }: FormatContext): string {
  if (nodes.some(({ id }) => id === name)) return GOTO + name;
  const ids = nodes.map(({ id }) => id);
  throw new GraphError("invalid-output", `There is no node "${name}" to go to.${didYouMean(name, ids)}`);
}

type DecidedBranch = Branch & { kind: "router" | "field" };

async function decision(
  { kind, source, dry = "END" }: DecidedBranch,
  state: JsonObject,
  context: FormatContext,
): Promise<unknown> {
  if (kind === "router") return context.isDryRun ? dry : (await context.code(source))(state);
  const value = getOwn(state, source);
  if (context.isDryRun) return value || dry;
  if (value !== undefined) return value;
  throw new GraphError(
    "invalid-state",
    `Nothing has written the route_field "${source}", which the edge reads.`,
  );
}

function choiceFor(value: unknown, { kind, source, choices = {} }: DecidedBranch): string {
  const word = String(value);
  // YAML spells a boolean in several ways, and END has two names.
  const isSame = (key: string): boolean =>
    typeof value === "boolean" ? key.toLowerCase() === word : isEnd(key) && isEnd(word);
  const choice = getOwn(choices, word) ?? getOwn(choices, Object.keys(choices).find(isSame) ?? word);
  if (choice !== undefined) return choice;
  const subject = kind === "router" ? `The ${source} gave` : `The route_field "${source}" holds`;
  throw new GraphError(
    "invalid-output",
    `${subject} ${describeValue(value)}, which the edge does not have.${didYouMean(word, Object.keys(choices))}`,
  );
}

/** With no items the branch ends here, as in LangGraph. A dry run has one stand-in for a list that code would make. */
function fanOut(
  { field, choice }: Branch & { kind: "items" },
  state: JsonObject,
  context: FormatContext,
): string[] {
  const items = getOwn(state, field);
  if (isList(items)) return items.length > 0 || context.isDryRun ? [choice] : [];
  if (context.isDryRun) return [choice];
  throw new GraphError(
    "invalid-state",
    `The fan_out needs a list in "${field}", which holds ${describeValue(items)}.`,
  );
}
