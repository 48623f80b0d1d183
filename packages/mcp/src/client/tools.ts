import type { JsonObject, JsonSchema, OpenTools, Tool, ToolPluginContext } from "@graph/runtime";
import { unmarkSchema } from "@graph/spec/json";
import { Connection } from "./connection.ts";
import type { McpOptions, ServerEntry } from "./options.ts";
import { readResult } from "./result.ts";

export async function openServer(
  entry: JsonObject,
  context: ToolPluginContext,
  options: McpOptions,
): Promise<OpenTools> {
  const connection = new Connection(entry.mcp as ServerEntry, context, options);
  const listed = await connection.listTools().catch(async (error) => {
    await connection.close();
    throw error;
  });
  const tools = listed.tools.map((definition): Tool => {
    const { $schema: _dialect, ...input } = definition.inputSchema;
    return {
      name: definition.name,
      description: definition.description ?? "",
      input: unmarkSchema(input as JsonObject) as JsonSchema,
      async run(args, { signal, progress, show }) {
        const { value, text, attachments } = readResult(
          await connection.call(definition, args, signal, progress),
        );
        show(text, attachments);
        return value;
      },
    };
  });
  return { tools, faults: listed.faults, close: () => connection.close() };
}
