import { GraphError, messageOf } from "@graph/spec/errors";
import { type GraphPlan, modelEntry } from "@graph/spec/plan";
import type { Embeddings, ProviderError } from "../extensions/provider.ts";
import { connectModel } from "./connect.ts";
import { Sender } from "./pace/sender.ts";
import type { ModelServices } from "./provider-plugins.ts";
import { unlessSilent } from "./silence.ts";

/** `name` is an alias in `models`, or `provider/model`. */
export async function openEmbeddings(
  services: ModelServices,
  name: string,
  models: GraphPlan["models"],
  closing: AbortSignal,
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
    async embed(texts, { signal = closing } = {}) {
      const { environment, extensions } = services;
      const { clock } = extensions.platform;
      const request = { ...connection, texts: environment.hide(texts) };
      const sender = new Sender({ clock, signal, pace });
      for (;;) {
        await sender.turn();
        sender.sent();
        try {
          const result = await unlessSilent(clock, signal, (signal) => embed(request, { signal }));
          sender.answered();
          return result;
        } catch (error) {
          const { code = "", retryable, retryAfterMs } = Object(error) as Partial<ProviderError>;
          const message = environment.hide(messageOf(error));
          if (sender.failed({ code, message, retryable, retryAfterMs }) === undefined) throw error;
        }
      }
    },
  };
}
