import type { JournalEvent, Plan, RunResult, Runtime } from "@graph/runtime";
import { recordedResult } from "@graph/runtime/internal";

/** A run after these events. A replay reads the thread as it was then, so it is kept for outputs that no event has. */
export async function resultAfter(
  runtime: Runtime,
  id: string,
  plan: Plan,
  journal: readonly JournalEvent[],
): Promise<RunResult<unknown>> {
  const isInJournal = plan.format === undefined && plan.returns === undefined && plan.output === undefined;
  return isInJournal ? recordedResult(id, plan, journal) : runtime.get(id, { upTo: journal.length });
}
