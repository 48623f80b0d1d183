import type { RunQuery, StoredRun, StoredThread, ThreadQuery } from "../extensions/store.ts";

// How the memory store finds runs and threads.

type Listed<Run> = { run: Run; serial: number };
type Place = Listed<NonNullable<RunQuery["after"]>>;

export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
export const isAlive = ({ status }: Pick<StoredRun, "status">): boolean =>
  status === "running" || status === "paused";

/** A field that is wanted as a list may have any value in it. */
export function hasFields(item: object, wanted: object): boolean {
  return Object.entries(wanted).every(
    ([field, value]) => value === undefined || [value].flat().includes(item[field as never]),
  );
}

const newest = (a: Place, b: Place): number => b.run.createdAt - a.run.createdAt || b.serial - a.serial;
const longestWaiting = ({ run: a }: Place, { run: b }: Place): number =>
  (a.waitingSince ?? 0) - (b.waitingSince ?? 0) || compareText(a.id, b.id);
const latestUsed = (a: StoredThread, b: StoredThread): number =>
  b.updatedAt - a.updatedAt || compareText(a.namespace, b.namespace) || compareText(a.thread, b.thread);

export function searchRuns(runs: ReadonlyMap<string, Listed<StoredRun>>, query: RunQuery): StoredRun[] {
  const { limit, after, waiting } = query;
  const compare = waiting ? longestWaiting : newest;
  const last = after && { run: after, serial: runs.get(after.id)?.serial ?? Infinity };
  const meets = testOf(query);
  const found: Listed<StoredRun>[] = [];
  for (const each of runs.values())
    if (meets(each.run) && (!last || compare(each, last) > 0)) found.push(each);
  // They were stored in about the order of their times, so this sort is one pass.
  return found
    .sort(compare)
    .slice(0, limit)
    .map(({ run }) => ({ ...run }));
}

/** Each field is named, since it is tried on every run, and a loop over the fields takes many times as long. */
export function testOf(query: RunQuery): (run: StoredRun) => boolean {
  const { status, graph, thread, mode, file, forkOf, fromThread, idPrefix, since, until, waiting } = query;
  const namespaces = query.namespace === undefined ? undefined : [query.namespace].flat();
  return (run) =>
    (status === undefined || run.status === status) &&
    (graph === undefined || run.graph === graph) &&
    (thread === undefined || run.thread === thread) &&
    (mode === undefined || run.mode === mode) &&
    (file === undefined || run.file === file) &&
    (forkOf === undefined || run.forkOf === forkOf) &&
    (fromThread === undefined || run.fromThread === fromThread) &&
    (idPrefix === undefined || run.id.startsWith(idPrefix)) &&
    (since === undefined || run.createdAt >= since) &&
    (until === undefined || run.createdAt < until) &&
    (namespaces === undefined || namespaces.includes(run.namespace)) &&
    (!waiting || (isAlive(run) && run.waitingSince !== undefined));
}

export function searchThreads(
  threads: Iterable<StoredThread>,
  { after, limit, ...wanted }: ThreadQuery,
): StoredThread[] {
  const found = [...threads].filter(
    (each) => hasFields(each, wanted) && (!after || latestUsed(each, after) > 0),
  );
  return found.sort(latestUsed).slice(0, limit);
}
