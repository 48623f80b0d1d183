import type { ErrorInfo } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import type { GraphCallEvent } from "../events.ts";
import { fingerprint } from "../fingerprint.ts";
import { cleanUp, unlessStopped, withInsides } from "./cleanup.ts";
import type { CompiledNode } from "./compile.ts";
import { discard } from "./failing.ts";
import { begin } from "./starting.ts";
import { Visit } from "./visit.ts";

/** A graph that a visit's work has called as a tool. It runs as the visit of a `graph` node inside the caller. */
export interface GraphCall {
  key: string;
  visit: Visit;
  outcome: { value: Json } | { error: ErrorInfo } | undefined;
}

const UNWANTED = {
  status: "cancelled",
  error: { code: "cancelled", message: "The node that called this graph no longer waits for it." },
} as const;

export const isRunning = ({ visit }: GraphCall): boolean => visit.phase !== "over";

export function openCall(caller: Visit, { call: key, tool, args }: GraphCallEvent): void {
  const { frame, task } = caller;
  const node = frame.graph.callable.get(tool) as CompiledNode;
  const visit = new Visit(
    ++frame.run.tasks,
    node,
    frame,
    [{ from: undefined, task, value: args }],
    1,
    caller,
  );
  // The call's own key says which call this is, however the caller got to it.
  if (visit.repeater) visit.place = fingerprint(caller.records.get("tool_call", key)?.key ?? key);
  caller.calls ??= new Map();
  const replaced = caller.calls.get(key);
  visit.call = { key, visit, outcome: undefined };
  caller.calls.set(key, visit.call);
  stopCalls(replaced ? [replaced] : [], visit, () => begin(visit));
}

export function closeCall(call: GraphCall, value: Json, error: ErrorInfo | undefined): void {
  const { frame, parent } = call.visit;
  call.outcome = error ? { error } : { value };
  frame.run.order({ type: "answer", visit: parent as Visit, call: call.key });
}

/** `waiter` goes on once each `finally` inside them has run. */
export function stopCalls(calls: Iterable<GraphCall>, waiter: Visit, proceed: () => void): void {
  const inside = withInsides([...calls].filter(isRunning).map(({ visit }) => visit));
  for (const visit of inside) discard(visit);
  cleanUp(
    inside.flatMap(({ child }) => child ?? []),
    UNWANTED,
    unlessStopped(waiter, proceed),
  );
}
