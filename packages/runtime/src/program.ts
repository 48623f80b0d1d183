import { type CodeRef, GraphError, loadPatterns, PLAN_VERSION, type Plan } from "@graph/spec/plan";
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
  modules: Modules;
  /** Load these before `reducers` is called: the scheduler cannot wait. */
  reducerRefs: CodeRef[];
  reducers: Reducers;
}

/** By folder too: the same plan in another folder names other modules. */
const programs = new WeakMap<Plan, Map<string | undefined, Promise<Program>>>();

export function programOf(plan: Plan, dir: string | undefined): Promise<Program> {
  const byFolder = programs.get(plan) ?? new Map<string | undefined, Promise<Program>>();
  const program = byFolder.get(dir) ?? build(plan);
  programs.set(plan, byFolder.set(dir, program));
  return program;
}

export async function hashOf(plan: Plan): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(plan)));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

async function build(plan: Plan): Promise<Program> {
  if (plan.version !== PLAN_VERSION) {
    throw new GraphError(
      "newer-version",
      `The plan has version ${plan.version}, and this runtime reads ${PLAN_VERSION}. Upgrade Graph.`,
    );
  }
  // The name of both a rule's key and the function in expressions.
  if (JSON.stringify(plan).includes("matches")) await loadPatterns();
  const nodes: CompiledNode[] = [];
  const root = compileGraph(plan, nodes);
  const graphs = [root, ...nodes.flatMap(({ child }) => child ?? [])];
  const modules = new Modules();
  return {
    plan,
    hash: await hashOf(plan),
    root,
    graphs,
    graphNames: [...new Set(graphs.map((graph) => graph.plan.name))],
    nodes,
    works: nodes.map(prepareWork),
    variables: [...new Set(graphs.flatMap((graph) => variablesRead(graph.plan)))],
    credentials: graphs.flatMap((graph) => credentialsRead(graph.plan)),
    modules,
    reducerRefs: graphs
      .flatMap((graph) => graph.plan.state)
      .flatMap(({ reduce }) => (typeof reduce === "string" ? [] : reduce)),
    reducers: (reference) => modules.loaded(reference) as Reducer,
  };
}
