import { didYouMean } from "../errors/suggest.ts";
import { getOwn } from "../json/values.ts";
import { writesOfTool } from "../plan/tool-writes.ts";
import { type GraphDraft, isInvalidDeclaration } from "./draft.ts";
import type { Place } from "./place.ts";
import { placedWords } from "./values.ts";

type Tools = Readonly<Record<string, { writes?: Parameters<typeof placedWords>[0] }>>;

const fieldsOf = ({ plan }: GraphDraft): string[] => plan.state.map(({ name }) => name);

/** Checks the `writes` of the tools that a graph declares, once its state is known. */
export function checkToolWrites(tools: Tools | undefined, graph: GraphDraft): void {
  const fields = fieldsOf(graph);
  for (const [alias, { writes }] of Object.entries(tools ?? {})) {
    if (writes === undefined) continue;
    const place = graph.place.at("tools", alias, "writes");
    const kind = getOwn(graph.plan.tools, alias)?.source?.kind;
    if (kind !== undefined && kind !== "plugin") {
      const message = `A tool from "${kind}" cannot update the state. Write its result with the "set" of the node that calls it.`;
      place.error("conflicting-keys", message, { key: true });
    }
    for (const [field, at] of placedWords(writes, place)) {
      if (fields.includes(field) || isInvalidDeclaration(graph, "state", field)) continue;
      const hint = didYouMean(field, fields) || ' Declare it under "state".';
      at.error("unknown-name", `There is no state field "${field}".${hint}`);
    }
  }
}

/** A child inherits its parent's tools, but only the state that it shares. */
export function checkInheritedWrites(name: string, graph: GraphDraft, place: Place): void {
  const writes = writesOfTool(graph.plan, name);
  const parent = graph.owner?.graph;
  if (!parent || writes !== writesOfTool(parent.plan, name)) return;
  const fields = fieldsOf(graph);
  for (const field of writes.filter((written) => !fields.includes(written))) {
    const message = `"${name}" writes state.${field}, which this child does not have. Add it to the child's "share".`;
    place.error("unknown-name", message);
  }
}
