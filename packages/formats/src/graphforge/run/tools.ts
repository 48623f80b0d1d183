import type { FormatContext } from "@graph/runtime";
import { didYouMean, GraphError } from "@graph/spec/errors";
import { isObject, type Json, type JsonObject, toText } from "@graph/spec/json";
import type { ToolsStep } from "../lower/steps.ts";
import { lastMessage, pendingCalls, takeBranches } from "./branches.ts";
import { applyUpdate } from "./state.ts";
import type { Message, ToolCall } from "./types.ts";

/** An error that the model can correct goes back to it. Anything else fails the run, as in LangGraph. */
const CORRECTABLE = ["unknown-tool", "invalid-arguments", "rejected"];

/** The node of a tool loop: it makes the calls side by side, and adds a message for each. */
export async function tools(step: ToolsStep, context: FormatContext): Promise<JsonObject> {
  const returned = Object.values(context.received).findLast((update) => update?.tool_calls)?.tool_calls;
  const state = { tool_calls: returned, ...context.state };
  const calls = pendingCalls(step, state);
  const results = await Promise.all(calls.map((call) => answer(call, step.tools, context)));
  // A provider refuses a result that follows no call.
  const asked = lastMessage(step, state)?.tool_calls
    ? []
    : [{ role: "assistant", content: "", tool_calls: calls }];
  const update = applyUpdate(
    step,
    {
      [step.messageFields[0] ?? "messages"]: calls.length > 0 ? [...asked, ...results] : [],
      // Left as it is, it would send the loop round for ever.
      ...(step.fields.includes("tool_calls") && { tool_calls: [] }),
    },
    context,
  );
  await takeBranches(step, update, context);
  return update;
}

async function answer(
  { id, name, args }: ToolCall,
  remotes: ToolsStep["tools"],
  context: FormatContext,
): Promise<Message> {
  const known = Object.keys(remotes);
  const message = { role: "tool", name, tool_call_id: id } as const;
  const failed = (problem: string): Message => ({
    ...message,
    content: `Error: ${problem}`,
    status: "error",
  });
  // A model sees the tools of an MCP server as `alias__tool`.
  const alias = known.includes(name) ? name : known.find((tool) => name.startsWith(`${tool}__`));
  if (alias === undefined) return failed(`There is no tool "${name}".${didYouMean(name, known)}`);
  if (!isObject(args)) return failed("The arguments must be a JSON object.");
  try {
    const result = await (alias === name
      ? callTool(name, remotes[name] ?? null, args, context)
      : context.tool(`${alias}.${name.slice(alias.length + 2)}`, args));
    return { ...message, content: toText(result) };
  } catch (error) {
    if (GraphError.is(error) && CORRECTABLE.includes(error.code)) return failed(error.message);
    throw error;
  }
}

/** On an MCP server it is the tool named `remote`, or else the one with the entry's name, or else the only one. */
export function callTool(
  name: string,
  remote: string | null,
  args: Record<string, unknown>,
  context: FormatContext,
): Promise<Json> {
  if (remote === null) return context.tool(name, args);
  return context
    .tool(`${name}.${remote}`, args)
    .catch((error) => (error.code === "unknown-tool" ? context.tool(name, args) : Promise.reject(error)));
}
