import type { RunFilter, Store, StoredRun } from "../extensions/store.ts";

export type RunSummary = Omit<StoredRun, "planHash" | "threadLength" | "length" | "takeovers">;

/** No caller can name a namespace with a control character. */
const OF_MOCKS = "\u001fmock ";

/** Runs with a mock script have threads and memory of their own. */
export function storedNamespace(namespace: string, hasScript: boolean): string {
  return hasScript ? OF_MOCKS + namespace : namespace;
}

export function givenNamespace(stored: string): string {
  return stored.startsWith(OF_MOCKS) ? stored.slice(OF_MOCKS.length) : stored;
}

export function summaryOf(stored: StoredRun): RunSummary {
  const { planHash: _hash, threadLength: _turns, length: _length, takeovers: _takeovers, ...run } = stored;
  return { ...run, namespace: givenNamespace(run.namespace) };
}

/** Runs of every mode, newest first. */
export async function listRuns(store: Store, filter: RunFilter): Promise<StoredRun[]> {
  const runs = await store.list(filter);
  if (filter.namespace === undefined) return runs;
  const mocks = await store.list({ ...filter, namespace: storedNamespace(filter.namespace, true) });
  return [...runs, ...mocks].sort((a, b) => b.createdAt - a.createdAt).slice(0, filter.limit);
}
