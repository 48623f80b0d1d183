import { getOwn, isList, type JsonSchema } from "../json/values.ts";
import { parseExpression } from "../plan/expression.ts";
import { featuresOf } from "../plan/node-features.ts";
import type { GraphPlan, MapNode, PlanNode } from "../plan/plan.ts";
import { scanTemplate } from "../plan/template.ts";
import { byteLength } from "../plan/tokens.ts";
import type { PlainPath } from "../plan/translate.ts";
import { sum } from "./amounts.ts";
import { CHARACTER_BYTES, type Surroundings } from "./model-calls.ts";

/** The longest that JSON makes one character, as in `\u0000`. */
const ESCAPED_BYTES = 6;
const NUMBER_BYTES = 25;
const NULL_BYTES = 4;

/** Where the types of the values in a template are declared. */
interface Declarations {
  graph: GraphPlan;
  node(id: string): PlanNode | undefined;
}

export function surroundingsOf(graph: GraphPlan, node: Declarations["node"]): Surroundings {
  return {
    graph,
    textSize: (template) => textSize(template, { graph, node }),
    mostItems: (map) => mostItems(map, { graph, node }),
  };
}

function textSize(template: string | undefined, around: Declarations): number {
  return sum(scanTemplate(template ?? "").parts, (part) => {
    if (typeof part === "string") return byteLength(part);
    const { source, paths } = parseExpression(part.expression);
    if (paths[0] && source === "_0") return valueSize(schemaAt(paths[0], around), CHARACTER_BYTES);
    return /^"[^"]*"$/.test(source) ? byteLength(source) : Infinity;
  });
}

function mostItems({ over, maxItems }: Pick<MapNode, "over" | "maxItems">, around: Declarations): number {
  if (isList(over)) return Math.min(maxItems, over.length);
  const [part, another] = typeof over === "string" ? scanTemplate(over).parts : [];
  if (typeof part !== "object" || another !== undefined) return maxItems;
  const { source, paths } = parseExpression(part.expression);
  const list = paths[0] && source === "_0" ? schemaAt(paths[0], around) : undefined;
  return list?.type === "array" && typeof list.maxItems === "number"
    ? Math.min(maxItems, list.maxItems)
    : maxItems;
}

function schemaAt([root, ...steps]: PlainPath, { graph, node }: Declarations): JsonSchema | undefined {
  const below = (schema: JsonSchema | undefined, path: (string | number)[]): JsonSchema | undefined =>
    path.reduce(
      (outer, key) => (typeof key === "number" ? outer?.items : getOwn(outer?.properties, key)),
      schema,
    );
  const [member, ...rest] = steps;
  if (root === "visit" || root === "index") return { type: "integer" };
  if (root === "input") return below(graph.input, steps);
  if (root === "state") {
    const field = graph.state.find(({ name }) => name === member);
    return field?.reduce === "replace" || field?.reduce === "sum" ? below(field.schema, rest) : undefined;
  }
  const sender = root === "results" ? node(String(member)) : undefined;
  if (sender?.choices && rest[0] === "choice") return { enum: sender.choices.map(({ name }) => name) };
  // An exhausted node gives `{ choice, reason }` whatever its `output` says.
  if (!sender || sender.onExhausted !== undefined) return undefined;
  return below(featuresOf(sender).output, rest);
}

function valueSize(schema: JsonSchema | undefined, perCharacter = ESCAPED_BYTES): number {
  const { type, items, properties, maxLength, maxItems, enum: values } = schema ?? {};
  if (values) return values.reduce((most: number, value) => Math.max(most, byteLength([value])), NULL_BYTES);
  if (type === "number" || type === "integer" || type === "boolean") return NUMBER_BYTES;
  if (type === "string" && typeof maxLength === "number") return NULL_BYTES + maxLength * perCharacter;
  if (type === "array" && typeof maxItems === "number" && maxItems > 0)
    return NULL_BYTES + maxItems * (valueSize(items) + 1);
  if (type !== "object" || schema?.additionalProperties !== false || schema.patternProperties)
    return Infinity;
  return (
    NULL_BYTES + sum(Object.entries(properties ?? {}), ([key, field]) => byteLength([key]) + valueSize(field))
  );
}
