import { isList, type JsonObject } from "@graph/spec/json";

export const ITEM_SIZE = 8;

/** About the length of its JSON, as `sizeOf` counts it, but with no limit to throw at. It stops soon after `most`. */
export function weightOf(value: unknown, most: number = Infinity): number {
  if (typeof value !== "object" || value === null) return typeof value === "string" ? value.length : 0;
  let weight = 0;
  if (isList(value)) {
    for (let at = 0; at < value.length && weight < most; at++)
      weight += ITEM_SIZE + weightOf(value[at], most);
  } else {
    for (const key in value) {
      weight += ITEM_SIZE + key.length + weightOf((value as JsonObject)[key], most);
      if (weight >= most) break;
    }
  }
  return weight;
}
