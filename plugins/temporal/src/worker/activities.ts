import { GraphError } from "@graph/runtime";
import type { Line, Workshop } from "@graph/runtime/driver";
import { Context } from "@temporalio/activity";
import { ApplicationFailure, type Client } from "@temporalio/client";
import {
  ASK_UPDATE,
  DECIDED_QUERY,
  type LocalActivities,
  type StoreActivities,
  type WorkActivities,
} from "../names.ts";
import { bundleReducers } from "./reducers.ts";

/** A cancel reaches an activity only in the answer to a heartbeat. */
export const HEARTBEAT_EVERY_MS = 500;

/** Faults that another try would only meet again. */
const LASTING = /^(unknown-run|lease-lost|thread-(busy|moved)|corrupt-journal|invalid-module|missing-file)$/;

async function explained<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!GraphError.is(error)) throw error;
    const advice = error.code === "unknown-run" ? " Give the workers the same store as the caller." : "";
    throw ApplicationFailure.create({
      type: error.code,
      message: `A worker said: ${error.message}${advice}`,
      nonRetryable: LASTING.test(error.code),
    });
  }
}

async function beating<T>(work: (context: Context) => Promise<T>): Promise<T> {
  const context = Context.current();
  const timer = setInterval(() => context.heartbeat(), HEARTBEAT_EVERY_MS);
  try {
    return await explained(() => work(context));
  } finally {
    clearInterval(timer);
  }
}

export function storeActivities(workshop: Workshop): StoreActivities {
  return {
    store: (run, batches) => beating(() => workshop.storeBatches(run, batches)),
    inbox: (run, after) => beating(() => workshop.inbox(run, after)),
    postCancel: (run) => beating(() => workshop.postCancel(run)),
  };
}

export function workActivities(
  workshop: Workshop,
  client: Client,
  heartbeatMs: number,
): LocalActivities & WorkActivities {
  return {
    open: (run, now) =>
      explained(async () => {
        const briefing = await workshop.brief(run, now);
        return "run" in briefing
          ? { briefing, heartbeatMs, reducers: await bundleReducers(briefing) }
          : briefing;
      }),

    work: (order) =>
      beating(async ({ info, cancellationSignal }) => {
        const { workflowId = "", runId = "" } = info.workflowExecution ?? {};
        const handle = client.workflow.getHandle(workflowId, runId);
        const line: Line = {
          holder: runId,
          ask: (questions) => handle.executeUpdate(ASK_UPDATE, { args: [questions] }),
          isDecided: (ticket, slot) => handle.query(DECIDED_QUERY, ticket, slot),
        };
        return workshop.work(order, line, cancellationSignal);
      }),
  };
}
