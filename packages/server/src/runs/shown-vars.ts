import { withoutLikelySecrets } from "@graph/runtime/internal";
import { type JsonObject, mapValues } from "@graph/spec/json";

/** A run's variables as text for people. Undefined if it was given none. */
export function shownVars(vars: JsonObject = {}, longest = Infinity): Record<string, string> | undefined {
  if (Object.keys(vars).length === 0) return undefined;
  return mapValues(vars, (value, name) => {
    const safe = withoutLikelySecrets(value ?? null, name);
    const text = typeof safe === "string" ? safe : JSON.stringify(safe);
    return text.length > longest ? `${text.slice(0, longest).replace(/[\uD800-\uDBFF]$/, "")}…` : text;
  });
}
