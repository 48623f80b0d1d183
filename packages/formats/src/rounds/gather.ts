import type { ErrorInfo, Json } from "@graph/runtime";
import type { CompiledNode } from "@graph/spec/plan";

export type Change = readonly [field: string, value: Json];

export const replaces = ({ graph }: CompiledNode, field: string): boolean =>
  graph.fields.get(field)?.reduce === "replace";

/** The writes of a map's items where none may overwrite another's: the lists for one `replace` field are joined. */
export function gather(
  map: CompiledNode,
  items: readonly (readonly Change[] | undefined)[],
): Change[] | ErrorInfo {
  const changes: Change[] = [];
  const replacements = new Map<string, Json[]>();
  for (const written of items) {
    const last = new Map<string, Json>();
    for (const change of written ?? []) {
      if (replaces(map, change[0])) last.set(...change);
      else changes.push(change);
    }
    for (const [name, value] of last)
      if (!replacements.get(name)?.push(value)) replacements.set(name, [value]);
  }
  for (const [name, values] of replacements) {
    if (values.length === 1) changes.push([name, values[0] as Json]);
    else if (values.every(Array.isArray)) changes.push([name, Object.freeze((values as Json[][]).flat())]);
    else {
      const message = `${values.length} items of "${map.plan.id}" wrote "${name}" in one round. Write lists, or give the field a reducer.`;
      return { code: "write-conflict", message };
    }
  }
  return changes;
}
