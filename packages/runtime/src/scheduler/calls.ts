import type { CompiledNode } from "@graph/spec/plan";
import type { GraphCallEvent } from "../events.ts";
import { fingerprint } from "../fingerprint.ts";
import type { GraphCall, OnEnd, Visit } from "./run.ts";
import { beginVisit, newVisit } from "./starting.ts";
import { stopVisits, UNWANTED } from "./stopping.ts";

export const isRunning = ({ visit }: GraphCall): boolean => visit.phase !== "over";

/** The caller's work has called a graph as a tool. An earlier call under the same name is stopped first. */
export function openCall(caller: Visit, { call: key, tool, args }: GraphCallEvent): void {
  const { frame, task } = caller;
  const node = frame.graph.callable.get(tool) as CompiledNode;
  const visit = newVisit(frame, node, [{ from: undefined, task, value: args }], 1, callEnded, caller);
  // The call's own key says which call this is, however the caller got to it.
  if (visit.repeater) visit.place = fingerprint(caller.records.get("tool_call", key)?.key ?? key);
  caller.calls ??= new Map();
  const earlier = caller.calls.get(key);
  visit.call = { key, visit, outcome: undefined };
  caller.calls.set(key, visit.call);
  stopVisits(earlier && isRunning(earlier) ? [earlier.visit] : [], UNWANTED, visit, () => beginVisit(visit));
}

const callEnded: OnEnd = (visit, value, _edges, _changes, error) => {
  const call = visit.call as GraphCall;
  call.outcome = error ? { error } : { value };
  visit.frame.run.order({ type: "answer", visit: visit.parent as Visit, call: call.key });
};
