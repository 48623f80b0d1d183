import { didYouMean, GraphError } from "@graph/spec/errors";
import { factsOf, type ModelEntry, splitModel } from "@graph/spec/plan";
import type { Connection, Provider } from "../extensions/provider.ts";
import type { Pace } from "./pace/pace.ts";
import { type ModelServices, providerFrom } from "./provider-plugins.ts";

interface Connected {
  provider: Provider;
  connection: Connection;
  pace(): Pace;
}

/** The part of a broker that takes the place of `connectModel`. */
export interface Connector {
  connect: typeof connectModel;
}

export async function connectModel(
  services: ModelServices,
  name: string,
  entry: ModelEntry,
): Promise<Connected> {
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
  if (connection.baseUrl !== entry.baseUrl) connection.baseUrlTemplate = entry.baseUrl;
  if (entry.apiKeyEnv !== undefined)
    connection.apiKey = environment.require(environment.expand(entry.apiKeyEnv));
  // Empty and not absent, so that a plugin's `apiKey ?? its own` sends nothing to an address that the graph chose.
  else if (entry.baseUrl !== undefined) connection.apiKey = "";
  else {
    const usual = [provider.keyVariable, ...(provider.otherKeyVariables ?? [])];
    const given = usual.find((variable) => variable && environment.wasGiven(variable));
    if (given) connection.apiKey = environment.require(given);
  }
  if (entry.quirks !== undefined) connection.quirks = entry.quirks;
  if (entry.options !== undefined) connection.options = environment.expand(entry.options);
  const facts = factsOf({ ...entry, provider: providerName, model });
  if (Object.keys(facts).length > 0) connection.facts = facts;
  const { baseUrl, apiKey } = connection;
  const account = JSON.stringify([
    providerName,
    model,
    baseUrl,
    apiKey,
    environment.expand(entry.source?.config),
  ]);
  return { provider, connection, pace: () => extensions.paces.get(account, entry.rate) };
}

/** People write a model's family for its vendor, and the nearest spelling of "grok" is another company. */
const VENDORS_OF = new Map([
  ["grok", "xai"],
  ["gemini", "google"],
]);

export function findProvider(
  providers: ReadonlyMap<string, Provider>,
  name: string,
  model: string,
): Provider {
  const provider = providers.get(name);
  if (provider) return provider;
  const known = [...providers.keys()];
  const vendor = VENDORS_OF.get(name) ?? "";
  const suggestion = providers.has(vendor) ? ` Did you mean "${vendor}"?` : didYouMean(name, known);
  const hint = known.length > 0 ? suggestion : " Pass one in the runtime's `providers`.";
  const problem =
    name === "" ? `"${model}" is not of the form provider/model.` : `There is no provider "${name}".`;
  throw new GraphError("unknown-provider", problem + hint);
}
