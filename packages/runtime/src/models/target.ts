import { GraphError } from "@graph/spec/errors";
import { modelEntry, type Price, priceOf, splitModel, type Terms, termsOf } from "@graph/spec/plan";
import type { Connection, MediaUsage, Provider } from "../extensions/provider.ts";
import type { Job } from "../jobs/job.ts";
import { type Connector, connectModel } from "./connect.ts";
import { Pace } from "./pace/pace.ts";

/** A model that a call can go to. */
export interface Target {
  /** As it is recorded: an alias, or `provider/model` as written, never with `${NAME}` filled in. */
  name: string;
  /** See `ModelCallEvent`. */
  sentTo?: string;
  /** Undefined under a mock. */
  provider: Provider | undefined;
  connection: Connection;
  terms: Terms;
  /** For a model that transcribes or generates. `terms` then say only whether it has a price. */
  media?: { costOf(usage: MediaUsage): number | null; priceAdvice: string };
  pace(): Pace;
}

export const FREE: Price = { input: 0, output: 0 };

/** Whether the run, or a graph around the visit, has this limit. */
export const isCapped = ({ services, visit }: Job, limit: "maxCost" | "maxTokens"): boolean =>
  [services.run, ...visit.frame.budgets].some(({ limits }) => limits[limit] !== undefined);

export function unpricedModel(
  cap: string,
  model: string,
  advice: string = 'Give it a "price" under "models": { input, output } in USD per million tokens.',
): GraphError {
  return new GraphError("unpriced-model", `${cap} cannot hold for "${model}", which has no price. ${advice}`);
}

/** A caller that has other prices than those of tokens checks them itself. */
export async function resolveTarget(job: Job, name: string | undefined, isByTokens = true): Promise<Target> {
  const { services, visit } = job;
  const mock = services.mocksModelOf(visit);
  const unpaced = (): Pace => new Pace(services.clock);
  if (name === undefined) {
    if (mock)
      return {
        name: "mock",
        provider: undefined,
        connection: { model: "mock" },
        terms: termsOf({ model: "mock", price: FREE }, {}),
        pace: unpaced,
      };
    throw new GraphError(
      "missing-model",
      `"${visit.path}" has no model. Set "model" on it or under "defaults", or pass --model provider/model.`,
    );
  }

  const { models } = visit.frame.graph.plan;
  const entry = modelEntry(name, models);
  const price = priceOf(entry, models);
  if (!price && isByTokens && isCapped(job, "maxCost"))
    throw job.overspent(unpricedModel("limits.max_cost", name));
  if (mock)
    return {
      name,
      provider: undefined,
      connection: { model: name },
      // In an evaluation, its estimate would be added to what the other nodes really cost.
      terms: { ...termsOf(entry, models), tariff: (!services.extensions.broker && price) || FREE },
      pace: unpaced,
    };

  const connect = (services.extensions.broker as Connector | undefined)?.connect ?? connectModel;
  const { provider, connection, pace } = await connect(services, name, entry);
  const sentTo = `${provider.name}/${splitModel(entry)[1]}`;
  const { model, options } = connection;
  const terms = termsOf(entry, models, { ...entry, provider: provider.name, model, options });
  return { name, terms, provider, connection, pace, ...(sentTo !== name && { sentTo }) };
}
