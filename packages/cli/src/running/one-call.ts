import {
  createRuntime,
  GraphError,
  type JsonObject,
  load,
  type Plan,
  type RunResult,
  type ToolPluginContext,
  type ToolSource,
} from "@graph/runtime";
import { extensions } from "./extensions.ts";

const KIND = "work";
const ONE_CALL = {
  graph: 1,
  input: {},
  tools: { [KIND]: { plugin: KIND } },
  nodes: { call: { type: "tool", tool: KIND } },
};

/** Part of a graph's entry under `tools`. Its strings may hold `${NAME}`. */
interface Settings {
  config: JsonObject;
  dir: string;
  models: Plan["models"];
}

/**
 * Does work within a run of one node, so that models, `${NAME}` and secrets are treated just as in a graph's run.
 * Gives undefined if it was cancelled.
 */
export async function callOnce<T>(
  { config, dir, models }: Settings,
  open: (
    config: JsonObject,
    context: ToolPluginContext,
  ) => Promise<{ work(signal: AbortSignal): Promise<T>; close?(): Promise<void> | void }>,
  signal: AbortSignal | undefined,
): Promise<T | undefined> {
  const source: ToolSource = {
    apiVersion: 1,
    kind: KIND,
    async open(expanded, context) {
      const { work, close } = await open(expanded, context);
      return {
        tools: [
          { name: KIND, description: "", input: { type: "object" }, run: (_, call) => work(call.signal) },
        ],
        close,
      };
    },
  };
  const { plan } = await load(ONE_CALL);
  const tools = { [KIND]: { source: { kind: KIND, config, dir } } };
  const runtime = createRuntime({ ...extensions(), toolSources: [source] });
  const { status, output, error }: RunResult = await runtime
    .run({ plan: { ...plan, models, tools } }, {}, { signal })
    .finally(() => runtime.close());
  if (status === "cancelled") return undefined;
  if (error) throw new GraphError(error.code, error.message);
  return output as T;
}
