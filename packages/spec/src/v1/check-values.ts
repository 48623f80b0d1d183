import { getMember, getOwn, isList, isObject, type Json, type JsonObject } from "../json/values.ts";
import type { GraphNode, StateField } from "../plan/plan.ts";
import { type Misfit, misfit } from "../typing/fit.ts";
import {
  ANY,
  alternatives,
  canBe,
  describeType,
  fieldsOf,
  from,
  itemsOf,
  kindOf,
  listOf,
  memberOf,
  originOf,
  TEXT,
  type Type,
  union,
} from "../typing/type.ts";
import { allNodes, type GraphDraft, type NodeDraft } from "./draft.ts";
import type { Place, Related } from "./place.ts";
import { finalNodes } from "./routes.ts";
import {
  choiceType,
  inputType,
  outcomeTypes,
  resultType,
  type Site,
  siteOf,
  soleExpression,
  valueType,
} from "./types.ts";

const MESSAGE: Type = {
  type: "object",
  properties: { role: { enum: ["user", "assistant", "system"] } },
  required: ["role", "content"],
};

/** A value that a node hands to something with a declared type. */
interface Handover {
  /** What messages call it. */
  subject: string;
  value: Json;
  place: Place;
  site: Site;
}

/** Reports the values that cannot fit where they go: to state, a map, a child, a tool or the graph's output. */
export function checkValues(graph: GraphDraft): void {
  const fields = new Map(graph.plan.state.map((field) => [field.name, field]));
  for (const draft of allNodes(graph)) {
    if (draft.refused) continue;
    checkNode(draft);
    checkWrites(draft, fields);
  }
  if (graph.plan.output && !graph.place.at("output").damaged) checkOutput(graph, graph.plan.output);
}

function handover(draft: NodeDraft, key: string, value: Json, subject = `"${key}"`): Handover {
  return { subject, value, place: draft.at(key), site: siteOf(draft) };
}

function checkNode(draft: NodeDraft): void {
  const { node } = draft;
  if (node?.type === "map") checkOver(handover(draft, "over", node.over));
  else if (node?.type === "graph" && draft.child && !draft.child.inline) checkWith(node, draft);
  else if (node?.type === "tool") {
    const declared = getOwn(draft.graph.plan.tools, node.tool)?.input;
    if (declared) checkFields(handover(draft, "with", node.with, "The tool's input"), declared);
  } else if (node?.type === "transform" && node.choices) {
    const wanted = { type: "object", properties: { choice: choiceType(draft) }, required: ["choice"] };
    check(handover(draft, "value", node.value, "The result"), from(draft.at("next"), wanted));
  }
}

function checkOver(over: Handover): void {
  const type = valueType(over.value, over.site);
  if (canBe(type, "array")) return;
  const expression = typeof over.value === "string" ? soleExpression(over.value) : undefined;
  if (expression === undefined) {
    over.place.error(
      "type-mismatch",
      '"over" must be a list, or one placeholder such as "{{ input.items }}".',
    );
    return;
  }
  const list = fieldsOf(type).find((name) => memberOf(type, name)?.type === "array");
  let fix = list === undefined ? "" : ` Did you mean "${expression}.${list}"?`;
  if (type.type === "string") fix = ` Declare a list, or write ${expression}.split("\\n").`;
  if (kindOf(type) === "number") fix = ` To repeat that often, write range(${expression}).`;
  const message = `"over" must be a list, but ${expression} is ${describeType(type)}.${fix}`;
  over.place.error(
    "type-mismatch",
    message,
    { words: [expression] },
    noteOn(type, `${expression} gets its type here.`),
  );
}

function checkWrites(draft: NodeDraft, fields: ReadonlyMap<string, StateField>): void {
  const locals = { result: () => resultType(draft), calls: () => listOf(ANY) };
  for (const [name, value] of Object.entries(draft.wiring?.set ?? {})) {
    const field = fields.get(name);
    if (!field) continue;
    const place = draft.at("set").at(name);
    const subject = field.reduce === "replace" ? `state.${name}` : `A write to state.${name}`;
    check({ subject, value, place, site: { ...siteOf(draft), locals } }, writeType(field));
  }
}

/** What a field's reducer takes. A write is a part of the value, so limits on the whole do not apply. */
function writeType({ reduce, schema }: StateField): Type {
  const origin = originOf(schema);
  const oneOrMany = (item: Type): Type =>
    from(origin, union([...alternatives(item).filter((one) => one.type !== "array"), listOf(item)]));
  switch (reduce) {
    case "replace":
      return schema;
    case "sum":
      return from(origin, { type: schema.type });
    case "merge":
      return { ...schema, required: [] };
    case "append":
      return oneOrMany(itemsOf(schema));
    case "messages":
      return oneOrMany(union([MESSAGE, { type: ["string", "number", "boolean", "array"] }]));
    default:
      return ANY;
  }
}

/** The names of the fields in `with` have their own check. */
function checkWith({ with: given, graph: { input } }: GraphNode, draft: NodeDraft): void {
  const subject = "The child's input";
  if (!input.properties) return;
  if (given === undefined) {
    for (const name of fieldsOf(input)) {
      const found = misfit(memberOf(inputType(draft.graph), name) ?? ANY, memberOf(input, name) ?? ANY);
      if (found) report(handover(draft, "file", null, subject), { ...found, path: [name, ...found.path] });
    }
    return;
  }
  const whole = handover(draft, "with", given, subject);
  if (isObject(given)) {
    checkFields(whole, input);
    return;
  }
  // A single value fills the one required field. Text is read as JSON where that field is not text.
  const [name, another] = input.required?.length ? input.required : fieldsOf(input);
  const field = name === undefined || another !== undefined ? undefined : memberOf(input, name);
  const bare = field ? [...alternatives(field), ...(canBe(field, "string") ? [] : [TEXT])] : [];
  check(whole, from(originOf(input), union([input, ...bare.filter((one) => one.type !== "object")])));
}

function checkFields(whole: Handover, declared: Type): void {
  for (const name of Object.keys(whole.value as JsonObject))
    check(whole, memberOf(declared, name) ?? ANY, name);
}

function checkOutput(graph: GraphDraft, wanted: Type): void {
  const subject = "The graph's output";
  const finals = finalNodes(graph);
  const last = finals.at(-1);
  if (last?.node?.type === "output") {
    for (const draft of finals) {
      if (draft.node?.type === "output" && !draft.refused)
        check(handover(draft, "value", draft.node.value, subject), wanted);
    }
  } else if (last && !graph.place.at("nodes").damaged) {
    const found = misfit(union(finals.map(resultType)), wanted);
    if (found) report({ subject, value: null, place: last.place, site: siteOf(last) }, found);
  }
}

/** Checks the value, or one of its fields. Each branch of a `? :` must fit, since it is there to be taken. */
function check(given: Handover, wanted: Type, ...path: string[]): boolean {
  const value = path.reduce(getMember, given.value);
  for (const type of outcomeTypes(value, given.site)) {
    const found = misfit(type, wanted);
    if (!found) continue;
    report(given, { ...found, path: [...path, ...found.path] });
    return false;
  }
  if (!isObject(value)) return true;
  return Object.keys(value).every((name) => check(given, memberOf(wanted, name) ?? ANY, ...path, name));
}

function report({ subject, value, place }: Handover, { path, problem, given, wanted, isKind }: Misfit): void {
  let [written, at] = [value, place];
  for (const key of path) {
    if (!(isObject(written) ? Object.hasOwn(written, key) : isList(written) && key !== "[]")) break;
    [written, at] = [getMember(written, key), at.at(key)];
  }
  const part = path
    .map((key) => (key === "[]" ? key : typeof key === "number" ? `[${key}]` : `.${key}`))
    .join("");
  const named = part === "" ? subject : `${subject}: "${part.replace(/^\./, "")}"`;
  const isJoined =
    typeof written === "string" && written.includes("{{") && soleExpression(written) === undefined;
  let fix = isKind ? " Change the value, or the declared type." : "";
  if (isKind && isJoined) fix = " Only a string that is exactly one placeholder keeps its value's type.";
  at.error("type-mismatch", `${named} ${problem}${fix}`, undefined, [
    ...noteOn(wanted, "It must fit this declaration."),
    ...noteOn(given, "The value gets its type here."),
  ]);
}

export function noteOn(type: Type, message: string): Related[] {
  const place = originOf(type);
  return place ? [{ place, message, focus: { key: true } }] : [];
}
