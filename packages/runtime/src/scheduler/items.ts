import type { Json, JsonObject } from "@graph/spec/json";
import type { CompiledNode } from "@graph/spec/plan";
import { fail } from "./failing.ts";
import { succeed } from "./finishing.ts";
import { tooFewItems } from "./min-ok.ts";
import { revive } from "./reviving.ts";
import type { Items, OnEnd, Visit } from "./run.ts";
import { attempt, beginVisit, newVisit } from "./starting.ts";
import { TaskTable } from "./task-table.ts";

/** A map's work has found its items. */
export function openItems(map: Visit, values: readonly Json[]): void {
  map.items = {
    values,
    results: [],
    changes: [],
    started: 0,
    failed: [],
    passedOver: 0,
    reviving: [],
    running: new TaskTable(),
  };
  advanceItems(map, map.items);
}

/** Starts as many items as may run at once, and finishes the map once none is left. */
function advanceItems(map: Visit, items: Items): void {
  const { node, frame, messages, count } = map;
  const width = node.features.items?.maxParallel || Infinity;
  while (items.started < items.values.length && items.running.size < width) {
    const item = newVisit(frame, node.each as CompiledNode, messages, count, itemEnded, map, items.started++);
    items.results.push(null);
    items.running.set(item.index, item);
    beginVisit(item);
  }
  while (items.reviving.length > 0 && items.running.size < width) {
    const item = items.reviving.pop() as Visit;
    items.running.set(item.index, item);
    revive(item);
  }
  if (items.running.size > 0) return;
  const shortfall = tooFewItems(map, items);
  if (shortfall) {
    fail(map, shortfall, true, (reopen) => {
      reopen();
      items.reviving = items.failed
        .splice(0)
        .flatMap((item) => item ?? [])
        .reverse();
      // A new list might help where no item failed, but not at the price of repeating those that succeeded.
      if (items.passedOver === items.values.length) attempt(map);
      else advanceItems(map, items);
    });
    return;
  }
  const changes =
    frame.schedule.mergeItems?.(node, items.changes) ?? items.changes.flatMap((written) => written ?? []);
  if (Array.isArray(changes)) succeed(map, Object.freeze(items.results), changes, true);
  else fail(map, changes, true, () => advanceItems(map, items));
}

const itemEnded: OnEnd = (item, value, _edges, changes, error) => {
  const { parent, index } = item;
  const map = parent as Visit;
  const items = map.items as Items;
  items.results[index] = map.node.features.items?.settle
    ? Object.freeze({ ok: !error, value, error: (error as JsonObject | undefined) ?? null })
    : value;
  if (error) items.failed[index] = item;
  if (item.isPassedOver) items.passedOver++;
  if (changes.length > 0) items.changes[index] = changes;
  items.running.delete(index);
  advanceItems(map, items);
};
