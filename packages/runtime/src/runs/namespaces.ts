import { GraphError } from "@graph/spec/errors";
import type { RunFilter, Store, StoredRun } from "../extensions/store.ts";
import { testOf } from "../stores/memory-search.ts";

export type RunSummary = Omit<StoredRun, "planHash" | "threadLength" | "fromThread" | "length" | "takeovers">;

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
  const { planHash: _a, threadLength: _b, fromThread: _c, length: _d, takeovers: _e, ...run } = stored;
  const fields = Object.entries({ ...run, namespace: givenNamespace(run.namespace) });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined)) as RunSummary;
}

/** Runs of every mode, newest first. */
export async function listRuns(store: Store, { namespace, ...filter }: RunFilter): Promise<StoredRun[]> {
  const query =
    namespace === undefined ? filter : { ...filter, namespace: [namespace, OF_MOCKS + namespace] };
  const runs = await store.list(query);
  // A store that was written before a condition existed passes over it.
  if (runs.every(testOf(query))) return runs;
  throw new GraphError(
    "unsupported",
    `The store listed a run that does not meet ${JSON.stringify({ namespace, ...filter })}. Its "list" must apply every condition: check it with storeCases from @graph/runtime/testing.`,
  );
}
