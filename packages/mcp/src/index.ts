import type { ToolSource } from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";
import type { McpOptions } from "./client/options.ts";

export type { McpOptions };

/** The source of a graph's `mcp` tools. The SDK is loaded when a run first needs a server. */
export function mcp(options: McpOptions = {}): ToolSource {
  checkOptions("mcp()", options, ["timeoutSeconds", "maxCallSeconds", "logins"]);
  return {
    apiVersion: 1,
    kind: "mcp",
    open: async (entry, context) => (await import("./client/tools.ts")).openServer(entry, context, options),
  };
}
