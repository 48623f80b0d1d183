import { checkOptions, GraphError } from "@graph/spec/errors";
import type { Media } from "@graph/spec/plan";
import type { Store } from "../extensions/store.ts";
import type { Job } from "../jobs/job.ts";
import { storedNamespace } from "../runs/namespaces.ts";
import { contentOf } from "./content.ts";
import { readMedia } from "./storing.ts";

/** The faults of the caller. Any other is the store's, and no failure of the node. */
const REFUSALS = ["unknown-media", "invalid-call"];

function withStore<T>(job: Job, work: (store: Store) => T | Promise<T>): Promise<T> {
  return job.busy(async () => {
    if (!job.isLive) throw job.stopped();
    try {
      return await work(job.services.store as Store);
    } catch (error) {
      throw GraphError.is(error) && REFUSALS.includes(error.code) ? error : job.abandon(error);
    }
  });
}

export async function put(job: Job, blob: Blob, options: { name?: string } = {}): Promise<Media> {
  checkOptions("media.put()", options, ["name"]);
  const { media, chunk } = await contentOf(blob, options.name);
  await withStore(job, (store) =>
    store.putChunks(job.services.run.id, { added: [chunk], roots: [chunk.key] }),
  );
  return media;
}

export function get(job: Job, media: Media | string): Promise<File> {
  const { setting, start } = job.services.run;
  return withStore(job, (store) =>
    readMedia(store, storedNamespace(setting.namespace, start.mock !== undefined), media),
  );
}
