import { GraphError } from "@graph/spec/errors";
import { type GraphPlan, modelEntry } from "@graph/spec/plan";
import type { Embeddings, ProviderError } from "../extensions/provider.ts";
import { sleep } from "../platform/clock.ts";
import { connectModel } from "./connect.ts";
import type { ModelServices } from "./provider-plugins.ts";

const MOST_RESENDS = 3;
const FIRST_BACKOFF_MS = 500;
const LONGEST_BACKOFF_MS = 60_000;

/** `name` is an alias in `models`, or `provider/model`. */
export async function openEmbeddings(
  services: ModelServices,
  name: string,
  models: GraphPlan["models"],
  closing: AbortSignal,
): Promise<Embeddings> {
  const { provider, connection } = await connectModel(services, name, modelEntry(name, models));
  const embed = provider.embed?.bind(provider);
  if (!embed) {
    throw new GraphError(
      "unsupported",
      `The provider "${provider.name}" has no embeddings. Name a model of one that has.`,
    );
  }
  return {
    model: `${provider.name}/${connection.model}`,
    async embed(texts, { signal = closing } = {}) {
      for (let resends = 0; ; resends++) {
        try {
          return await embed({ ...connection, texts: services.environment.hide(texts) }, { signal });
        } catch (error) {
          const { retryable, retryAfterMs } = Object(error) as Partial<ProviderError>;
          const waitMs = retryAfterMs ?? FIRST_BACKOFF_MS * 2 ** resends;
          if (!retryable || resends === MOST_RESENDS || waitMs > LONGEST_BACKOFF_MS) throw error;
          await sleep(services.extensions.platform.clock, waitMs, signal);
        }
      }
    },
  };
}
