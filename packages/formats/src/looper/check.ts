import type { Diagnostic, Document } from "@graph/spec";
import { checkModels } from "./check-models.ts";
import { checkWiring } from "./check-wiring.ts";
import type { LooperGraph } from "./graph.ts";
import { lint } from "./lint.ts";
import { warnOfPitfalls } from "./pitfalls.ts";
import { readGraph } from "./read-graph.ts";

/** `graph` is absent if there is an error. */
export function checkGraph(document: Document): { diagnostics: Diagnostic[]; graph?: LooperGraph } {
  const diagnostics: Diagnostic[] = [];
  const graph = readGraph(document, diagnostics);
  checkWiring(graph);
  checkModels(graph);
  if (diagnostics.some(({ severity }) => severity === "error")) return { diagnostics };
  lint(graph);
  warnOfPitfalls(graph);
  return { diagnostics, graph };
}
