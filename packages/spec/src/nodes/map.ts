import * as v from "valibot";
import { counted } from "../diagram/text.ts";
import type { Json } from "../json/values.ts";
import type { MapNode } from "../plan/plan.ts";
import {
  ANY,
  BOOLEAN,
  canBe,
  describeType,
  fieldsOf,
  kindOf,
  listOf,
  memberOf,
  objectOf,
} from "../typing/type.ts";
import { declarationNote } from "../v1/check-fit.ts";
import type { NodeDraft } from "../v1/draft.ts";
import { ERROR, type Inference, siteOf } from "../v1/inference.ts";
import { about, data, flag, key, positive, text } from "../v1/keys.ts";
import { soleExpression } from "../v1/values.ts";
import type { NodeType } from "./node-type.ts";

const keys = {
  over: about(v.union([text, v.array(v.unknown())]), "The list."),
  each: about(data, "The node that runs for each item."),
  max_items: key(positive, "More items than this is a failure. Default 100."),
  max_parallel: key(positive, "The most items in flight."),
  settle: key(flag, "A failed item does not fail the map; each entry is { ok, value, error }."),
};

export const map: NodeType<MapNode, typeof keys> = {
  keys,
  defaults: { max_items: keys.max_items, max_parallel: keys.max_parallel, settle: keys.settle },
  failsByItself: false,
  holdsNodes: true,

  async lower(reader, inner) {
    const { keys, draft } = reader;
    const over = reader.template<Json>("over") ?? [];
    if (reader.choices)
      draft
        .at("next")
        .error("type-mismatch", "A map gives a list, so it cannot choose. Add a gate after it.");
    if (!keys.each) return undefined;
    draft.each = await inner.each(keys.each as Json);
    if (!draft.each.node) return undefined;
    return {
      type: "map",
      // A folded YAML string ends in a newline, which would turn the list into text.
      over: typeof over === "string" ? over.trim() : over,
      each: draft.each.node,
      maxItems: keys.max_items ?? 100,
      maxParallel: keys.max_parallel,
      settle: keys.settle ?? false,
    };
  },

  resultType({ settle }, { each }, { resultType }) {
    const given = each ? resultType(each) : ANY;
    const mayBeNull = each?.node?.when !== undefined || each?.node?.onFailure === "skip";
    const value = mayBeNull ? { anyOf: [given, { type: "null" }] } : given;
    return listOf(settle ? objectOf({ ok: BOOLEAN, value, error: ERROR }) : value);
  },
  checkValues: checkOver,

  modelCalls: null,
  hasEffects: () => false,

  brackets: null,
  note: ({ maxItems }) => `up to ${counted(maxItems, "item")}`,
};

function checkOver({ over }: MapNode, draft: NodeDraft, { valueType }: Inference): void {
  const place = draft.at("over");
  const type = valueType(over, siteOf(draft));
  if (canBe(type, "array")) return;
  const expression = typeof over === "string" ? soleExpression(over) : undefined;
  if (expression === undefined) {
    place.error("type-mismatch", '"over" must be a list, or one placeholder such as "{{ input.items }}".');
    return;
  }
  const list = fieldsOf(type).find((name) => memberOf(type, name)?.type === "array");
  let fix = list === undefined ? "" : ` Did you mean "${expression}.${list}"?`;
  if (type.type === "string") fix = ` Declare a list, or write ${expression}.split("\\n").`;
  if (kindOf(type) === "number") fix = ` To repeat that often, write range(${expression}).`;
  const message = `"over" must be a list, but ${expression} is ${describeType(type)}.${fix}`;
  place.error(
    "type-mismatch",
    message,
    { words: [expression] },
    declarationNote(type, `${expression} gets its type here.`),
  );
}
