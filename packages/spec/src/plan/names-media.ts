import { getOwn } from "../json/values.ts";
import { isMediaSchema } from "../schema/media.ts";
import { featuresOf } from "./node-features.ts";
import type { GraphPlan } from "./plan.ts";

const FIELD = /^\{\{\s*(input|state|results)\.(\w+)\s*\}\}$/;

/**
 * Whether an entry of `attach` is a placeholder for a field of media, or for what a node generates. A run then reads no
 * path for it, whatever the value is, so a server can let anybody write one.
 */
export function namesMedia(graph: GraphPlan, template: string): boolean {
  const [, section, name = ""] = FIELD.exec(template) ?? [];
  if (section === undefined) return false;
  if (section === "results") {
    const node = graph.nodes.find(({ id }) => id === name);
    const kind = node && featuresOf(node).mediaWork?.kind;
    return kind !== undefined && kind !== "transcript";
  }
  const schema =
    section === "input"
      ? getOwn(graph.input.properties, name)
      : graph.state.find((field) => field.name === name)?.schema;
  return isMediaSchema(schema) || isMediaSchema(schema?.items);
}
