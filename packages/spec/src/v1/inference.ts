import type { Json } from "../json/values.ts";
import { declaredAt, objectOf, TEXT, type Type } from "../typing/type.ts";
import type { GraphDraft, NodeDraft, Use } from "./draft.ts";

/** Where an expression stands, which decides the names that it can read. */
export interface Site extends Pick<Use, "node" | "locals" | "isBeforeRun"> {
  graph: GraphDraft;
}

export const siteOf = (node: NodeDraft): Site => ({ graph: node.graph, node });

/** The functions of `types.ts`. That file asks the node types, so they are given these and do not import them. */
export interface Inference {
  valueType(value: Json, site: Site): Type;
  outcomeTypes(value: Json, site: Site): Type[];
  resultType(draft: NodeDraft): Type;
  inputType(graph: GraphDraft): Type;
  outputType(graph: GraphDraft): Type;
}

/** What a failure route and `finally` are told. */
export const ERROR = objectOf({ code: TEXT, message: TEXT, node: TEXT, stdout: TEXT, stderr: TEXT }, [
  "code",
  "message",
]);

/** The `choice` in a node's result: one of the keys of its `next`. */
export function choiceType({ wiring, at }: NodeDraft): Type {
  if (at("next").damaged) return TEXT;
  return declaredAt(at("next"), { type: "string", enum: wiring?.choices?.map(({ name }) => name) });
}

/** A node with choices fails unless its result holds one, whatever else is known about that result. */
export function withChoice(type: Type, draft: NodeDraft): Type {
  if (!draft.wiring?.choices || type.anyOf) return type;
  const known: Type = type.type === "object" ? type : { type: "object" };
  return { ...known, properties: { ...known.properties, choice: choiceType(draft) } };
}
