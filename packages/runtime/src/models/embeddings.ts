import { GraphError, messageOf } from "@graph/spec/errors";
import { type GraphPlan, modelEntry } from "@graph/spec/plan";
import type { Embeddings, EmbedResult, ProviderError, RunNames } from "../extensions/provider.ts";
import { connectModel } from "./connect.ts";
import { Sender } from "./pace/sender.ts";
import type { ModelServices } from "./provider-plugins.ts";
import { unlessSilent } from "./silence.ts";

/** A provider that needs several requests gives what it had `embedded` when one of them failed. */
type Failure = Partial<ProviderError> & { embedded?: EmbedResult };

/** `name` is an alias in `models`, or `provider/model`. */
export async function openEmbeddings(
  services: ModelServices,
  name: string,
  models: GraphPlan["models"],
  closing: AbortSignal,
  run?: RunNames,
): Promise<Embeddings> {
  const { provider, connection, pace } = await connectModel(services, name, modelEntry(name, models));
  const embed = provider.embed?.bind(provider);
  if (!embed) {
    throw new GraphError(
      "unsupported",
      `The provider "${provider.name}" has no embeddings. Name a model of one that has.`,
    );
  }
  return {
    model: `${provider.name}/${connection.model}`,
    async embed(texts, { signal: given = closing } = {}) {
      // Its own, since Node warns of more than ten listeners on one that many calls share.
      const signal = AbortSignal.any([given]);
      const { environment, extensions } = services;
      const { clock } = extensions.platform;
      let left = environment.hide(texts);
      const results: EmbedResult[] = [];
      const sender = new Sender({ clock, signal, pace });
      for (;;) {
        await sender.turn();
        sender.sent();
        try {
          const request = { ...connection, texts: left };
          const result = await unlessSilent(clock, signal, (signal) => embed(request, { signal, run }));
          sender.answered();
          return results.length === 0 ? result : joined([...results, result]);
        } catch (error) {
          const { code = "", retryable, retryAfterMs, unbilled, embedded } = Object(error) as Failure;
          if (embedded?.vectors.length) {
            results.push(embedded);
            left = left.slice(embedded.vectors.length);
            sender.progressed();
          }
          const message = environment.hide(messageOf(error));
          // Only what is left is sent again, so a refusal of that costs nothing.
          const isFree = embedded && code === "rate-limited" ? true : unbilled;
          if (sender.failed({ code, message, retryable, retryAfterMs, unbilled: isFree }) === undefined)
            throw error;
        }
      }
    },
  };
}

function joined(results: readonly EmbedResult[]): EmbedResult {
  const vectors = results.flatMap((result) => result.vectors);
  const inputTokens = results.reduce((sum, result) => sum + (result.inputTokens ?? Number.NaN), 0);
  return Number.isNaN(inputTokens) ? { vectors } : { vectors, inputTokens };
}
