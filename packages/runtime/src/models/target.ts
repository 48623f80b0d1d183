import { didYouMean, GraphError } from "@graph/spec/errors";
import { type ModelEntry, modelEntry, type Price, priceOf, splitModel } from "@graph/spec/plan";
import type { Job } from "../driver/job.ts";
import type { Services } from "../driver/services.ts";
import type { Connection, Provider } from "../extensions/provider.ts";
import { providerFrom } from "./provider-plugins.ts";

/** A model that a call can go to. */
export interface Target {
  /** As it is recorded: an alias, or `provider/model` as written, never with `${NAME}` filled in. */
  name: string;
  /** See `ModelCallEvent`. */
  sentTo?: string;
  /** Undefined under a mock. */
  provider: Provider | undefined;
  connection: Connection;
  price: Price | undefined;
}

export async function resolveTarget(job: Job, name: string | undefined): Promise<Target> {
  const { services, visit } = job;
  const { mock } = services;
  if (name === undefined) {
    if (mock)
      return {
        name: "mock",
        provider: undefined,
        connection: { model: "mock" },
        price: { input: 0, output: 0 },
      };
    throw new GraphError(
      "missing-model",
      `"${visit.path}" has no model. Set "model" on it or under "defaults", or pass --model provider/model.`,
    );
  }

  const { models } = visit.frame.graph.plan;
  const entry = modelEntry(name, models);
  const price = priceOf(entry, models);
  if (!price && [services.run, ...visit.frame.budgets].some(({ limits }) => limits.maxCost !== undefined)) {
    const advice = 'Give it a "price" under "models": { input, output } in USD per million tokens.';
    throw job.overspent(
      new GraphError(
        "unpriced-model",
        `limits.max_cost cannot hold for "${name}", which has no price. ${advice}`,
      ),
    );
  }
  if (mock)
    return {
      name,
      provider: undefined,
      connection: { model: name },
      price: price ?? { input: 0, output: 0 },
    };

  const { provider, connection } = await connectModel(services, name, entry);
  const sentTo = `${provider.name}/${splitModel(entry)[1]}`;
  return { name, price, provider, connection, ...(sentTo !== name && { sentTo }) };
}

export type ModelServices = Pick<Services, "environment" | "extensions" | "resolve">;

export async function connectModel(
  services: ModelServices,
  name: string,
  entry: ModelEntry,
): Promise<{ provider: Provider; connection: Connection }> {
  const { environment, extensions } = services;
  const [providerName, model] = splitModel({
    provider: environment.expand(entry.provider),
    model: environment.expand(entry.model),
  });
  const provider = entry.source
    ? await providerFrom(services, entry.source)
    : findProvider(extensions.providers, providerName, name);
  const connection: Connection = { model };
  if (entry.baseUrl !== undefined) connection.baseUrl = environment.expand(entry.baseUrl);
  if (entry.apiKeyEnv !== undefined)
    connection.apiKey = environment.require(environment.expand(entry.apiKeyEnv));
  // Empty and not absent, so that a plugin's `apiKey ?? its own` sends nothing to an address that the graph chose.
  else if (entry.baseUrl !== undefined) connection.apiKey = "";
  else if (entry.baseUrl === undefined && provider.keyVariable && environment.wasGiven(provider.keyVariable))
    connection.apiKey = environment.require(provider.keyVariable);
  if (entry.options !== undefined) connection.options = environment.expand(entry.options);
  return { provider, connection };
}

export function findProvider(
  providers: ReadonlyMap<string, Provider>,
  name: string,
  model: string,
): Provider {
  const provider = providers.get(name);
  if (provider) return provider;
  const known = [...providers.keys()];
  const hint = known.length > 0 ? didYouMean(name, known) : " Pass one in the runtime's `providers`.";
  const problem =
    name === "" ? `"${model}" is not of the form provider/model.` : `There is no provider "${name}".`;
  throw new GraphError("unknown-provider", problem + hint);
}
