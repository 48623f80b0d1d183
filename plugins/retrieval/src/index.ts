import type { OpenTools, Tool } from "@graph/runtime";
import { type CollectionOptions, openCollection } from "./collection.ts";
import type { RetrievalConfig } from "./config.ts";

export type { Backend, Hit, IndexInfo, Passage, StoredPassage } from "./backend.ts";
export { type Collection, type CollectionOptions, openCollection, type Passages } from "./collection.ts";
export type { RetrievalConfig } from "./config.ts";
export type { IngestOptions, IngestReport, Progress } from "./ingest.ts";

export default async function retrieval(
  config: RetrievalConfig,
  context?: CollectionOptions,
): Promise<OpenTools & { apiVersion: 1 }> {
  const collection = await openCollection(config, context);
  const search: Tool = {
    name: "search",
    description:
      "Searches the documents, and gives the passages that fit the query best, each with its source.",
    input: {
      type: "object",
      properties: {
        query: { type: "string", minLength: 1, description: "A question, or the words to look for." },
        top_k: { type: "integer", minimum: 1, maximum: 100, description: "How many passages to give." },
      },
      required: ["query"],
      additionalProperties: false,
    },
    run: (args, { signal }) => collection.search(args, signal),
  };
  return { apiVersion: 1, tools: [search], close: collection.close };
}
