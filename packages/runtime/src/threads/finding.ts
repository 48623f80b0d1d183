import { checkOptions, GraphError } from "@graph/spec/errors";
import type { Store, StoredRun, StoredThread } from "../extensions/store.ts";
import type { Engine } from "../runs/engine.ts";
import { checkName } from "../runs/names.ts";
import { givenNamespace, storedNamespace } from "../runs/namespaces.ts";
import { isAlive } from "../stores/memory-search.ts";
import type { ThreadOptions, ThreadSummary, ThreadsQuery } from "./types.ts";

/** A thread's name, with its namespace as the store has it. */
export type ThreadName = Pick<StoredThread, "namespace" | "thread">;

const OPTIONS = ["namespace", "mock"] satisfies (keyof ThreadOptions)[];

const invalid = (message: string): GraphError => new GraphError("invalid-call", message);

function namespaceFor(engine: Engine, { namespace = "default", mock = false }: ThreadOptions): string {
  engine.assertOpen();
  checkName("namespace", namespace);
  if (typeof mock !== "boolean") throw invalid('"mock" must be true or false.');
  return storedNamespace(namespace, mock || engine.options.mock !== undefined);
}

export function summaryOfThread({ thread, namespace, graph, updatedAt }: StoredThread): ThreadSummary {
  return { id: thread, namespace: givenNamespace(namespace), graph, updatedAt };
}

export async function listThreads(engine: Engine, query: ThreadsQuery): Promise<ThreadSummary[]> {
  checkOptions("threads.list()", query, [...OPTIONS, "graph", "after", "limit"]);
  const { graph, after: last, limit } = query;
  const namespace = namespaceFor(engine, query);
  if (graph !== undefined && typeof graph !== "string") throw invalid('"graph" must be the name of a graph.');
  if (limit !== undefined && !(Number.isSafeInteger(limit) && limit >= 0))
    throw invalid('"limit" must be a whole number, 0 or more.');
  if (last !== undefined && !(typeof last?.id === "string" && Number.isFinite(last.updatedAt)))
    throw invalid('"after" must be the last thread of the page before.');
  const after = last && { namespace, thread: last.id, graph: "", updatedAt: last.updatedAt };
  return (await engine.store.threads({ namespace, graph, after, limit })).map(summaryOfThread);
}

/** Checks the arguments of a call on one thread. Throws `unknown-thread`. */
export async function findThread(
  engine: Engine,
  call: string,
  id: string,
  options: ThreadOptions,
): Promise<StoredThread> {
  checkOptions(call, options, OPTIONS);
  checkName("thread", id ?? null);
  return listed(engine.store, { namespace: namespaceFor(engine, options), thread: id });
}

/** Throws `unknown-thread`. */
export async function listed(store: Store, { namespace, thread }: ThreadName): Promise<StoredThread> {
  const found = (await store.threads({ namespace, thread })).find((each) => each.thread === thread);
  if (found) return found;
  const given = givenNamespace(namespace);
  const kind = given === namespace ? "thread" : "mock thread";
  const place = given === "default" ? "this store" : `the namespace "${given}"`;
  throw new GraphError("unknown-thread", `There is no ${kind} "${thread}" in ${place}.`);
}

/** The run that has the thread. */
export async function occupantOf(
  store: Store,
  { namespace, thread }: ThreadName,
): Promise<StoredRun | undefined> {
  const [latest] = await store.list({ namespace, thread, limit: 1 });
  if (!latest || isAlive(latest)) return latest;
  // An earlier run may have been resumed after its failure. It may also go from paused to running between two looks.
  for (const status of ["running", "paused", "running"] as const) {
    const [run] = await store.list({ namespace, thread, status, limit: 1 });
    if (run) return run;
  }
  return undefined;
}
