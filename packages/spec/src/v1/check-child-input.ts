import { didYouMean, nearest } from "../errors/suggest.ts";
import { getOwn, isObject } from "../json/values.ts";
import type { GraphDraft } from "./draft.ts";

/** A child in a file declares its input, so what its node gives it must have those fields. */
export function checkChildInput({ owner, inline, plan }: GraphDraft): void {
  const { properties, required = [] } = plan.input;
  if (inline || !properties || owner?.node?.type !== "graph" || owner.refused) return;
  const given = owner.node.with;
  const fields = given === undefined ? owner.graph.plan.input.properties : given;
  if (!isObject(fields)) return;

  const declared = Object.keys(properties);
  const place = owner.at(given === undefined ? "file" : "with");
  const supplied = new Set(Object.keys(fields));
  for (const name of given === undefined ? [] : Object.keys(fields)) {
    if (getOwn(properties, name)) continue;
    const message = `The child's input has no field "${name}".${didYouMean(name, declared)}`;
    place.at(name).error("unknown-key", message, { key: true });
    supplied.add(nearest(name, declared) ?? name);
  }
  for (const name of required.filter((field) => !supplied.has(field))) {
    place.error("missing-key", `The child's input needs "${name}". Give it in "with".`, { key: true });
  }
}
