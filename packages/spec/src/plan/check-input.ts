import { GraphError } from "../errors/graph-error.ts";
import { didYouMean } from "../errors/suggest.ts";
import { freezeJson, toJson } from "../json/copy.ts";
import { losesDigits, parseExactJson } from "../json/long-numbers.ts";
import type { Json, JsonObject, JsonSchema } from "../json/values.ts";
import { isObject, toText } from "../json/values.ts";
import type { CompiledGraph } from "./compile-graph.ts";

/** `{ field: value }` for a schema's one required field, or its only field. Text is read as JSON where the field is not text. */
export function fillOnlyField(
  { properties = {}, required = [] }: JsonSchema,
  value: Json,
  errorCode: "invalid-input" | "invalid-answer" = "invalid-input",
): JsonObject | undefined {
  const [name, another] = required.length > 0 ? required : Object.keys(properties);
  if (name === undefined || another !== undefined) return undefined;
  const takesText = [properties[name]?.type ?? "string"].flat().includes("string");
  try {
    return { [name]: typeof value === "string" && !takesText ? parseExactJson(value, `"${name}"`) : value };
  } catch (error) {
    if (GraphError.is(error) && !losesDigits(toText(value))) throw new GraphError(errorCode, error.message);
    // The schema's own message says what was expected.
    return { [name]: value };
  }
}

export function checkInput(graph: CompiledGraph, given: Json, subject: string): JsonObject {
  const { input: schema } = graph.plan;
  const input = isObject(given) || !schema.properties ? given : fillOnlyField(schema, given);
  if (input === undefined) {
    const fields = Object.keys(schema.properties ?? {});
    const problem =
      fields.length === 0
        ? "the graph takes none"
        : `the graph has no one field for it to fill. Give an object with ${fields.join(", ")}`;
    throw new GraphError("invalid-input", `${subject} is a single value, and ${problem}.`);
  }
  const { value, problems } = graph.checkInput(input);
  if (problems.length === 0) return freezeJson(value, subject) as JsonObject;
  throw new GraphError("invalid-input", `${subject} does not fit. ${problems.join(" ")}`);
}

/** A caller may set any variable that the graph or a child declares, unless the format has a rule of its own. */
export function checkVars(
  graphs: readonly CompiledGraph[],
  given: unknown,
  format?: { checkVars?(vars: JsonObject): void },
): JsonObject {
  const vars = toJson(given, "vars");
  if (!isObject(vars)) throw new GraphError("invalid-input", "vars must be an object.");
  format?.checkVars?.(vars);
  if (format?.checkVars) return vars;
  const known = new Set(graphs.flatMap(({ vars }) => Object.keys(vars ?? {})));
  const stray = Object.keys(vars).find((name) => !known.has(name));
  if (stray === undefined) return vars;
  throw new GraphError(
    "invalid-input",
    `The graph has no variable "${stray}".${didYouMean(stray, known) || ' Declare it under "vars".'}`,
  );
}
