import { GraphError } from "@graph/runtime";
import { Context } from "@temporalio/activity";
import { ApplicationFailure, type Client } from "@temporalio/client";
import {
  ASK_UPDATE,
  DECIDED_QUERY,
  type LocalActivities,
  type StoreActivities,
  type WorkActivities,
} from "../protocol.ts";
import { HEARTBEAT_EVERY_MS, type OpenActivities } from "./open-activities.ts";
import type { WorkflowClient } from "./request-queue.ts";
import type { Runs } from "./runs.ts";

/** Faults that another try would only meet again. */
const PERMANENT =
  /^(unknown-run|lease-lost|thread-(busy|moved)|corrupt-journal|replay-diverged|invalid-module|missing-file)$/;

export async function explained<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!GraphError.is(error)) throw error;
    const advice = error.code === "unknown-run" ? " Give the workers the same store as the caller." : "";
    throw ApplicationFailure.create({
      type: error.code,
      message: `A worker said: ${error.message}${advice}`,
      nonRetryable: PERMANENT.test(error.code),
    });
  }
}

async function withHeartbeat<T>(work: () => Promise<T>): Promise<T> {
  const context = Context.current();
  const timer = setInterval(() => context.heartbeat(), HEARTBEAT_EVERY_MS);
  try {
    return await explained(work);
  } finally {
    clearInterval(timer);
  }
}

export function storeActivities(runs: Runs): StoreActivities {
  return {
    store: (run, batches) => withHeartbeat(() => runs.store(run, batches)),
    inbox: (run, after) => withHeartbeat(async () => (await runs.access(run.id)).inbox(after)),
    postCancel: (run) => withHeartbeat(() => runs.api.postCancel(run.id)),
  };
}

export function workActivities(
  runs: Runs,
  client: Client,
  open: OpenActivities,
  heartbeatMs: number,
): LocalActivities & WorkActivities {
  return {
    open: (run, now, takeovers) =>
      explained(async () => {
        const due = await runs.api.due(run, now, takeovers);
        return "run" in due ? { briefing: due, heartbeatMs, graceMs: heartbeatMs / 2 } : due;
      }),

    work(input) {
      const { info } = Context.current();
      const { workflowId = "", runId = "" } = info.workflowExecution ?? {};
      const handle = client.workflow.getHandle(workflowId, runId);
      const workflow: WorkflowClient = {
        runId,
        ask: (requests, updateId) => handle.executeUpdate(ASK_UPDATE, { args: [requests], updateId }),
        isDecided: (ticket, slot) => handle.query(DECIDED_QUERY, ticket, slot),
      };
      return open.run(info, (signal) => runs.work(input, workflow, signal));
    },
  };
}
