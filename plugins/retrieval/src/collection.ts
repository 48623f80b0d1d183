import { resolve } from "node:path";
import { GraphError, type ToolPluginContext } from "@graph/runtime";
import { checkOptions } from "@graph/spec/errors";
import type { Backend } from "./backend.ts";
import { type RetrievalConfig, readConfig } from "./config.ts";
import { Indexes } from "./indexes.ts";
import type { IngestOptions, IngestReport } from "./ingest.ts";
import { search } from "./search.ts";

export interface CollectionOptions
  extends Partial<Pick<ToolPluginContext, "dir" | "embeddings" | "graph" | "alias">> {
  /** The name in `dir` of the graph's file, which tells apart graphs that state the same name. */
  file?: string;
  /** In place of the one that `index` names. All of it is searched, and it is closed with the collection. */
  backend?: Backend;
}

export interface Passages {
  /** Best first. A score ranks the passages of one search, and means nothing beside another's. */
  passages: { source: string; heading: string; text: string; score: number }[];
}

export interface Collection {
  /** Where the index is. If the config names no collection, this is known only after an ingest. */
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
  const { graph, alias, file } = options;
  const tool = graph !== undefined && alias !== undefined ? { graph, alias, file } : undefined;
  const isShared =
    options.backend || settings.collection !== undefined || (!tool && settings.sources.length === 0);
  const ownership = isShared
    ? undefined
    : new (await import("./ownership.ts")).Ownership(settings, dir, tool, embeddings?.model ?? null);
  const indexes = new Indexes({ settings, dir, embeddings, ownership }, options.backend);
  const backend = await indexes.open(indexes.shared);
  let { place } = backend;
  if (!embeddings && !backend.matching) {
    await backend.close();
    throw new GraphError(
      "invalid-config",
      `An "embedding" model is needed, since ${place} cannot search by words.`,
    );
  }

  return {
    get place() {
      return place;
    },

    async ingest(given = {}) {
      checkOptions("ingest()", given, ["sources", "prune", "rebuild", "signal", "onProgress"]);
      const sources = given.sources ?? settings.sources;
      if (sources.length === 0)
        throw new GraphError(
          "missing-sources",
          'There is nothing to ingest. Name files, folders or URLs, or set "sources".',
        );
      const done = await (await import("./update.ts")).update(indexes, sources, given);
      place = done.place;
      return done.report;
    },

    async search({ query, top_k = settings.top_k }, signal) {
      const hits = await search(indexes, query, top_k, signal);
      if (!hits) {
        const problem = ownership
          ? 'This project has no index of these sources. To read one that was made elsewhere, name its "collection". Otherwise run'
          : `There is no index in ${place}. Run`;
        throw new GraphError("missing-index", `${problem} "graph ingest --graph <this graph>" first.`);
      }
      const passages = hits.map(({ source, heading, text, score }) => ({
        source,
        heading,
        text,
        score: Number(score.toFixed(3)),
      }));
      return { passages };
    },

    close: () => indexes.close(),
  };
}
