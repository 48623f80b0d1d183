import type { Json, JsonObject, JsonSchema, OpenTools, Tool, ToolPluginContext } from "@graph/runtime";
import { ADAPTED, type CallContext } from "@graph/runtime/internal";
import { unmarkSchema } from "@graph/spec/json";
import { shapeOf, withBytes } from "./arguments.ts";
import { Connection } from "./connection.ts";
import { withStoredFiles } from "./files.ts";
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
  const tools = listed.tools.map((definition): Tool & { [ADAPTED]: object } => {
    const { $schema: _dialect, ...written } = definition.inputSchema;
    const input = unmarkSchema(written as JsonObject) as JsonSchema;
    return {
      name: definition.name,
      description: definition.description ?? "",
      input,
      [ADAPTED]: { asSent: (args: Json) => shapeOf(args, input) },
      async run(args, context) {
        const { signal, progress, show, media } = context;
        const sent = (await withBytes(args, input, media)) as JsonObject;
        const result = await connection.call(definition, sent, signal, progress);
        const { value, text, attachments } = readResult(result);
        show(text, attachments);
        return withStoredFiles(value, result, media, (context as CallContext).asked !== undefined);
      },
    };
  });
  return { tools, faults: listed.faults, close: () => connection.close() };
}
