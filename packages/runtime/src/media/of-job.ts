import { checkOptions, GraphError } from "@graph/spec/errors";
import { type Json, type JsonSchema, toJson } from "@graph/spec/json";
import type { Media } from "@graph/spec/plan";
import type { Store } from "../extensions/store.ts";
import type { Services } from "../jobs/services.ts";
import { storedNamespace } from "../runs/namespaces.ts";
import { contentOf } from "./content.ts";
import { Intake } from "./intake.ts";
import { readMedia } from "./storing.ts";

/** What this file needs of a job, whose own file imports it. */
interface Job {
  readonly services: Services;
  readonly isLive: boolean;
  busy<T>(work: () => Promise<T>): Promise<T>;
  stopped(): GraphError;
  abandon(fault: unknown): unknown;
}

/** The faults of the caller. Any other is the store's, and no failure of the node. */
const REFUSALS = /^(unknown-media|too-large|not-json|invalid-.+)$/;

export function withStore<T>(
  job: Job,
  work: (store: Store, namespace: string) => T | Promise<T>,
): Promise<T> {
  const { store, run } = job.services;
  return job.busy(async () => {
    if (!job.isLive) throw job.stopped();
    try {
      return await work(store as Store, storedNamespace(run.setting.namespace, run.start.mock !== undefined));
    } catch (error) {
      throw GraphError.is(error) && REFUSALS.test(error.code) ? error : job.abandon(error);
    }
  });
}

export async function put(job: Job, blob: Blob, options: { name?: string } = {}): Promise<Media> {
  checkOptions("media.put()", options, ["name"]);
  const { media, chunk } = await contentOf(blob, options.name);
  const chunks = { added: [chunk], roots: [chunk.key] };
  await withStore(job, (store) => store.putChunks(job.services.run.id, chunks));
  return media;
}

export function get(job: Job, media: Media | string): Promise<File> {
  return withStore(job, (store, namespace) => readMedia(store, namespace, media));
}

/** For a value that a model, a program or a script wrote: stores its files, and checks its references. */
export function takeIn(
  job: Job,
  schema: JsonSchema,
  given: unknown,
  subject: string,
  code: string,
): Promise<Json> {
  return withStore(job, async (store, namespace) => {
    const intake = new Intake(store, namespace, code);
    const taken = toJson(await intake.take(schema, given, subject), subject);
    const { chunks } = intake;
    if (chunks.added.length > 0) await store.putChunks(job.services.run.id, chunks);
    return taken;
  });
}
