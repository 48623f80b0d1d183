import { type Graph, GraphError, type Json, type JsonObject, type JsonSchema } from "@graph/runtime";
import { markRoundedNumbers, refuseMarks } from "@graph/spec/json";
import {
  type CallToolResult,
  type InputRequiredResult,
  isInputRequiredResult,
  type McpServer,
  type ServerContext,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import { Call, type Serving, type Start } from "./call.ts";
import { inputForClients, outputForClients, withFiles } from "./media-in.ts";
import { addMediaResource, contentOf } from "./media-out.ts";
import { graphResult, STATUS_SCHEMA, type Standing, statusResult } from "./results.ts";

const RUN_TOOLS = ["get_run", "cancel_run"];
const ID_SCHEMA: JsonSchema = {
  type: "object",
  properties: { id: { type: "string", description: "The run's id, as an earlier call gave it." } },
  required: ["id"],
};

/** Clients pass tool names on to models, so these keep to the strictest vendor's rule. */
export function nameTools(graphs: readonly Graph[]): Map<string, Graph> {
  const named = new Map<string, Graph>();
  for (const graph of graphs) {
    const plain = graph.plan.name.normalize("NFKD").replace(/\p{M}/gu, "");
    const spelt = (plain.match(/[\w-]+/g) ?? ["graph"]).join("_").slice(0, 64);
    // The SDK keeps its tools in a plain object, where it finds `constructor` taken.
    const name = spelt in {} ? `${spelt}_` : spelt;
    const other = named.get(name);
    // A file may be named twice, as by two patterns in a shell.
    if (graph.file !== undefined && other?.file === graph.file) continue;
    if (other || RUN_TOOLS.includes(name)) {
      const label = ({ file, plan }: Graph): string => `"${file ?? plan.name}"`;
      const holder = other ? `${label(other)} is that already` : "the server has one of that name";
      throw new GraphError(
        "invalid-call",
        `${label(graph)} would be the tool "${name}", and ${holder}. Give it another "name", in ASCII letters.`,
      );
    }
    named.set(name, graph);
  }
  return named;
}

/**
 * A schema that the SDK shows to clients and does not enforce. The runtime checks, with its own defaults and messages.
 */
function advertised(schema: JsonSchema): StandardSchemaWithJSON<JsonObject, JsonObject> {
  const copy = (): JsonSchema => structuredClone(schema);
  const validate = (value: unknown): { value: JsonObject } => ({ value: value as JsonObject });
  return {
    "~standard": { version: 1, vendor: "graph", jsonSchema: { input: copy, output: copy }, validate },
  };
}

/** No tool takes an answer: the model that calls a graph must not be able to approve its own action. */
export function addTools(server: McpServer, serving: Serving): void {
  const { graphs, runs, tickets, howToAnswer } = serving;
  const read = (id: string): Promise<File> => runs.file(id);
  addMediaResource(server, read);

  async function follow(
    tool: string,
    context: ServerContext,
    run: { find(): string | Promise<string>; start?(id: string): Start },
    report: (standing: Standing) => CallToolResult,
  ): Promise<CallToolResult | InputRequiredResult> {
    const brought = await tickets.redeem(tool, context);
    const ticket = brought ?? { run: await run.find(), tool, asked: [], round: 0 };
    const start = brought ? undefined : run.start?.(ticket.run);
    const outcome = await new Call(serving, server, context, ticket).follow(start);
    if (isInputRequiredResult(outcome)) return outcome;
    const { result } = outcome as Standing;
    const reported = report(outcome as Standing);
    return result.ok
      ? { ...reported, content: [...reported.content, ...(await contentOf(result.output, read))] }
      : reported;
  }

  for (const [name, graph] of graphs) {
    const { name: title, description = `Runs the workflow "${title}".`, input, output } = graph.plan;
    // Arguments are always an object, and an imported graph may take something else.
    const isBare = (input.type ?? "object") !== "object";
    const fields = isBare ? { properties: { input }, required: ["input"] } : input;
    const inputSchema = advertised({ ...inputForClients(fields), type: "object" });
    const config = {
      title,
      description,
      inputSchema,
      outputSchema: output && advertised(outputForClients(output)),
    };
    server.registerTool(name, config, (args: JsonObject, context: ServerContext) => {
      // The SDK has already parsed the arguments, so a very long number may have been rounded. Such a one is refused.
      refuseMarks(markRoundedNumbers(args), "The input");
      return follow(
        name,
        context,
        {
          find: () => runs.newId(),
          start: (id) => (onEvent) =>
            runs.start(id, graph, withFiles(input, isBare ? (args.input as Json) : args), onEvent),
        },
        (standing) => graphResult(standing, output !== undefined, howToAnswer),
      );
    });
  }

  const schemas = { inputSchema: advertised(ID_SCHEMA), outputSchema: advertised(STATUS_SCHEMA) };
  const report = (standing: Standing): CallToolResult => statusResult(standing, howToAnswer);
  server.registerTool(
    "get_run",
    {
      description: "Waits for a run that an earlier call left unfinished, and gives its status and output.",
      ...schemas,
    },
    ({ id }: JsonObject, context: ServerContext) =>
      follow("get_run", context, { find: () => runs.check(id) }, report),
  );
  server.registerTool(
    "cancel_run",
    { description: "Cancels a run that is running or paused.", ...schemas },
    async ({ id }: JsonObject) =>
      report({ result: await runs.cancel(await runs.check(id)), asksAgain: false }),
  );
}
