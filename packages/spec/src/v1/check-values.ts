import { typeOf } from "../nodes/index.ts";
import { featuresOf, isOutput } from "../plan/node-features.ts";
import type { StateField } from "../plan/plan.ts";
import { findMismatch } from "../typing/fit.ts";
import {
  ANY,
  alternatives,
  declaredAt,
  itemsOf,
  listOf,
  originOf,
  type Type,
  union,
} from "../typing/type.ts";
import { checkFit, reportMismatch, writtenAt } from "./check-fit.ts";
import { checkMinOk } from "./check-min-ok.ts";
import { allNodes, type GraphDraft, type NodeDraft } from "./draft.ts";
import { siteOf } from "./inference.ts";
import { finalNodes } from "./routes.ts";
import { inference, resultType } from "./types.ts";

/** The AI SDK may give `parts` in place of `content`, and OpenAI only `tool_calls`. */
const MESSAGES = ["content", "parts", "tool_calls"].map(
  (body): Type => ({
    type: "object",
    properties: { role: { enum: ["user", "assistant", "system", "developer", "tool"] } },
    required: ["role", body],
  }),
);

/** Reports the values that cannot fit where they go: to state, a map, a child, a tool or the graph's output. */
export function checkValues(graph: GraphDraft): void {
  const fields = new Map(graph.plan.state.map((field) => [field.name, field]));
  for (const draft of allNodes(graph)) {
    if (draft.hasInvalidKey) continue;
    if (draft.node) typeOf(draft.node).checkValues?.(draft.node, draft, inference);
    checkWrites(draft, fields);
    checkMinOk(draft);
  }
  if (graph.plan.output && !graph.place.at("output").damaged) checkOutput(graph, graph.plan.output);
}

function checkWrites(draft: NodeDraft, fields: ReadonlyMap<string, StateField>): void {
  const locals = { result: () => resultType(draft), calls: () => listOf(ANY) };
  for (const [name, value] of Object.entries(draft.wiring?.set ?? {})) {
    const field = fields.get(name);
    if (!field) continue;
    const place = draft.at("set").at(name);
    const subject = field.reduce === "replace" ? `state.${name}` : `A write to state.${name}`;
    checkFit({ subject, value, place, site: { ...siteOf(draft), locals } }, writeType(field), inference);
  }
}

/** What a field's reducer takes. A write is a part of the value, so limits on the whole do not apply. */
function writeType({ reduce, schema }: StateField): Type {
  const origin = originOf(schema);
  const oneOrMany = (item: Type): Type =>
    declaredAt(origin, union([...alternatives(item).filter((one) => one.type !== "array"), listOf(item)]));
  switch (reduce) {
    case "replace":
      return schema;
    case "sum":
      return declaredAt(origin, { type: schema.type });
    case "merge":
      return { ...schema, required: [] };
    case "append":
      return oneOrMany(itemsOf(schema));
    case "messages":
      return oneOrMany(union([...MESSAGES, { type: ["string", "number", "boolean", "array"] }]));
    default:
      return ANY;
  }
}

function checkOutput(graph: GraphDraft, wanted: Type): void {
  const subject = "The graph's output";
  const finals = finalNodes(graph);
  const last = finals.at(-1);
  if (last?.node && isOutput(last.node)) {
    for (const draft of finals) {
      const end = draft.node && featuresOf(draft.node).end;
      if (end && !draft.hasInvalidKey)
        checkFit(writtenAt(draft, "value", end.value, subject), wanted, inference);
    }
  } else if (last && !graph.place.at("nodes").damaged) {
    const found = findMismatch(union(finals.map(resultType)), wanted);
    if (found) reportMismatch({ subject, value: null, place: last.place, site: siteOf(last) }, found);
  }
}
