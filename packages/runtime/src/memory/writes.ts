import { getOwn, type Json, type JsonObject, setOwn } from "@graph/spec/json";
import { type MemoryWrite, remembered } from "../extensions/writes.ts";

/** A frozen memory after some writes. Each list is copied once, however many of them add to it. */
export function afterWrites(memory: JsonObject, writes: readonly MemoryWrite[]): JsonObject {
  if (writes.length === 0) return memory;
  const values: Record<string, Json> = { ...memory };
  const copies = new Set<Json[]>();
  for (const write of writes) {
    const list = getOwn(values, write.key) as Json[];
    if (write.append && copies.has(list)) list.splice(0, list.push(write.value) - (write.limit ?? Infinity));
    else {
      setOwn(values, write.key, remembered(list, write));
      if (write.append) copies.add(values[write.key] as Json[]);
    }
  }
  for (const list of copies) Object.freeze(list);
  return Object.freeze(values);
}
