import { GraphError } from "@graph/spec/errors";

/** The errors that the `Store` interface names, so that every store words them alike. */
export const storeErrors = {
  unknownRun: (id: string): GraphError =>
    new GraphError("unknown-run", `There is no run "${id}" in this store.`),
  runExists: (id: string): GraphError =>
    new GraphError("run-exists", `There is a run "${id}" already. Resume it, or choose another id.`),
  claimLost: (id: string): GraphError =>
    new GraphError("claim-lost", `Run "${id}" was not started, since another process came first.`),
  leaseLost: (id: string): GraphError =>
    new GraphError("lease-lost", `Another process has taken over run "${id}", and will finish it.`),
  memoryPruned: (graph: string): GraphError =>
    new GraphError("memory-pruned", `That version of the memory of "${graph}" is no longer stored.`),
  memoryChanged: (graph: string): GraphError =>
    new GraphError("memory-changed", `The memory of "${graph}" changed after it was read. Try again.`),
  tooManyRuns: (maxLive: number): GraphError =>
    new GraphError(
      "too-many-runs",
      `The namespace is at its limit of ${maxLive} running at once. Try again when a run has ended or paused.`,
    ),
  threadBusy: (thread: string, id?: string): GraphError =>
    new GraphError(
      "thread-busy",
      id === undefined
        ? `Another run has just finished on the thread "${thread}". Start this one again.`
        : `The thread "${thread}" is taken by run "${id}", which has not ended. Resume or cancel that run first.`,
    ),
};
