import { hasError } from "../diagnostics.ts";
import { allNodes, type CheckContext, type GraphDraft } from "../v1/draft.ts";
import { mayBeNote } from "../v1/notes.ts";
import { Members, type Read, type Reads, readsOf } from "./reads.ts";
import { reportDanglingReceived } from "./received.ts";
import { reportUnusedResults } from "./results.ts";

/**
 * Warns of results, variables and memory that nothing reads. It runs only on a graph without errors, since an error
 * may hide a read.
 */
export function lint({ graphs, diagnostics }: CheckContext): void {
  if (hasError(diagnostics)) return;
  const reads = new Map(graphs.map((graph) => [graph, readsOf(graph)]));
  // A tool's expressions are worked out where it is called, which may be in a child.
  const ofTools = new Map<GraphDraft | undefined, Read[]>();
  for (const [graph, own] of reads) {
    const inherited = ofTools.get(graph.owner?.graph) ?? [];
    ofTools.set(graph, [...inherited, ...own.paths.filter(({ use }) => !use.node)]);
    reportUnusedResults(graph, own, inherited);
    reportDanglingReceived(graph, own.paths);
    reads.set(graph, { ...own, paths: [...own.paths, ...inherited] });
  }
  reportUnusedVars(reads);
  reportWriteOnlyMemory(reads);
}

function reportUnusedVars(reads: ReadonlyMap<GraphDraft, Reads>): void {
  const read = new Map([...reads.keys()].map((graph) => [graph, new Members()]));
  for (const [graph, own] of reads) {
    // A child in a file has its own variables, and a parent declares them too so that callers find them.
    for (let outer: GraphDraft | undefined = graph; outer; outer = outer.owner?.graph) {
      if (outer.plan.vars) read.get(outer)?.add("vars", own);
    }
  }
  for (const [{ plan, place }, members] of read) {
    for (const name of Object.keys(plan.vars ?? {})) {
      if (members.has(name) || mayBeNote(name)) continue;
      const message = `Nothing reads the variable "${name}". Read it from "vars" in a template, or remove it.`;
      place.at("vars", name).warning("unused-var", message, { key: true });
    }
  }
}

function reportWriteOnlyMemory(reads: ReadonlyMap<GraphDraft, Reads>): void {
  // Memory belongs to a graph's name, which an inline child shares.
  const read = new Map<string, Members>();
  for (const [{ plan }, own] of reads) {
    const members = read.get(plan.name) ?? new Members();
    members.add("memory", own);
    read.set(plan.name, members);
  }
  for (const graph of reads.keys()) {
    for (const { wiring, at } of allNodes(graph)) {
      const key = wiring?.remember?.key;
      if (key === undefined || read.get(graph.plan.name)?.has(key)) continue;
      const message = `"${key}" is remembered, and nothing reads it. Read it from "memory" in a template, or remove "remember".`;
      at("remember").at("key").warning("write-only-memory", message);
    }
  }
}
