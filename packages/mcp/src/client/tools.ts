import type { JsonObject, JsonSchema, OpenTools, Tool, ToolPluginContext } from "@graph/runtime";
import { didYouMean, GraphError } from "@graph/spec/plan";
import type { Tool as Definition } from "@modelcontextprotocol/client";
import type { McpOptions } from "../index.ts";
import { Connection, type ServerEntry } from "./connection.ts";
import { readResult } from "./result.ts";

export async function openServer(
  entry: JsonObject,
  context: ToolPluginContext,
  options: McpOptions,
): Promise<OpenTools> {
  const connection = new Connection(entry.mcp as ServerEntry, context, options);
  const callable = await listCallable(connection, entry, context.alias).catch(async (error) => {
    await connection.close();
    throw error;
  });
  const tools = callable.map((definition): Tool => {
    const { $schema: _dialect, ...input } = definition.inputSchema;
    return {
      name: definition.name,
      description: definition.description ?? definition.title ?? "",
      input: input as JsonSchema,
      async run(args, { signal, progress, show }) {
        const { value, text, attachments } = readResult(
          await connection.call(definition, args, signal, progress),
        );
        show(text, attachments);
        return value;
      },
    };
  });
  return { tools, close: () => connection.close() };
}

async function listCallable(
  connection: Connection,
  { only = [] }: JsonObject,
  alias: string,
): Promise<Definition[]> {
  // A tool that runs only as a task refuses every plain call.
  const callable = (await connection.listTools()).filter(
    ({ execution }) => execution?.taskSupport !== "required",
  );
  const names = callable.map(({ name }) => name);
  const absent = [only]
    .flat()
    .map(String)
    .find((name) => !names.includes(name));
  if (absent === undefined) return callable;
  const advice = didYouMean(absent, names) || ` It has: ${names.slice(0, 50).join(", ") || "none"}.`;
  throw new GraphError(
    "unknown-tool",
    `The MCP server "${alias}" has no tool "${absent}", which "only" names.${advice}`,
  );
}
