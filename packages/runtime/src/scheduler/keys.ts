import { canonicalJson, type Json } from "@graph/spec/json";
import type { ToolCallEvent, VisitRecord } from "../events.ts";
import { fingerprint } from "../fingerprint.ts";
import type { Visit } from "./visit.ts";

// Idempotency keys. A visit's is `id:task`, and a tool call's is `visit:what.ordinal`.

/** The outermost visit around this one that may start its insides anew, under other task numbers. */
export function repeaterOf(visit: Visit): Visit | undefined {
  const { parent } = visit;
  if (!parent || parent.repeater) return parent?.repeater;
  // Runs of version 1 have given out keys by task number alone.
  if (visit.frame.run.start.version < 2) return undefined;
  return parent.node.plan.retry?.count || parent.phase === "working" ? parent : undefined;
}

/** Inside a repeater, a visit is known by its place: its item or its node, and how many like it came before. */
export function placeOf(visit: Visit): string {
  const { index, node } = visit;
  const parent = visit.parent as Visit;
  const name =
    index < 0 ? node.plan.id : `[${fingerprint(canonicalJson(parent.items?.values[index] ?? null))}]`;
  parent.placesInside ??= new Map();
  const ordinal = (parent.placesInside.get(name) ?? 0) + 1;
  parent.placesInside.set(name, ordinal);
  return fingerprint(`${parent.place ?? ""} ${name} ${ordinal}`);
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

/** The keys that have had their effect. A call that is made again takes one of these before any other. */
export class UsedKeys {
  readonly #byStem = new Map<string, string[]>();
  readonly #all = new Set<string>();

  add(stem: string, key: string): void {
    if (this.#all.has(key)) return;
    this.#all.add(key);
    const keys = this.#byStem.get(stem);
    if (keys) keys.push(key);
    else this.#byStem.set(stem, [key]);
  }

  under(stem: string): readonly string[] {
    return this.#byStem.get(stem) ?? [];
  }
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
