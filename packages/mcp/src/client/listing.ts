import { isList, isObject, type Json, type JsonObject, replaceMarks } from "@graph/spec/json";
import { loadPatternsFor } from "@graph/spec/plan";
import type { Client, JSONRPCMessage, RequestOptions, Tool, Transport } from "@modelcontextprotocol/client";
import { schemaFault } from "./schema-fault.ts";

export interface Listing {
  tools: Tool[];
  /** By name. A tool whose input alone is at fault is in `tools` too, since the graph may give it another. */
  faults: Map<string, string>;
}

const nameOf = (listed: Json): string | undefined =>
  isObject(listed) && typeof listed.name === "string" && listed.name !== "" ? listed.name : undefined;

/** Far more than a real schema has, and few enough for any walk that calls itself. */
const MOST_LEVELS = 200;

function isTooDeep(value: Json | undefined, levels: number = MOST_LEVELS): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((part) => isTooDeep(part, levels - 1));
}

/** All that the SDK needs in order to judge a tool's `x-mcp-header`s, in a form that it never refuses. */
function outlineOf(listed: Json): JsonObject[] {
  const name = nameOf(listed);
  if (name === undefined || isTooDeep(listed)) return [];
  const { inputSchema } = listed as JsonObject;
  const {
    $schema: _dialect,
    required: _required,
    properties,
    ...rest
  } = isObject(inputSchema) ? inputSchema : {};
  return [{ name, inputSchema: { ...rest, type: "object", ...(isObject(properties) && { properties }) } }];
}

/** The SDK refuses a whole page for one tool, so the pages are read on their way to it. */
async function readPages(client: Client, options: RequestOptions): Promise<[Json[], Set<string>]> {
  const transport = client.transport as Transport;
  const { onmessage } = transport;
  const pages: (readonly Json[])[] = [];
  transport.onmessage = (message, extra) => {
    const result = "result" in message ? (message.result as JsonObject) : {};
    if (!isList(result.tools)) return onmessage?.(message, extra);
    pages.push(result.tools);
    // Some servers write null where there is no further page.
    const page = {
      ...result,
      tools: result.tools.flatMap(outlineOf),
      nextCursor: result.nextCursor ?? undefined,
    };
    onmessage?.({ ...message, result: page } as JSONRPCMessage, extra);
  };
  try {
    const { tools } = await client.listTools(undefined, options);
    return [pages.flat(), new Set(tools.map(({ name }) => name))];
  } finally {
    transport.onmessage = onmessage;
  }
}

function faultOf(schema: Json | undefined, mustBeObject: boolean): string | undefined {
  if (!isObject(schema))
    return schema === undefined || schema === null ? "it is missing" : "it is not an object";
  if (mustBeObject && schema.type !== "object") return 'its "type" must be "object"';
  return schemaFault(replaceMarks(schema, Number) as JsonObject);
}

/** Only what Graph uses, so that a fault in an icon or an annotation costs nothing. */
function definitionOf({ name, title, description, inputSchema, outputSchema }: JsonObject): Tool {
  return {
    name,
    description: [description, title].find((text) => typeof text === "string") ?? "",
    inputSchema,
    ...(outputSchema !== null && outputSchema !== undefined && { outputSchema }),
  } as unknown as Tool;
}

/** A server's tools, each judged by itself. */
export async function listTools(client: Client, options: RequestOptions): Promise<Listing> {
  const tools = new Map<string, Tool>();
  const faults = new Map<string, string>();
  if (!client.getServerCapabilities()?.tools) return { tools: [], faults };
  const [all, accepted] = await readPages(client, options);
  const definitions = new Map<string, Tool>();
  const refused = new Map<string, string>();
  for (const [index, listed] of all.entries()) {
    const name = nameOf(listed);
    if (name === undefined) {
      faults.set(`#${index + 1}`, "The server lists it without a name.");
      continue;
    }
    if (isTooDeep(listed)) {
      faults.set(name, "It is nested too deeply.");
      continue;
    }
    const { execution } = listed as JsonObject;
    // A tool that runs only as a task refuses every plain call.
    if (isObject(execution) && execution.taskSupport === "required") continue;
    const definition = definitionOf(listed as JsonObject);
    const earlier = definitions.get(name);
    if (earlier && JSON.stringify(earlier) !== JSON.stringify(definition))
      refused.set(name, "The server lists different tools under that name.");
    if (!accepted.has(name)) refused.set(name, 'Its input schema has an "x-mcp-header" that is not valid.');
    definitions.set(name, definition);
  }

  const isOld = client.getProtocolEra() !== "modern";
  for (const [name, definition] of definitions) {
    const { inputSchema, outputSchema } = definition as unknown as JsonObject;
    await loadPatternsFor([inputSchema, outputSchema]);
    const inInput = faultOf(inputSchema, true);
    const inOutput = outputSchema === undefined ? undefined : faultOf(outputSchema, isOld);
    // A call would have its effect, and then fail.
    const bar = refused.get(name) ?? (inOutput && `Its output schema is faulty: ${inOutput}.`);
    const fault = bar ?? (inInput && `Its input schema is faulty: ${inInput}.`);
    if (fault) faults.set(name, fault);
    if (!bar && isObject(inputSchema) && inputSchema.type === "object") tools.set(name, definition);
  }
  return { tools: [...tools.values()], faults };
}
