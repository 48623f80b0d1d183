import { type Json, toJson } from "@graph/spec/json";
import type { Job } from "../jobs/job.ts";
import { isRunning } from "../scheduler/calls.ts";
import type { ToolOutcome } from "./bind.ts";

/**
 * Has the scheduler run a graph inside this visit, or joins the one that it began before a pause or a crash.
 * It holds no slot meanwhile, and counts as waiting, so the run can pause for a person inside the graph.
 */
export async function callGraph(job: Job, call: string, tool: string, given: unknown): Promise<ToolOutcome> {
  const { visit } = job;
  const earlier = visit.records.get("graph_call", call) && visit.calls?.get(call);
  if (!earlier || !(earlier.outcome || isRunning(earlier))) {
    const args: Json = toJson(given, "The arguments");
    await job.busy(() => job.record({ event: "graph_call", call, tool, args }));
  }
  return job.until(call, () => visit.calls?.get(call)?.outcome);
}
