import type { Store, StoredRun } from "@graph/runtime";
import { Sampler } from "./sample.ts";
import type { Subject } from "./subject.ts";
import type { Candidate, Sample } from "./types.ts";

/** Of each status, the latest that are looked at. */
const MOST_LISTED = 1000;
const PAGE_EVENTS = 5000;

/** Newest first. A fork's figures leave out the calls that it copied, so it is not among them. */
export async function runsOf(
  store: Store,
  { files }: Subject,
  status: StoredRun["status"],
): Promise<StoredRun[]> {
  const lists = files.map((file) => store.list({ file, mode: "real", status, limit: MOST_LISTED }));
  const runs = (await Promise.all(lists)).flat().filter(({ forkOf }) => forkOf === undefined);
  return runs.sort((a, b) => b.createdAt - a.createdAt);
}

async function sampleOf(
  store: Store,
  { id, length }: StoredRun,
  subject: Subject,
): Promise<Sample | undefined> {
  const sampler = new Sampler(subject);
  for (let read = 0; read < length; ) {
    const page = await store.events(id, read, PAGE_EVENTS);
    if (page.length === 0) return undefined;
    for (const event of page) sampler.hear(event);
    read += page.length;
  }
  return sampler.sample();
}

export async function storedCandidates(store: Store, subject: Subject): Promise<Candidate[]> {
  const candidates: Candidate[] = [];
  for (const run of await runsOf(store, subject, "ok")) {
    candidates.push({
      at: run.createdAt,
      isCurrent: await subject.isCurrent(store, run.planHash),
      isEvaluated: false,
      async open() {
        const [start] = await store.events(run.id, 0, 1);
        if (start?.event !== "run_start") return undefined;
        return {
          model: start.model,
          key: run.id,
          events: run.length,
          read: () => sampleOf(store, run, subject),
        };
      },
    });
  }
  return candidates;
}
