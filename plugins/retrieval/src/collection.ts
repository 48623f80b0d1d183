import { resolve } from "node:path";
import { GraphError, type ToolPluginContext } from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";
import { type Backend, INDEX_VERSION, type IndexInfo } from "./backend.ts";
import { openBackend } from "./backends/open.ts";
import { type RetrievalConfig, readConfig } from "./config.ts";
import { Embedder } from "./embedder.ts";
import type { IngestOptions, IngestReport } from "./ingest.ts";
import { CANDIDATES, merged } from "./ranking.ts";

export interface CollectionOptions extends Partial<Pick<ToolPluginContext, "dir" | "embeddings">> {
  /** In place of the one that `index` names. It is closed with the collection. */
  backend?: Backend;
}

export interface Passages {
  /** Best first. A score ranks the passages of one search, and means nothing beside another's. */
  passages: { source: string; heading: string; text: string; score: number }[];
}

export interface Collection {
  /** Where the index is. */
  readonly place: string;
  ingest(options?: IngestOptions): Promise<IngestReport>;
  search(args: { query: string; top_k?: number }, signal?: AbortSignal): Promise<Passages>;
  close(): Promise<void>;
}

export async function openCollection(
  config: RetrievalConfig,
  options: CollectionOptions = {},
): Promise<Collection> {
  const settings = readConfig(config);
  const dir = resolve(options.dir ?? ".");
  const embeddings =
    settings.embedding === undefined ? undefined : await options.embeddings?.(settings.embedding);
  if (settings.embedding !== undefined && !embeddings)
    throw new GraphError(
      "invalid-call",
      'The config names an "embedding" model, so the options need "embeddings".',
    );
  const backend = options.backend ?? (await openBackend(settings, dir));
  const { place } = backend;
  if (!embeddings && !backend.matching) {
    await backend.close();
    throw new GraphError(
      "invalid-config",
      `An "embedding" model is needed, since ${place} cannot search by words.`,
    );
  }

  async function storedInfo(): Promise<IndexInfo | undefined> {
    const info = await backend.info();
    if (!info || info.version <= INDEX_VERSION) return info;
    throw new GraphError(
      "newer-index",
      `The index in ${place} was made by a newer version of Graph. Upgrade.`,
    );
  }

  return {
    place,

    async ingest(given = {}) {
      checkOptions("ingest()", given, ["sources", "prune", "rebuild", "signal", "onProgress"]);
      const sources = given.sources ?? settings.sources;
      if (sources.length === 0)
        throw new GraphError(
          "missing-sources",
          'There is nothing to ingest. Name files, folders or URLs, or set "sources".',
        );
      const [{ Ingestion }, { findSources }] = await Promise.all([
        import("./ingest.ts"),
        import("./sources.ts"),
      ]);
      // Read before a rebuild too, since it throws for data that is no index of ours, which must not be replaced.
      const stored = await storedInfo().then((info) => (given.rebuild ? undefined : info));
      const embedder = new Embedder(embeddings, stored, place);
      const digests = stored && (await backend.digests());
      const found = await findSources(sources, dir, settings.allow_private);
      return new Ingestion({ backend, embedder, settings, dir, digests }, found, given).run();
    },

    async search({ query, top_k = settings.top_k }, signal) {
      // Read each time: an ingest may have rebuilt the index since the last search.
      const stored = await storedInfo();
      if (!stored)
        throw new GraphError(
          "missing-index",
          `There is no index in ${place}. Run "graph ingest --graph <this graph>" first.`,
        );
      const [vector] = (await new Embedder(embeddings, stored, place).embed([query], signal)) ?? [];
      const limit = Math.max(CANDIDATES, top_k);
      const hits = merged(
        vector && (await backend.nearest(vector, limit)),
        await backend.matching?.(query, limit),
      );
      const passages = hits.slice(0, top_k).map(({ source, heading, text, score }) => ({
        source,
        heading,
        text,
        score: Number(score.toFixed(3)),
      }));
      return { passages };
    },

    close: () => backend.close(),
  };
}
