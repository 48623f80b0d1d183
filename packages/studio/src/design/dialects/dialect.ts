import type { DocumentPath, Json, JsonObject } from "@graph/spec";
import type { Edit } from "@graph/spec/edit";
import { isList, isObject } from "@graph/spec/json";
import type { Diagram, DiagramEdge, Port, Selection } from "../../canvas/diagram.ts";

/** What is said of an edit. */
export interface Remark {
  message: string;
  isWarning?: boolean;
  /** What may have been meant instead. Its edits follow the one that was made. */
  offer?: { label: string; edits: Edit[] };
}

export interface Change {
  edits: Edit[];
  /** What to show afterwards. */
  select?: Selection;
  remark?: Remark;
}

/** How a format's document is drawn and rewired. It is made anew for each value, which need not be valid. */
export interface Dialect {
  name: "version1" | "loop-designer";
  palette: readonly { kind: string; about: string }[];
  /** Where the graph is in the file. Its nodes are in `nodes` there. */
  root: DocumentPath;
  diagram: Diagram;
  /** Where an edge is written. */
  edgePath(id: string): DocumentPath;
  /** Undefined if the edge is in no loop. `node` bounds that loop, or could. */
  boundOf?(edge: DiagramEdge): { node?: string } | undefined;
  add(kind: string): Change;
  /** `saved` is the value of the file on disk. */
  connect(from: string, to: string, port: Port, saved?: Json): Change;
  disconnect(edge: string): Change;
  remove(node: string): Change;
  rename(text: string, from: string, to: string): string;
}

export const objectOf = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});

/** One item stands for a list of it. */
export const listOf = (value: Json | undefined): readonly Json[] =>
  isList(value) ? value : value === undefined || value === null ? [] : [value];

export const without = (object: JsonObject, ...keys: string[]): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));

export function freshName(stem: string, taken: JsonObject): string {
  let count = 1;
  while (Object.hasOwn(taken, `${stem}_${count}`)) count++;
  return `${stem}_${count}`;
}

export const firstText = (...values: (Json | undefined)[]): string =>
  (values.find((value) => typeof value === "string") as string | undefined) ?? "";
