import { checkConfig, GraphError } from "@graph/runtime";

export const DEFAULT_INDEX = ".graph/index";
/** For what is ingested with no graph and no `sources`. In 0.1.0, every config that named no collection used it. */
export const SHARED_COLLECTION = "documents";

export interface RetrievalConfig {
  /** The files, folders and URLs to ingest. */
  sources?: string[];
  /** An alias in the graph's `models`, or `provider/model`. Without one, search is by words alone. */
  embedding?: string;
  /** A folder for SQLite files, or the URL of a PostgreSQL database or a Qdrant server. Default `.graph/index`. */
  index?: string;
  /** All configs that give the same name share one index. Without it, a config sees only its own sources. */
  collection?: string;
  /** Qdrant's key, or the password of a PostgreSQL URL that has none. The server gets no other. */
  api_key?: string;
  /** How many passages a search gives. Default 4. */
  top_k?: number;
  /** The longest passage. Default 1,000. */
  chunk_chars?: number;
  /** How much of a passage the next one may repeat. Default: 15% of `chunk_chars`. */
  overlap_chars?: number;
  /** As in the web-search plugin. The hosts of the URLs that are ingested are always allowed. */
  allow_private?: string[];
}

export type Settings = RetrievalConfig &
  Required<Omit<RetrievalConfig, "embedding" | "api_key" | "collection">>;

export function readConfig(config: RetrievalConfig): Settings {
  const text = { type: "string", minLength: 1 };
  const settings = checkConfig<Settings>("retrieval", config, {
    sources: { type: "array", items: text, default: [] },
    embedding: text,
    index: { ...text, default: DEFAULT_INDEX },
    collection: { type: "string" },
    api_key: { type: "string" },
    top_k: { type: "integer", minimum: 1, maximum: 100, default: 4 },
    chunk_chars: { type: "integer", minimum: 100, maximum: 100_000, default: 1000 },
    overlap_chars: { type: "integer", minimum: 0 },
    allow_private: { type: "array", items: text, default: [] },
  });
  settings.overlap_chars ??= Math.floor(settings.chunk_chars * 0.15);
  if (settings.overlap_chars > settings.chunk_chars / 2)
    throw new GraphError("invalid-config", '"overlap_chars" may be at most half of "chunk_chars".');
  // It becomes a file's name, or part of a URL.
  if (!/^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,99}$/u.test(settings.collection ?? SHARED_COLLECTION))
    throw new GraphError("invalid-config", 'A "collection" is named with letters, digits, _, - and dots.');
  return settings;
}
