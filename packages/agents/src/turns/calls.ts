import type { JournalEvent, ToolCall } from "@graph/runtime";
import { toText } from "@graph/spec/json";

/** Makes a tool's name, which a model chose, safe in a file's name and in a request. */
const safe = (word: string): string => word.replace(/[^\w-]/g, "_").slice(0, 64);

/** The tool calls of a model's turn that have a result, with the text that the model is told. */
export function finishedCalls(events: readonly JournalEvent[]): { call: ToolCall; text: string }[] {
  const calls = new Map(
    events.flatMap((event) => (event.event === "tool_call" ? [[event.call, event] as const] : [])),
  );
  const results = new Map(
    events.flatMap((event) => (event.event === "tool_result" ? [[event.call, event] as const] : [])),
  );
  return [...results.values()].map(({ call, tool, value, error }) => ({
    call: { id: call, name: safe(tool), args: calls.get(call)?.args ?? {} },
    text: error ? `Error: ${error.message}` : toText(value),
  }));
}
