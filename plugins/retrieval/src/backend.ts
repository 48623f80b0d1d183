import { GraphError } from "@graph/runtime";

/** The version of `IndexInfo`, and of how each back end lays its data out. */
export const INDEX_VERSION = 1;

export interface IndexInfo {
  version: number;
  /** Null for an index of words alone. `probe` is the vector of a fixed sentence, so it has the index's size. */
  embedding: { model: string; probe: number[] } | null;
}

export interface Passage {
  /** A URL, or a path from the graph's folder. */
  source: string;
  /** Counts from 0 within its source. */
  position: number;
  /** The headings that it stands under, joined by ` > `. */
  heading: string;
  text: string;
}

export interface StoredPassage extends Passage {
  /** Normalised to length 1. */
  vector: number[] | null;
}

/** A higher score is a better match. */
export type Hit = Passage & { score: number };

/** Keeps one collection. Chunking, embedding, change detection and ranking are done for it. */
export interface Backend {
  readonly apiVersion: 1;
  /** For messages, so without credentials. */
  readonly place: string;
  /** Undefined if there is no index yet. It creates nothing. */
  info(): Promise<IndexInfo | undefined>;
  /** If `info` refuses what another program made, and that can still be searched: one of its texts, with its vector. */
  sample?(): Promise<{ text: string; vector: number[] } | undefined>;
  /** Called before an ingest, to bring an older layout up to date in place. False if only `create` can finish that. */
  upgrade?(): Promise<boolean>;
  /** Starts an empty index, in place of any that is there. With `ifAbsent`, one that another ingest has just made stays. */
  create(info: IndexInfo, ifAbsent?: boolean): Promise<void>;
  /** For each source, the digest that it was stored with. */
  digests(): Promise<Map<string, string>>;
  passages(source: string): Promise<StoredPassage[]>;
  /**
   * Replaces a source's passages. If it is interrupted, `digests` must list the source only if the old or the new
   * passages are all there.
   */
  replace(source: string, digest: string, passages: readonly StoredPassage[]): Promise<void>;
  remove(source: string): Promise<void>;
  /** Best first, scored by cosine. */
  nearest(vector: readonly number[], limit: number): Promise<Hit[]>;
  /**
   * Best first, by words. A score is from 0 to 1, and near 1 only if the passage has all of the query's key words.
   * A back end without it needs an embedding model.
   */
  matching?(query: string, limit: number): Promise<Hit[]>;
  close(): Promise<void>;
}

export function newerIndex(place: string): GraphError {
  return new GraphError(
    "newer-index",
    `The index in ${place} was made by a newer version of Graph. Upgrade.`,
  );
}

export function foreignIndex(place: string): GraphError {
  const advice = 'Give another "collection" or "index".';
  return new GraphError(
    "invalid-index",
    `${place} holds something that "graph ingest" did not make. ${advice}`,
  );
}
