import { GraphError } from "@graph/spec/errors";
import type { AiSdkTool, Tool, Tools } from "../extensions/tool.ts";

export type GivenTool = Tool | AiSdkTool;

/** One without `execute` counts, so that it is refused with the reason. */
export function isAiSdkTool(given: unknown): given is AiSdkTool {
  if (typeof given !== "object" || given === null || "run" in given) return false;
  return "inputSchema" in given || typeof Reflect.get(given, "execute") === "function";
}

export const isTool = (given: unknown): given is GivenTool =>
  isAiSdkTool(given) || typeof Object(given).run === "function";

/** The `tools` option, by name. Of two with one name, the later wins. */
export function toolsByName(tools: Tools = []): Map<string, GivenTool> {
  const named = Array.isArray(tools) ? tools.map((tool) => [tool?.name, tool]) : Object.entries(tools ?? {});
  // A Map or a promise has no entries to read, and would pass as no tools.
  const isCollection = Array.isArray(tools) || /Object|Module/.test(Object.prototype.toString.call(tools));
  if (isCollection && named.every(([name, tool]) => typeof name === "string" && isTool(tool)))
    return new Map(named as [string, GivenTool][]);
  throw new GraphError(
    "invalid-call",
    '"tools" must be a list of objects, each with a "name" and a "run" function. Give the AI SDK\'s tools by name, as in { weather: tool(…) }.',
  );
}
