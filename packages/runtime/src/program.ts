import { type CodeRef, GraphError, loadPatternsFor, PLAN_VERSION, type Plan } from "@graph/spec/plan";
import { type GraphCode, ImportedCode } from "./code.ts";
import { credentialsRead, variablesRead } from "./driver/environment.ts";
import { Modules } from "./modules.ts";
import { prepareWork, type Work } from "./nodes/index.ts";
import { type CompiledGraph, type CompiledNode, compileGraph } from "./scheduler/compile.ts";
import type { Reducer, Reducers } from "./scheduler/state.ts";

/** A plan that is ready to run: all that does not depend on the run is worked out once, here. */
export interface Program {
  plan: Plan;
  hash: string;
  root: CompiledGraph;
  /** At any depth, the root first. */
  graphs: CompiledGraph[];
  /** The names whose memory they have. */
  graphNames: string[];
  nodes: CompiledNode[];
  /** By the node's `serial`. */
  works: Work[];
  variables: string[];
  credentials: string[];
  imported: ImportedCode;
  modules: Modules;
  /** Load these before `reducers` is called: the scheduler cannot wait. */
  reducerRefs: CodeRef[];
  reducers: Reducers;
}

/** By folder or imports too: the same plan in another place names other modules. */
const programs = new WeakMap<Plan, Map<GraphCode | string | undefined, Promise<Program>>>();

export function programOf(plan: Plan, dir: string | undefined, code?: GraphCode): Promise<Program> {
  const byPlace = programs.get(plan) ?? new Map<GraphCode | string | undefined, Promise<Program>>();
  const program = byPlace.get(code ?? dir) ?? hashOf(plan).then((hash) => buildProgram(plan, hash, code));
  programs.set(plan, byPlace.set(code ?? dir, program));
  return program;
}

export async function hashOf(plan: Plan): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(plan)));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export async function buildProgram(plan: Plan, hash: string, code?: GraphCode): Promise<Program> {
  if (plan.version !== PLAN_VERSION) {
    throw new GraphError(
      "newer-version",
      `The plan has version ${plan.version}, and this runtime reads ${PLAN_VERSION}. Upgrade Graph.`,
    );
  }
  await loadPatternsFor(plan);
  const nodes: CompiledNode[] = [];
  const root = compileGraph(plan, nodes);
  const graphs = [root, ...nodes.flatMap(({ child }) => child ?? [])];
  const imported = new ImportedCode(plan, code);
  const modules = new Modules(imported);
  return {
    plan,
    hash,
    root,
    graphs,
    graphNames: [...new Set(graphs.map((graph) => graph.plan.name))],
    nodes,
    works: nodes.map(prepareWork),
    variables: [...new Set(graphs.flatMap((graph) => variablesRead(graph.plan)))],
    credentials: graphs.flatMap((graph) => credentialsRead(graph.plan)),
    imported,
    modules,
    reducerRefs: graphs
      .flatMap((graph) => graph.plan.state)
      .flatMap(({ reduce }) => (typeof reduce === "string" ? [] : reduce)),
    reducers: (reference) => modules.loaded(reference) as Reducer,
  };
}
