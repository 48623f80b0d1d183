import { canonicalJson, type Json } from "@graph/spec/json";
import type { ToolCallEvent, VisitRecord } from "../events.ts";
import { fingerprint } from "../fingerprint.ts";
import type { Visit } from "./run.ts";
import { UsedKeys } from "./used-keys.ts";

// Idempotency keys. A visit's is `id:task`, and a tool call's is `visit:what.ordinal`.

/**
 * A visit that is tried again starts the visits inside it anew, under other task numbers. The outermost such visit is
 * their `repeater`. Their keys come from their `place` in it: their item or node, and how many like it came before.
 */
export function anchorKey(visit: Visit): void {
  const { parent, index, node } = visit;
  // Runs of version 1 have given out keys by task number alone.
  if (!parent || visit.frame.run.start.version < 2) return;
  const mayRepeat = parent.node.plan.retry?.count || parent.phase === "working" || mayBeRevived(parent);
  visit.repeater = parent.repeater ?? (mayRepeat ? parent : undefined);
  if (!visit.repeater) return;
  const name =
    index < 0 ? node.plan.id : `[${fingerprint(canonicalJson(parent.items?.values[index] ?? null))}]`;
  parent.placesInside ??= new Map();
  const ordinal = (parent.placesInside.get(name) ?? 0) + 1;
  parent.placesInside.set(name, ordinal);
  visit.ownPlace = `${name} ${ordinal}`;
  visit.place = fingerprint(`${parent.place ?? ""} ${visit.ownPlace}`);
}

/** A resume tries it again if it is among too few successes. */
function mayBeRevived({ node, index, parent }: Visit): boolean {
  const counters =
    index >= 0 && parent ? [parent.node] : [...node.next, ...node.onFailure].map(({ to }) => to);
  return counters.some(({ plan }) => plan.minOk !== undefined);
}

export function keyOf({ frame: { run }, task, repeater, place }: Visit): string {
  return repeater ? `${run.id}:${repeater.task}-${place}` : `${run.id}:${task}`;
}

/** What the keys of equal calls in one visit have in common. `fixed` are the arguments that the graph adds. */
export function stemOf(visit: Visit, tool: string, args: Json, fixed: Json = null): string {
  return `${keyOf(visit)}:${fingerprint(canonicalJson([tool, args, fixed]))}`;
}

export const stemIn = (key: string): string => key.slice(0, key.lastIndexOf("."));

export function keyOfCall(visit: Visit, { key, call }: ToolCallEvent): string {
  return key ?? `${keyOf(visit)}:${call}`;
}

export function usedKeysOf(visit: Visit): UsedKeys {
  const keeper = visit.repeater ?? visit;
  keeper.usedKeys ??= new UsedKeys();
  return keeper.usedKeys;
}

export function noteKey(visit: Visit, record: VisitRecord): void {
  // A key of version 1 does not say what it was for, so it is tied to the first call that had it.
  if (record.event === "tool_call" && record.key === undefined)
    usedKeysOf(visit).add(stemOf(visit, record.tool, record.args), keyOfCall(visit, record));
  const key =
    record.event === "tool_result" && !record.error && visit.records.get("tool_call", record.call)?.key;
  if (key) usedKeysOf(visit).add(stemIn(key), key);
}
