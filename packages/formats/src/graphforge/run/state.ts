import type { FormatContext } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { type JsonObject, mapValues, toJson } from "@graph/spec/json";
import type { Step } from "../lower/steps.ts";
import { toMessages } from "./messages.ts";

/** The state as the user's functions see it. */
export function withDefaults({ defaults, required = [] }: Step, state: JsonObject): JsonObject {
  const missing = required.find((name) => !Object.hasOwn(state, name));
  if (missing !== undefined)
    throw new GraphError(
      "invalid-state",
      `The pydantic field "${missing}" has no default. Give it in the input.`,
    );
  return defaults ? Object.freeze({ ...defaults, ...state }) : state;
}

/** Writes the keys that are state fields. Gives the whole update, since a router sees the others too. */
export function applyUpdate(
  { fields, messageFields }: Step,
  given: object,
  context: FormatContext,
): JsonObject {
  const update = mapValues(toJson(given, "The update") as JsonObject, (value, name) =>
    messageFields.includes(name) ? toJson(toMessages(value), "The update") : value,
  );
  const declared = Object.entries(update).filter(([name]) => fields.includes(name));
  if (declared.length > 0) context.update(Object.fromEntries(declared));
  return update;
}

export function undeclared({ fields }: Step, update: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(update).filter(([name]) => !fields.includes(name)));
}
