import { GraphError } from "@graph/runtime";
import type { Backend, Hit } from "./backend.ts";
import { Embedder } from "./embedder.ts";
import type { Indexes } from "./indexes.ts";
import { dot, normalized } from "./vectors.ts";

/** Some programs put a few words before each text, which moves its vector a little. Another model's is unrelated. */
const LEAST_SIMILARITY = 0.7;

/**
 * Searches what another program indexed. That does not name its model, so one of its texts is embedded with the
 * query, to see that the vectors agree. Undefined if the back end cannot read it.
 */
export async function searchForeign(
  { embeddings }: Indexes,
  backend: Backend,
  { query, limit, signal }: { query: string; limit: number; signal?: AbortSignal },
): Promise<Hit[] | undefined> {
  const sample = await backend.sample?.();
  if (!sample) return undefined;
  const embedder = new Embedder(embeddings, undefined, backend.place);
  const [vector, again] = (await embedder.embed([query, sample.text], signal)) ?? [];
  if (
    !vector ||
    again?.length !== sample.vector.length ||
    dot(again, normalized(sample.vector)) < LEAST_SIMILARITY
  )
    throw new GraphError(
      "embedding-changed",
      `The vectors in ${backend.place} are not those of ${embeddings?.model}. Name the embedding model that filled it.`,
    );
  return backend.nearest(vector, limit);
}
