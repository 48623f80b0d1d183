import { isObject, type Json, type JsonObject } from "@graph/spec/json";
import type { ModelEntry } from "@graph/spec/plan";

function inSnakeCase(fields: object): JsonObject {
  const set = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Object.fromEntries(
    set.map(([key, value]) => [key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), value]),
  );
}

/** An entry as a graph file writes it. */
export function writtenEntry({ source, provider, price, quirks, ...rest }: ModelEntry): JsonObject {
  return inSnakeCase({
    ...(source ? { [source.kind]: source.name, config: source.config } : { provider }),
    ...rest,
    price: price && inSnakeCase(price),
    quirks: quirks && inSnakeCase(quirks),
  });
}

function difference(before: Json | undefined, after: JsonObject): JsonObject {
  const earlier = isObject(before) ? before : {};
  const changed = Object.entries(after).filter(
    ([key, value]) => JSON.stringify(value) !== JSON.stringify(earlier[key]),
  );
  return Object.fromEntries(
    changed.map(([key, value]) => [key, isObject(value) ? difference(earlier[key], value) : value]),
  );
}

/** The keys to write, to make one entry of the other. */
export function changesOf(before: ModelEntry, after: ModelEntry): JsonObject {
  return difference(writtenEntry(before), writtenEntry(after));
}
