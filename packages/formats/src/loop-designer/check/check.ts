import type { Diagnostic, Document } from "@graph/spec";
import { isObject, type Json, toJson } from "@graph/spec/json";
import type { LoopGraph } from "../graph.ts";
import { Findings, type Problem } from "./findings.ts";
import { warnOfPitfalls } from "./pitfalls.ts";
import { readGraph } from "./read.ts";

function read(value: Json, path: string[], found: Findings): LoopGraph | undefined {
  const graph = readGraph(value, { path, label: "graph" }, found);
  if (graph) warnOfPitfalls(graph, found);
  return graph;
}

/** What is wrong with a document that is held as a value. The first error is the one that Loop Designer reports. */
export function checkLoopGraph(document: unknown): Problem[] {
  const found = new Findings();
  read(toJson(document, "The graph"), [], found);
  return found.problems;
}

export function checkFile({ value, locate, spelling }: Document): {
  graph?: LoopGraph;
  diagnostics: Diagnostic[];
} {
  const found = new Findings(spelling);
  // A graph saved from the HTTP API is wrapped as `{ id, name, graph }`.
  const wrapped = isObject(value) && value.nodes === undefined ? value.graph : undefined;
  const graph = wrapped === undefined ? read(value, [], found) : read(wrapped, ["graph"], found);
  const diagnostics = found.problems.map(({ path, ...problem }) => ({
    ...problem,
    ...locate(path, { key: path.at(-2) === "nodes" || path.at(-2) === "options" }),
  }));
  return { graph, diagnostics };
}

export function nameOf({ name }: LoopGraph, { file }: Document): string {
  return name?.trim() || file.replace(/^.*[/\\]/, "").replace(/(\.graph)?\.\w+$/, "");
}
