import { GraphError } from "@graph/spec/errors";
import { isList, type Json } from "@graph/spec/json";
import type { Change } from "../events.ts";
import type { Items, Visit } from "./visit.ts";

/** The writes of a map's items where none may overwrite another's: the lists for one `replace` field are joined. */
export function gathered({ node, frame }: Visit, items: Items): Change[] {
  const changes: Change[] = [];
  const replacements = new Map<string, Json[]>();
  for (const written of items.changes) {
    const last = new Map<string, Json>();
    for (const change of written ?? []) {
      if (frame.graph.fields.get(change[0])?.reduce === "replace") last.set(...change);
      else changes.push(change);
    }
    for (const [name, value] of last)
      if (!replacements.get(name)?.push(value)) replacements.set(name, [value]);
  }
  for (const [name, values] of replacements) {
    if (values.length > 1 && !values.every(isList)) {
      throw new GraphError(
        "write-conflict",
        `${values.length} items of "${node.plan.id}" wrote "${name}" in one round. Write lists, or give the field a reducer.`,
      );
    }
    changes.push([
      name,
      values.length > 1 ? Object.freeze((values as Json[][]).flat()) : (values[0] as Json),
    ]);
  }
  return changes;
}
