import { getMember, getOwn, type JsonObject } from "@graph/spec/json";
import type { Scope } from "@graph/spec/plan";

/** For expressions that read only these names. */
export function scopeOf(names: JsonObject): Scope {
  const value: Scope["value"] = (name) => getOwn(names, name) ?? null;
  return { value, member: (name, key) => getMember(value(name), key) };
}
