import { GraphError } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import type { OpenTools, Tool, ToolSource } from "../extensions/tool.ts";
import type { Services } from "../jobs/services.ts";
import { startPlugin } from "../plugins.ts";

const isTool = (tool: Tool | undefined): boolean =>
  typeof tool?.name === "string" && typeof tool.run === "function";

export function pluginSource({ extensions: { platform } }: Services): ToolSource {
  return {
    apiVersion: 1,
    kind: "plugin",
    async open({ plugin, config }, context) {
      const name = String(plugin);
      const made = await startPlugin(platform, name, (config ?? {}) as JsonObject, context);
      if (Array.isArray(made.tools) && made.tools.every(isTool)) return made as unknown as OpenTools;
      const advice =
        typeof made.stream === "function"
          ? 'It is a provider, so name it under "models".'
          : 'It must give "tools", each with a "name" and a "run" function.';
      throw new GraphError("invalid-plugin", `"${name}" is not a tool plugin. ${advice}`);
    },
  };
}
