import { join } from "node:path";
import {
  createRuntime,
  memoryStore,
  type Plan,
  type Runtime,
  type RuntimeOptions,
  type Store,
} from "@graph/runtime";
import { summarizeJournal } from "@graph/runtime/internal/evaluations";
import { GraphError } from "@graph/spec/errors";
import { readJson } from "./files.ts";
import { FILES } from "./format.ts";
import { readStoredRun } from "./reading.ts";

/** A copy of a row's run, in a store of its own. */
export interface RowRun {
  /** What `runtime` and `store` call it. */
  id: string;
  runtime: Pick<Runtime, "get" | "events" | "plan" | "list">;
  store: Store;
}

export async function openRowRun(
  root: string,
  id: string,
  runId: string,
  { formats }: Pick<RuntimeOptions, "formats"> = {},
): Promise<RowRun> {
  const { run, events } = await readStoredRun(root, id, runId);
  const plan = run && readJson<Plan>(join(root, id, FILES.plans, run.planHash));
  if (!run || !plan) throw new GraphError("unknown-run", "That row failed before its run began.");
  const store = memoryStore();
  // Nothing goes on with a run whose executor it lacks.
  const lease = await store.create({ ...run, executor: "an evaluation" }, plan, events);
  const last = events.findLast(({ event }) => event === "run_end" || event === "run_pause");
  const { cost, workedMs, modelCalls } = summarizeJournal(events);
  await store.append(lease, events.length, [], {
    progress: {
      status: last?.event === "run_end" ? last.status : "paused",
      updatedAt: last?.at ?? run.createdAt,
    },
    cost,
    workedMs,
    modelCalls,
  });
  await store.release(lease);
  const { get, events: eventsOf, plan: planOf, list } = createRuntime({ store, formats });
  return { id: run.id, runtime: { get, events: eventsOf, plan: planOf, list }, store };
}
