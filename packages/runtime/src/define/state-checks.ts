import { getOwn, isList, type JsonObject } from "@graph/spec/json";
import type { OwnCheck } from "@graph/spec/plan";
import type { StandardSchema } from "../extensions/tool.ts";
import { checkOfWhole } from "./own-check.ts";

// Checks of a graph's whole state, for the rules that no single write can be held to. They run when the graph ends: a
// rule such as a list's least length cannot hold before that, and checking at each write would take quadratic time.

/** A field whose reducer builds its value from parts. */
export interface Total {
  name: string;
  schema: StandardSchema;
  declared: JsonObject;
}

export function checkOfTotals(totals: readonly Total[]): OwnCheck {
  return (state) => ({
    value: null,
    problems: totals.flatMap(({ name, schema, declared: { required } }) => {
      const check = checkOfWhole(schema, isList(required) ? required : []);
      const { problems } = check(getOwn(state as JsonObject, name) ?? null);
      return problems.map((problem) => `In "${name}": ${problem}`);
    }),
  });
}

export function checkOfState(schema: StandardSchema, fields: JsonObject): OwnCheck {
  const check = checkOfWhole(schema, Object.keys(fields));
  const takesNull = (field: JsonObject): boolean =>
    isList(field.anyOf)
      ? field.anyOf.some((option) => takesNull(option as JsonObject))
      : [field.type].flat().some((type) => type === "null" || (type === "any" && !field.enum));
  return (state) => {
    // A field is null until it is written, which to the schema is absent.
    const written = Object.entries(state as JsonObject).filter(([name, value]) => {
      const field = getOwn(fields, name) ?? getOwn(fields, `${name}?`);
      return field !== undefined && (value !== null || takesNull(field as JsonObject));
    });
    return { value: null, problems: check(Object.fromEntries(written)).problems };
  };
}
