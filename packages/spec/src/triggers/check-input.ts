import { didYouMean } from "../errors/suggest.ts";
import { isObject, type Json } from "../json/values.ts";
import { ANY, memberOf, objectOf, TEXT } from "../typing/type.ts";
import { checkFit } from "../v1/check-fit.ts";
import type { GraphDraft, Use } from "../v1/draft.ts";
import type { Place } from "../v1/place.ts";
import { inference } from "../v1/types.ts";
import { eachString, soleExpression } from "../v1/values.ts";

const NAMES: Record<"cron" | "webhook", Use["locals"]> = {
  cron: { tick: () => TEXT },
  webhook: {
    body: () => ANY,
    headers: () => ({ type: "object", additionalProperties: TEXT }),
    delivery: () => TEXT,
  },
};

/** Reports a trigger's `input` that cannot fit its graph's. `place` is the trigger's. */
export function checkTriggerInput(
  kind: keyof typeof NAMES,
  input: Json | undefined,
  place: Place,
  graph: GraphDraft,
): void {
  const at = place.at("input");
  const names = { locals: NAMES[kind], isBeforeRun: true };
  eachString(input, at, (source, place) => graph.uses.push({ source, kind: "template", place, ...names }));
  if (graph.place.at("input").damaged || at.damaged) return;
  const wanted = graph.plan.input;
  const { properties = {}, required = [] } = wanted;
  const written = { subject: "The trigger's input", place: at, site: { graph, ...names } };

  if (input === undefined) {
    if (kind === "webhook" || required.length === 0) return;
    const fields = required.map((name) => `${name}: ...`).join(", ");
    const message = `The graph needs an input, and this trigger gives none. Add "input: { ${fields} }" to it.`;
    place.at(kind).error("missing-key", message, { key: true });
  } else if (isObject(input)) {
    const strays = Object.keys(input).filter((name) => !memberOf(wanted, name));
    for (const name of strays) {
      const advice = didYouMean(name, Object.keys(properties)) || ' Declare it under the graph\'s "input".';
      at.at(name).error("unknown-key", `The graph's input has no field "${name}".${advice}`, { key: true });
    }
    if (strays.length === 0) checkFit({ ...written, value: input }, wanted, inference);
  } else {
    const isUnknown = typeof input === "string" && kind === "webhook" && soleExpression(input) !== undefined;
    const [only, another] = required.length > 0 ? required : Object.keys(properties);
    if (isUnknown) return;
    if (only === undefined || another !== undefined)
      at.error("type-mismatch", "The graph has no one field for a single value to fill. Write a mapping.");
    else checkFit({ ...written, value: { [only]: input } }, objectOf(properties, [only]), inference);
  }
}
