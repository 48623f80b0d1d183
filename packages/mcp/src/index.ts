import type { ToolSource } from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";

export interface McpOptions {
  /** How long a server may be silent, where the graph gives no `timeout`. Default 60. */
  timeoutSeconds?: number;
  /** How long progress may keep one call going. Default 3,600. */
  maxCallSeconds?: number;
}

/** The source of a graph's `mcp` tools. The SDK is loaded when a run first needs a server. */
export function mcp(options: McpOptions = {}): ToolSource {
  checkOptions("mcp()", options, ["timeoutSeconds", "maxCallSeconds"]);
  return {
    apiVersion: 1,
    kind: "mcp",
    open: async (entry, context) => (await import("./client/tools.ts")).openServer(entry, context, options),
  };
}
