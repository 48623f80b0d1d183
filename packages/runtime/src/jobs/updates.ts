import { GraphError } from "@graph/spec/errors";
import { isObject, toJson } from "@graph/spec/json";
import type { Change } from "../events.ts";

/** The writes that a call of `context.update` asks for. `refusal` words why a field outside `allowed` is wrong. */
export function readUpdate(
  patch: unknown,
  allowed: readonly string[],
  refusal: (field: string) => string,
): Change[] {
  const values = toJson(patch, "The update");
  if (!isObject(values))
    throw new GraphError("invalid-call", "context.update() takes an object of state fields.");
  const stray = Object.keys(values).find((field) => !allowed.includes(field));
  if (stray !== undefined) throw new GraphError("invalid-state", refusal(stray));
  return Object.entries(values);
}
