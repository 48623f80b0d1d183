import type { JsonSchema } from "@graph/spec";
import type { StateField } from "@graph/spec/plan";
import { isAbsolute } from "pathe";
import type { Agent, Field, State } from "../model.ts";
import type { Step } from "./steps.ts";

const MESSAGES: JsonSchema = {
  type: "array",
  items: { properties: { role: { enum: ["user", "assistant", "system", "tool"] } } },
};

/** Only pydantic checks types. */
function checkedAs({ reducer, schema }: Field, { type }: State): JsonSchema {
  if (reducer === "messages") return MESSAGES;
  if (type === "pydantic") return schema;
  if (reducer === "append") return { type: "array" };
  if (reducer === "merge") return { type: "object" };
  return reducer === "sum" ? { type: "number" } : {};
}

export function lowerState({ state, memory }: Agent, isRoot: boolean): StateField[] {
  return state.fields.map((field) => {
    const { name, reducer } = field;
    const schema = checkedAs(field, state);
    const scope = memory && isRoot ? "thread" : "run";
    if (typeof reducer === "string") return { name, schema, reduce: reducer, scope };
    return { name, schema: { ...schema, default: field.default }, reduce: reducer.ref, scope };
  });
}

/** Beside `db_path`, since that file is LangGraph's wherever the Python project has run. */
export function storeOf({ memory }: Agent): string | undefined {
  if (memory?.type !== "sqlite") return undefined;
  if (memory.dbPath === ":memory:") return "memory";
  const path = memory.dbPath.replace(/(\.[^./\\]*)?$/, ".graph.db");
  // With these signs it could be read as a server's address, or as one of SQLite's URIs.
  return /[:=]/.test(path) && !isAbsolute(path) ? `./${path}` : path;
}

/** Any field may be given, and none must be. */
export function inputOf({ state }: Agent): JsonSchema {
  const property = (field: Field): JsonSchema => ({
    ...(state.type === "pydantic" && field.reducer === "replace" && field.schema),
    description: field.pythonType,
  });
  return {
    type: "object",
    properties: Object.fromEntries(state.fields.map((field) => [field.name, property(field)])),
  };
}

export function stateFacts({ fields, type }: State): Omit<Step, "branches"> {
  const messages = fields.filter(({ reducer }) => reducer === "messages").map(({ name }) => name);
  const facts = {
    fields: fields.map(({ name }) => name),
    messageFields: messages.toSorted((a, b) => Number(b === "messages") - Number(a === "messages")),
  };
  if (type !== "pydantic") return facts;
  return {
    ...facts,
    defaults: Object.fromEntries(
      fields.flatMap((field) => (field.default === undefined ? [] : [[field.name, field.default]])),
    ),
    required: fields.filter((field) => field.default === undefined).map(({ name }) => name),
  };
}
