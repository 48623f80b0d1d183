import { GraphError } from "@graph/spec/errors";
import { isObject, type JsonSchema, markLongNumbers, toText, unmarkSchema } from "@graph/spec/json";

/** What an `ag-tool-*` executable printed for `--describe`. */
export function readDescription(
  program: string,
  printed: string,
): { name: string; description: string; input: JsonSchema; givesMedia: boolean } {
  let parsed: unknown;
  try {
    parsed = unmarkSchema(JSON.parse(markLongNumbers(printed)));
  } catch {
    // The message below covers it.
  }
  if (isObject(parsed) && isObject(parsed.parameters ?? {})) {
    const input = { type: "object", ...(parsed.parameters as JsonSchema) };
    return {
      name: toText(parsed.name),
      description: toText(parsed.description),
      input,
      givesMedia: parsed.gives_media === true,
    };
  }
  throw new GraphError(
    "invalid-tool",
    `"${program} --describe" must print one JSON object, { name, description, parameters }, and printed ${JSON.stringify(printed.slice(0, 80))}.`,
  );
}
