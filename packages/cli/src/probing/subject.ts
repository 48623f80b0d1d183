import { load } from "@graph/runtime";
import { didYouMean, GraphError } from "@graph/spec/errors";
import { getOwn } from "@graph/spec/json";
import { type GraphPlan, type ModelEntry, splitModel } from "@graph/spec/plan";
import { usageError } from "../errors.ts";
import { extensions } from "../running/extensions.ts";
import { graphsIn } from "../running/graphs.ts";
import { LOAD_OPTIONS } from "../running/load-options.ts";
import { checkServedModel } from "../running/served-model.ts";

/** The model to try. */
export interface Subject {
  /** Its key in the entry that is printed. */
  alias: string;
  entry: ModelEntry;
  /** The other entries of its graph, one of which may have its price. */
  models: GraphPlan["models"];
  /** Where a plugin's path starts from. */
  dir?: string;
}

export interface SubjectFlags {
  graph?: string;
  baseUrl?: string;
  apiKeyEnv?: string;
}

export async function subjectOf(
  model: string,
  { graph, baseUrl, apiKeyEnv }: SubjectFlags,
): Promise<Subject> {
  // The message does not quote it, since it may be the key itself.
  if (apiKeyEnv !== undefined && process.env[apiKeyEnv] === undefined)
    throw usageError(
      "--api-key-env takes the name of a variable that is set, such as LOCAL_KEY, and not the key.",
    );
  const given = { ...(baseUrl !== undefined && { baseUrl }), ...(apiKeyEnv !== undefined && { apiKeyEnv }) };
  const { plan, dir } = graph === undefined ? {} : await load(graph, LOAD_OPTIONS);
  const graphs = plan ? graphsIn(plan) : [];
  for (const { models } of graphs) {
    const entry = getOwn(models, model);
    if (!entry) continue;
    // The graph's key is for the graph's address.
    const { apiKeyEnv: _key, ...keyless } = entry;
    return { alias: model, entry: { ...(baseUrl === undefined ? entry : keyless), ...given }, models, dir };
  }

  const [provider, name] = splitModel({ model });
  // A server's own names may have a slash, as in Qwen/Qwen3-8B.
  const isPlain = baseUrl !== undefined && !extensions().providers?.some((each) => each.name === provider);
  if (!isPlain && (provider === "" || name === "")) {
    const advice =
      didYouMean(
        model,
        graphs.flatMap(({ models }) => Object.keys(models)),
      ) || " Give --graph for an alias, or --base-url for a model on your own server.";
    throw new GraphError(
      "unknown-model",
      `"${model}" is neither provider/model nor an alias in "models".${advice}`,
    );
  }
  if (!isPlain) checkServedModel({ store: "memory", model });
  const named = isPlain ? { provider: "openai-compatible", model } : { provider, model: name };
  return { alias: "main", entry: { ...named, ...given }, models: plan?.models ?? {}, dir };
}
