import { type Embeddings, GraphError } from "@graph/runtime";
import { INDEX_VERSION, type IndexInfo } from "./backend.ts";
import { dot, normalized } from "./vectors.ts";

/** A fixed sentence whose vector identifies the model. Stored indexes hold that vector, so it must never change. */
const PROBE = "A lighthouse keeper counted 47 ships before the invoice arrived.";
/** Batching and quantization move a model's vector by far less than this, and another model by far more. */
const LEAST_SIMILARITY = 0.95;
const REBUILD = 'Use what it was made with, or run "graph ingest" with --rebuild.';

/** Whether the vectors of two indexes can be compared. */
export function isSameModel({ embedding: a }: IndexInfo, { embedding: b }: IndexInfo): boolean {
  return a && b ? a.model === b.model && isAlike(a.probe, b.probe) : a === b;
}

function isAlike(probe: number[], stored: number[]): boolean {
  return probe.length === stored.length && dot(probe, stored) >= LEAST_SIMILARITY * dot(stored, stored);
}

/** Embeds texts, and refuses a model whose vectors cannot be compared with those in the index. */
export class Embedder {
  readonly #embeddings: Embeddings | undefined;
  readonly #place: string;
  readonly #stored: IndexInfo["embedding"] | undefined;
  #probe: number[] | undefined;
  inputTokens = 0;

  constructor(embeddings: Embeddings | undefined, stored: IndexInfo | undefined, place: string) {
    this.#embeddings = embeddings;
    this.#place = place;
    this.#stored = stored?.embedding;
    if (!stored || stored.embedding?.model === embeddings?.model) return;
    const named = (model: string | undefined): string => model ?? "no embedding model";
    const problem = `The index in ${place} was made with ${named(stored.embedding?.model)}, and is now used with ${named(embeddings?.model)}.`;
    throw new GraphError("embedding-changed", `${problem} ${REBUILD}`);
  }

  /** Undefined if there is no model. */
  async embed(texts: string[], signal?: AbortSignal): Promise<number[][] | undefined> {
    if (!this.#embeddings) return undefined;
    // A server may put another model behind the same name. The first request finds that out.
    const asked = this.#probe ? texts : [...texts, PROBE];
    if (asked.length === 0) return [];
    const { vectors, inputTokens = 0 } = await this.#embeddings.embed(asked, { signal });
    const size = (this.#probe ?? vectors[0])?.length;
    const isSound = (vector: number[]): boolean => vector.length === size && vector.every(Number.isFinite);
    if (!size || vectors.length !== asked.length || !vectors.every(isSound))
      throw new GraphError(
        "bad-response",
        `${this.#embeddings.model} did not give one vector of one size per text.`,
      );
    this.inputTokens += inputTokens;
    const units = vectors.map(normalized);
    if (asked !== texts) this.#probe = this.#checked(units.pop() as number[]);
    return units;
  }

  /** Throws unless the model answers. */
  async probe(signal?: AbortSignal): Promise<void> {
    await this.embed(this.#probe ? [PROBE] : [], signal);
  }

  /** What an index must have for these vectors to go into it. */
  async info(signal?: AbortSignal): Promise<IndexInfo> {
    if (!this.#stored) await this.embed([], signal);
    const model = this.#embeddings?.model;
    const probe = this.#probe ?? this.#stored?.probe;
    return { version: INDEX_VERSION, embedding: model && probe ? { model, probe } : null };
  }

  #checked(probe: number[]): number[] {
    const stored = this.#stored;
    if (!stored) return probe;
    if (isAlike(probe, stored.probe)) return probe;
    const problem = `${stored.model} gives other vectors than when the index in ${this.#place} was made, so it is not the same model.`;
    throw new GraphError("embedding-changed", `${problem} ${REBUILD}`);
  }
}
