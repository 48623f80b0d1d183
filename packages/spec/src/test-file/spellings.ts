import { getOwn, isObject, type Json } from "../json/values.ts";
import type { Place } from "../v1/place.ts";

/** The other words that people use for a key or a value. Each is read as the one that the docs have. */
export type Spellings = Readonly<Record<string, readonly string[]>>;

export const CASE_SPELLINGS: Spellings = {
  cases: ["tests", "scenarios"],
  test: ["version"],
  name: ["title", "it"],
  input: ["inputs"],
  mock: ["mocks"],
  answers: ["human", "humans", "human_answers"],
  expect: ["expected", "expects", "assert"],
};

export const EXPECT_SPELLINGS: Spellings = {
  prompts: ["prompt"],
  systems: ["system"],
  calls: ["tool_calls"],
};

export const STATUS_SPELLINGS: Spellings = {
  ok: ["success", "succeeded", "completed", "done"],
  failed: ["fail", "failure", "error"],
  paused: ["waiting"],
  cancelled: ["canceled"],
};

export function usualWord(word: string, spellings: Spellings): string {
  return Object.keys(spellings).find((usual) => spellings[usual]?.includes(word)) ?? word;
}

/** The mapping with its usual keys. Places below them still lead to what was written. */
export function respell(mapping: Json, spellings: Spellings, place: Place): Json {
  if (!isObject(mapping)) return mapping;
  const entries = new Map<string, Json>();
  for (const [written, value] of Object.entries(mapping)) {
    const key = usualWord(written, spellings);
    if (key !== written && (entries.has(key) || getOwn(mapping, key) !== undefined)) {
      const message = `"${written}" is another word for "${key}", which is given already. Keep one.`;
      place.at(written).error("conflicting-keys", message, { key: true });
      continue;
    }
    if (key !== written) place.at(key).writtenAs(written);
    entries.set(key, value);
  }
  return Object.fromEntries(entries);
}
