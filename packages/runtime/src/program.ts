import { GraphError } from "@graph/spec/errors";
import {
  type CodeRef,
  type CompiledGraph,
  type CompiledNode,
  compileGraph,
  loadPatternsFor,
  type OwnCheck,
  PLAN_VERSION,
  type Plan,
  upgradePlan,
} from "@graph/spec/plan";
import { type GraphCode, ImportedCode } from "./code.ts";
import { withChecks } from "./define/with-checks.ts";
import type { NewRun } from "./extensions/store.ts";
import type { ThreadEntry } from "./extensions/writes.ts";
import { type Memory, memoriesOf } from "./memory/memories.ts";
import { Modules } from "./modules.ts";
import { givenNamespace } from "./runs/namespaces.ts";
import type { Setting } from "./scheduler/run.ts";
import type { ScheduleModule } from "./scheduler/schedule.ts";
import type { Reducer, Reducers } from "./scheduler/state.ts";
import { credentialsDeclared } from "./secrets/credentials.ts";

/** A plan that is ready to run: all that does not depend on the run is worked out once, here. */
export interface Program {
  plan: Plan;
  hash: string;
  root: CompiledGraph;
  /** At any depth, the root first. */
  graphs: CompiledGraph[];
  /** One for each memory that they have, by `memoryName`. */
  memories: Map<string, Memory>;
  nodes: CompiledNode[];
  /** The variables that it reads credentials from. */
  credentials: string[];
  hasTimeouts: boolean;
  hasSignals: boolean;
  code: GraphCode | undefined;
  imported: ImportedCode;
  modules: Modules;
  /** Load these before `reducers` is called: the scheduler cannot wait. */
  reducerRefs: CodeRef[];
  reducers: Reducers;
  /** Set once it is loaded, if the plan has one. */
  schedule?: ScheduleModule;
  /** The names of its built-in handlers. */
  builtIns: Set<string>;
}

/** By folder or imports too: the same plan in another place names other modules. */
const programs = new WeakMap<Plan, Map<GraphCode | string | undefined, Promise<Program>>>();

export function programOf(plan: Plan, dir: string | undefined, code?: GraphCode): Promise<Program> {
  const byPlace = programs.get(plan) ?? new Map<GraphCode | string | undefined, Promise<Program>>();
  const program = byPlace.get(code ?? dir) ?? hashOf(plan).then((hash) => buildProgram(plan, hash, code));
  programs.set(plan, byPlace.set(code ?? dir, program));
  return program;
}

async function hashOf(plan: Plan): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(plan)));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** `checkAt` is for a place that cannot hold the code, such as a sandbox. */
export async function buildProgram(
  given: Plan,
  hash: string,
  code?: GraphCode,
  checkAt?: (place: string) => OwnCheck | undefined,
): Promise<Program> {
  const stored = upgradePlan(given);
  const checks = new ImportedCode(stored, code);
  const plan = stored.checks ? withChecks(stored, checkAt ?? ((place) => checks.check(place))) : stored;
  if (!(plan.version <= PLAN_VERSION)) {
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
    memories: memoriesOf(nodes, graphs),
    nodes,
    credentials: graphs.flatMap((graph) => credentialsDeclared(graph.plan)),
    hasSignals: nodes.some(({ features }) => features.signal !== undefined),
    hasTimeouts: nodes.some((node) => node.plan.timeout !== undefined),
    builtIns: new Set(nodes.flatMap((node) => node.plan.builtIn?.handler ?? [])),
    code,
    imported,
    modules,
    reducerRefs: graphs
      .flatMap((graph) => graph.plan.state)
      .flatMap(({ reduce }) => (typeof reduce === "string" ? [] : reduce)),
    reducers: (reference) => modules.loaded(reference) as Reducer,
  };
}

export function settingOf(
  program: Program,
  { id, namespace, thread }: Pick<NewRun, "id" | "namespace" | "thread">,
  carried: readonly ThreadEntry[],
): Setting {
  return {
    id,
    namespace: givenNamespace(namespace),
    thread,
    carried,
    graph: program.root,
    limits: program.plan.limits,
    reducers: program.reducers,
    schedule: program.schedule,
  };
}
