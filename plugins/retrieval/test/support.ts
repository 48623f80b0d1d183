import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Embeddings } from "@graph/runtime";
import { onTestFinished } from "vitest";
import { type Collection, openCollection, type RetrievalConfig } from "../src/index.ts";

/** Counts words into buckets, so that texts with the same words are near. Another `salt` is another model. */
export function wordVector(text: string, salt = "", size = 64): number[] {
  const vector = new Array<number>(size).fill(0);
  for (const word of text.toLowerCase().match(/\p{L}+/gu) ?? [])
    vector[
      createHash("md5")
        .update(salt + word)
        .digest()
        .readUInt16LE() % size
    ] += 1;
  return vector;
}

export class WordModel implements Embeddings {
  model = "test/words";
  salt = "";
  size = 64;
  /** It fails once it has answered this many. */
  mostRequests = Infinity;
  readonly requests: (readonly string[])[] = [];

  async embed(texts: readonly string[]): Promise<{ vectors: number[][] }> {
    if (this.requests.length >= this.mostRequests) throw new Error("The model is down.");
    this.requests.push(texts);
    return { vectors: texts.map((text) => wordVector(text, this.salt, this.size)) };
  }
}

export async function open(dir: string, config: RetrievalConfig, model?: Embeddings): Promise<Collection> {
  const collection = await openCollection(
    { sources: ["."], ...(model && { embedding: "model" }), ...config },
    { dir, embeddings: model && (async () => model) },
  );
  onTestFinished(() => collection.close());
  return collection;
}

/** A file that 0.1.0 wrote. */
export const fixture = (name: string): Buffer =>
  readFileSync(join(import.meta.dirname, "fixtures/0.1.0", name));

export const sourcesFor = async (collection: Collection, query: string, top_k = 1): Promise<string[]> =>
  (await collection.search({ query, top_k })).passages.map(({ source }) => source);
