import type { JournalEvent, Lease, Plan, Store } from "@graph/runtime";

export const eventOf = (value: string): JournalEvent => ({
  event: "result",
  at: 1,
  node: "a",
  task: 1,
  value,
});

/** Creates a run whose journal is `[eventOf("first")]`. */
export function createRun(store: Store, id = "r"): Lease {
  const run = {
    id,
    graph: "g",
    planHash: "h",
    namespace: "n",
    threadLength: 0,
    createdAt: 1,
    mode: "real",
  } as const;
  return store.create(run, {} as Plan, [eventOf("first")]) as Lease;
}

export function codeOf(call: () => unknown): string | undefined {
  try {
    call();
    return undefined;
  } catch (error) {
    return (error as { code?: string }).code ?? String(error);
  }
}
