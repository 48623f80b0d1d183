import * as v from "valibot";
import { didYouMean, nearest } from "../errors/suggest.ts";
import { getOwn, isObject, type Json, type JsonSchema, mapValues } from "../json/values.ts";
import type { GraphNode } from "../plan/plan.ts";
import { findMismatch } from "../typing/fit.ts";
import {
  ANY,
  alternatives,
  canBe,
  declaredAt,
  fieldsOf,
  memberOf,
  originOf,
  TEXT,
  union,
} from "../typing/type.ts";
import { checkFieldsFit, checkFit, reportMismatch, writtenAt } from "../v1/check-fit.ts";
import type { NodeDraft } from "../v1/draft.ts";
import { type Inference, withChoice } from "../v1/inference.ts";
import { data, fields, key, text, words } from "../v1/keys.ts";
import type { NodeType } from "./node-type.ts";

const keys = {
  file: key(text, "The child graph's file."),
  nodes: key(fields, "The child graph's nodes, inline."),
  with: key(v.union([data, text]), "The child's input. Default: this graph's."),
  share: key(words, "State fields that the child reads and changes."),
};

const SUBJECT = "The child's input";

export const graph: NodeType<GraphNode, typeof keys> = {
  keys,
  failsByItself: false,
  holdsNodes: true,
  includedFile: ({ file }) => file,

  async lower(reader, { inlineChild, fileChild }) {
    const { keys, draft } = reader;
    const given = reader.template<Json>("with");
    const shared = reader.stateFields("share");
    reader.exclusive("file", "nodes");
    if (keys.nodes) {
      const input = given === undefined ? draft.graph.plan.input : inputOf(given);
      draft.child = await inlineChild(draft, keys.nodes, input, shared);
    } else if (keys.file !== undefined) draft.child = await fileChild(draft, keys.file, shared);
    else reader.missing('A graph node needs "file" or "nodes".');
    return (
      draft.child && {
        type: "graph",
        graph: draft.child.plan,
        with: given,
        share: shared.map(({ name }) => name),
      }
    );
  },

  resultType: (_node, draft, { outputType }) =>
    withChoice(draft.child ? outputType(draft.child) : ANY, draft),
  checkValues(node, draft, inference) {
    // Only a child in a file declares its input. An inline one has whatever it is given.
    if (draft.child?.inline || !node.graph.input.properties) return;
    checkInputTypes(node, draft, inference);
    checkInputNames(node, draft);
  },

  modelCalls: null,
  hasEffects: () => false,

  brackets: null,
};

/** The input of an inline child. Its fields are known here, and their types are worked out when expressions are checked. */
function inputOf(given: Json): JsonSchema {
  if (!isObject(given)) return {};
  return {
    type: "object",
    properties: mapValues(given, () => ({})),
    required: Object.keys(given),
    additionalProperties: false,
  };
}

function checkInputTypes(
  { with: given, graph: { input } }: GraphNode,
  draft: NodeDraft,
  inference: Inference,
): void {
  if (given === undefined) {
    const inherited = inference.inputType(draft.graph);
    for (const name of fieldsOf(input)) {
      const found = findMismatch(memberOf(inherited, name) ?? ANY, memberOf(input, name) ?? ANY);
      if (found)
        reportMismatch(writtenAt(draft, "file", null, SUBJECT), { ...found, path: [name, ...found.path] });
    }
    return;
  }
  const written = writtenAt(draft, "with", given, SUBJECT);
  if (isObject(given)) {
    checkFieldsFit(written, input, inference);
    return;
  }
  // A single value fills the one required field. Text is read as JSON where that field is not text.
  const [name, another] = input.required?.length ? input.required : fieldsOf(input);
  const field = name === undefined || another !== undefined ? undefined : memberOf(input, name);
  const single = field ? [...alternatives(field), ...(canBe(field, "string") ? [] : [TEXT])] : [];
  const wanted = union([input, ...single.filter((one) => one.type !== "object")]);
  checkFit(written, declaredAt(originOf(input), wanted), inference);
}

function checkInputNames({ with: given, graph: { input } }: GraphNode, draft: NodeDraft): void {
  const { properties = {}, required = [] } = input;
  const fields = given === undefined ? draft.graph.plan.input.properties : given;
  if (!isObject(fields)) return;

  const declared = Object.keys(properties);
  const place = draft.at(given === undefined ? "file" : "with");
  const supplied = new Set(Object.keys(fields));
  for (const name of given === undefined ? [] : Object.keys(fields)) {
    if (getOwn(properties, name)) continue;
    const message = `${SUBJECT} has no field "${name}".${didYouMean(name, declared)}`;
    place.at(name).error("unknown-key", message, { key: true });
    supplied.add(nearest(name, declared) ?? name);
  }
  for (const name of required.filter((field) => !supplied.has(field)))
    place.error("missing-key", `${SUBJECT} needs "${name}". Give it in "with".`, { key: true });
}
