import type { Json, JsonObject, Plan } from "@graph/runtime";
import { GraphError, messageOf } from "@graph/spec/errors";
import { isObject, mapValues } from "@graph/spec/json";
import { featuresOf, type GraphPlan, type StateField } from "@graph/spec/plan";
import { textFields } from "../text-input.ts";
import { toMessages } from "./messages.ts";

/** Gives the state fields to write. Keys that are not fields are dropped, as in LangGraph. */
export function readInput(given: Json | undefined, { state, input }: Plan): Json {
  const conversations = state.filter(({ reduce }) => reduce === "messages").map(({ name }) => name);
  const fields = state.map(({ name }) => name);
  const values = isObject(given)
    ? given
    : fromText(given, textFields(conversations, input), conversations, fields);
  try {
    const declared = Object.entries(values).filter(([name]) => fields.includes(name));
    return Object.fromEntries(
      declared.map(([name, value]) => [name, conversations.includes(name) ? toMessages(value) : value]),
    ) as Json;
  } catch (error) {
    throw new GraphError("invalid-input", `The input does not fit. ${messageOf(error)}`);
  }
}

/** Messages take the forms that a node's update may have. A field may be that of a sub-agent that has paused. */
export function readPatch(given: JsonObject, plan: Plan): JsonObject {
  const fields = fieldsWithin(plan);
  return mapValues(given, (value, name) =>
    fields.find((field) => field.name === name)?.reduce === "messages" ? toMessages(value) : value,
  ) as JsonObject;
}

function fieldsWithin({ state, nodes }: GraphPlan): StateField[] {
  const children = nodes.flatMap(
    (node) => featuresOf(featuresOf(node).items?.each ?? node).child?.graph ?? [],
  );
  return [...state, ...children.flatMap(fieldsWithin)];
}

function fromText(
  text: Json | undefined,
  names: string[],
  conversations: string[],
  fields: string[],
): JsonObject {
  // GraphForge's entry script has this default.
  if (text === undefined || text === null) {
    const greeted = names.filter((name) => name === "question" || conversations.includes(name));
    return Object.fromEntries(greeted.map((name) => [name, "Hello!"]));
  }
  if (names.length > 0) return Object.fromEntries(names.map((name) => [name, text]));
  throw new GraphError(
    "invalid-input",
    `The input is a single value, and the state has no text field for it. Give an object with ${fields.join(", ")}.`,
  );
}
