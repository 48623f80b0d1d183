import { type IngestOptions, type IngestReport, openCollection } from "@graph/plugin-retrieval";
import { GraphError } from "@graph/runtime";
import { callOnce } from "../running/one-call.ts";
import type { IngestTarget } from "./target.ts";

export type Filled = IngestReport & { index: string };

export async function fill(target: IngestTarget, options: IngestOptions): Promise<Filled> {
  const filled = await callOnce<Filled>(
    target,
    async (config, { dir, embeddings }) => {
      const collection = await openCollection(config, { dir, embeddings, ...target.tool });
      return {
        async work(signal) {
          const report = await collection.ingest({ ...options, signal });
          return { index: collection.place, ...report };
        },
        close: collection.close,
      };
    },
    options.signal,
  );
  if (filled) return filled;
  throw new GraphError(
    "interrupted",
    "Stopped. What was stored is kept, and the next ingest goes on from there.",
  );
}
