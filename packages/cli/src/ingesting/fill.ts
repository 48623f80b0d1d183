import { type IngestOptions, type IngestReport, openCollection } from "@graph/plugin-retrieval";
import { createRuntime, GraphError, load, type ToolSource } from "@graph/runtime";
import { extensions } from "../running/extensions.ts";
import type { IngestTarget } from "./target.ts";

const KIND = "ingest";
const ONE_CALL = {
  graph: 1,
  input: {},
  tools: { [KIND]: { plugin: KIND } },
  nodes: { call: { type: "tool", tool: KIND } },
};

export type Filled = IngestReport & { index: string };

/** Ingests within a run of one node, so that models, `${NAME}` and secrets are treated just as when a graph searches. */
export async function fill(
  { config, dir, models, tool }: IngestTarget,
  options: IngestOptions,
): Promise<Filled> {
  const source: ToolSource = {
    apiVersion: 1,
    kind: KIND,
    async open(expanded, { dir, embeddings }) {
      const collection = await openCollection(expanded, { dir, embeddings, ...tool });
      const run = async (_args: unknown, { signal }: { signal: AbortSignal }): Promise<Filled> => {
        const report = await collection.ingest({ ...options, signal });
        return { index: collection.place, ...report };
      };
      return {
        tools: [{ name: KIND, description: "", input: { type: "object" }, run }],
        close: collection.close,
      };
    },
  };
  const { plan } = await load(ONE_CALL);
  const tools = { [KIND]: { source: { kind: KIND, config, dir } } };
  const runtime = createRuntime({ ...extensions(), toolSources: [source] });
  const { status, output, error } = await runtime
    .run({ plan: { ...plan, models, tools } }, {}, { signal: options.signal })
    .finally(() => runtime.close());
  if (status === "cancelled")
    throw new GraphError(
      "interrupted",
      "Stopped. What was stored is kept, and the next ingest goes on from there.",
    );
  if (error) throw new GraphError(error.code, error.message);
  return output;
}
