import { GraphError } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { Embedder } from "./embedder.ts";

/** Texts per request. Small documents share one. */
export const BATCH = 32;
/** These say nothing of the text that was sent, even if a short one still gets through. */
const OUTAGES = ["rate-limited", "quota-spent", "overloaded"];
/** These come again for the same text. Any other error may have been a short outage. */
const REFUSALS = ["bad-request", "context-too-long"];

export type Outcome = { vector: number[] } | { refusal: string };

const codeOf = (error: unknown): string => (GraphError.is(error) ? error.code : "embedding-failed");

function outage(error: unknown): unknown {
  if (codeOf(error) === "embedding-changed") return error;
  const advice = "The index keeps what it had. Ingest again when the model answers.";
  return new GraphError(codeOf(error), `The embedding model is not available: ${messageOf(error)} ${advice}`);
}

/**
 * Gives an outcome for each item in turn, and throws if the model is down. Servers report a text that they cannot take
 * with all sorts of status, so an outage is told from a refusal by whether the model still embeds a known sentence.
 * Once a batch has failed, `isWanted` can spare an item its own request.
 */
export async function* embedEach<T extends { input: string }>(
  embedder: Embedder,
  batch: readonly T[],
  isWanted: (item: T) => boolean,
  signal?: AbortSignal,
): AsyncGenerator<[T, Outcome]> {
  async function attempt(items: readonly T[]): Promise<{ vectors?: number[][]; error?: unknown }> {
    try {
      return {
        vectors: await embedder.embed(
          items.map(({ input }) => input),
          signal,
        ),
      };
    } catch (error) {
      signal?.throwIfAborted();
      if (OUTAGES.includes(codeOf(error))) throw outage(error);
      await embedder.probe(signal).catch((failure) => {
        signal?.throwIfAborted();
        throw outage(failure);
      });
      return { error };
    }
  }

  const whole = await attempt(batch);
  for (const [at, item] of batch.entries()) {
    let { error } = whole;
    let vector = whole.vectors?.[at];
    if (!vector && !isWanted(item)) continue;
    for (let tries = 0; !vector && tries < (REFUSALS.includes(codeOf(error)) ? 1 : 2); tries++) {
      const alone = await attempt([item]);
      [vector, error] = [alone.vectors?.[0], alone.error];
    }
    yield [item, vector ? { vector } : { refusal: messageOf(error) }];
  }
}
