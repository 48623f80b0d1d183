import { GraphError } from "@graph/runtime";
import type { Hit, IndexInfo } from "./backend.ts";
import { Embedder } from "./embedder.ts";
import { searchForeign } from "./foreign.ts";
import type { Indexes } from "./indexes.ts";
import { CANDIDATES, merged } from "./ranking.ts";
import { visibleIn } from "./visible.ts";

/** The best passages of the first collection that has the config's sources. Undefined if none has. */
export async function search(
  indexes: Indexes,
  query: string,
  count: number,
  signal?: AbortSignal,
): Promise<Hit[] | undefined> {
  const limit = Math.max(CANDIDATES, count);
  // Read each time: an ingest may have made or rebuilt an index since the last search.
  for (const view of indexes.views()) {
    const backend = await indexes.open(view.collection);
    let stored: IndexInfo | undefined;
    try {
      stored = await indexes.infoOf(backend);
    } catch (error) {
      // A view of some sources cannot tell which of another program's documents are those.
      const isForeign = GraphError.is(error) && error.code === "invalid-index" && !view.scope;
      const hits = isForeign && (await searchForeign(indexes, backend, { query, limit, signal }));
      if (!hits) throw error;
      return merged(hits, undefined).slice(0, count);
    }
    if (!stored) continue;
    const visible = visibleIn(view, indexes.dir);
    const best = async (find: (most: number) => Promise<Hit[]>): Promise<Hit[]> => {
      // Other sources may have the best passages, so it asks for more until it has enough of its own.
      for (let most = limit; ; most *= 8) {
        const hits = await find(most);
        const kept = await visible(hits);
        if (kept.length >= limit || hits.length < most) return kept.slice(0, limit);
      }
    };
    const [vector] =
      (await new Embedder(indexes.embeddings, stored, backend.place).embed([query], signal)) ?? [];
    const hits = merged(
      vector && (await best((most) => backend.nearest(vector, most))),
      backend.matching && (await best(backend.matching.bind(backend, query))),
    );
    if (hits.length > 0 || !view.scope || view.isOwn) return hits.slice(0, count);
    const names = [...(await backend.digests()).keys()];
    if (!vector && names.some((name) => view.scope?.has(name))) return [];
  }
  return undefined;
}
