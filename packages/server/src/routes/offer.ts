import type { Graph } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import type { JsonSchema } from "@graph/spec/json";
import { validGraph } from "../folder/graph-files.ts";
import type { Caller } from "../http/caller.ts";
import { type Route, route } from "../http/route.ts";
import { about, keysOf, listOf, objectOf, open, text } from "../http/schema.ts";
import type { Parts } from "../parts.ts";

const ROW = { id: text, path: text, name: text, description: text };
const INPUT = about(objectOf<JsonSchema>(), "The JSON Schema of its input.");

export async function offeredGraph({ offer }: Parts, caller: Caller, name: string): Promise<Graph> {
  const found = await offer.open(caller, name);
  if (!found)
    throw new GraphError("unknown-graph", `There is no graph "${name}". GET /api/offer lists them.`);
  return validGraph(found);
}

/** What a caller needs to know to start a graph, and nothing else of its file. */
export function offerRoutes(parts: Parts): Route[] {
  return [
    route({
      method: "get",
      path: "/api/offer",
      summary: "List the graphs that the caller may start",
      tenants: "shared",
      gives: { json: open({ graphs: listOf(open(ROW, ...keysOf(ROW))) }, "graphs") },
      handle: async ({ caller }) => ({
        graphs: (await parts.offer.rows(caller)).flatMap(({ id, path, name, description, valid }) =>
          valid ? { id, path, name, description } : [],
        ),
      }),
    }),
    route({
      method: "get",
      path: "/api/offer/{path}",
      summary: "What a graph takes as input. The path is the graph's id",
      tenants: "shared",
      gives: { json: open({ name: text, description: text, input: INPUT }, "name", "description", "input") },
      async handle({ param, caller }) {
        const { name, description = "", input } = (await offeredGraph(parts, caller, param)).plan;
        return { name, description, input };
      },
    }),
  ];
}
