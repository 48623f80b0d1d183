import { didYouMean } from "../errors/suggest.ts";
import type { Word } from "./keys.ts";
import type { Place } from "./place.ts";
import { placedWords } from "./values.ts";

const MEMORY_TOOLS = ["save", "search", "forget"];

/** Unlike those of other sources, a memory's tools are known before a run. */
export function checkMemoryTool(name: string, place: Place): void {
  if (MEMORY_TOOLS.includes(name)) return;
  const hint = didYouMean(name, MEMORY_TOOLS);
  place.error("unknown-name", `A memory has no tool "${name}".${hint}`);
}

export function checkMemoryEntry(
  keys: { only?: Word | Word[]; input?: unknown; config?: unknown },
  place: Place,
): void {
  for (const [name, at] of placedWords(keys.only, place.at("only"))) checkMemoryTool(name, at);
  for (const key of ["input", "config"] as const) {
    if (keys[key] !== undefined)
      place
        .at(key)
        .error("conflicting-keys", `A memory has its own tools, and takes no "${key}".`, { key: true });
  }
}
