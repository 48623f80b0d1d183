import { GraphError } from "@graph/spec/errors";
import { canonicalJson, isList, type Json } from "@graph/spec/json";
import { compileGraph, findNode } from "@graph/spec/plan";
import type { RunStartEvent } from "../events.ts";
import type { Lease, StoredRun, StoredWrite } from "../extensions/store.ts";
import type { MemoryWrite } from "../extensions/writes.ts";
import { filePlaceOf } from "../memory/places.ts";
import type { Engine } from "../runs/engine.ts";
import { release } from "../runs/holding.ts";
import { keysIn } from "../stores/chunks.ts";
import { restoreEvents } from "../stores/reading.ts";
import { restore } from "../stores/restore.ts";

// What runs of plan 1 remembered is one value for each key, and names no thread. Their journals say what they added.

const MOST_TRIES = 100;
const AS_STORED = { reveal: <T>(value: T): T => value };

/** Takes out of such values what a thread's runs wrote, and gives how many writes that was. */
export async function forgetUntraced(engine: Engine, namespace: string, thread: string): Promise<number> {
  const { store } = engine;
  const runs = [
    ...(await store.list({ namespace, thread, mode: "real" })),
    ...(await store.list({ namespace, fromThread: thread, mode: "real" })),
  ];
  const versions = new Map<string, number | undefined>();
  let count = 0;
  for (const run of runs) {
    if (!versions.has(run.planHash)) versions.set(run.planHash, (await store.plan(run.planHash))?.version);
    // A journal that cannot be read must still be erased.
    const writes = versions.get(run.planHash) === 1 ? await writesOf(engine, run).catch(() => []) : [];
    const lease = writes.length > 0 && (await store.acquire(run.id));
    if (!lease) continue;
    try {
      for (const write of writes) if (await takeBack(engine, lease, write)) count++;
    } finally {
      await release(engine, lease);
    }
  }
  return count;
}

/** False if the key has nothing of `write`. It begins again if the memory changes meanwhile, or that change would be lost. */
async function takeBack(engine: Engine, lease: Lease, write: MemoryWrite): Promise<boolean> {
  const { store } = engine;
  const { namespace, length } = (await store.get(lease.id)) as StoredRun;
  for (let tries = 1; ; tries++) {
    const memory = await without(engine, namespace, write);
    if (memory.length === 0) return false;
    try {
      await store.append(lease, length, [], { memory });
      return true;
    } catch (error) {
      if (!GraphError.is(error) || error.code !== "memory-changed" || tries === MOST_TRIES) throw error;
    }
  }
}

/** Each comes twice: a file that states no name may since have copied its memory to a place of its own. */
async function writesOf(engine: Engine, { id, planHash }: StoredRun): Promise<MemoryWrite[]> {
  const { store } = engine;
  const plan = await store.plan(planHash);
  if (!plan || !JSON.stringify(plan).includes('"remember":')) return [];
  const root = compileGraph(plan, []);
  const journal = await restoreEvents(store, id, await store.events(id), AS_STORED);
  const { dir } = journal[0] as RunStartEvent;
  return journal.flatMap((event) => {
    const node = event.event === "result" ? findNode(root, event.node).node : undefined;
    if (event.event !== "result" || !node?.plan.remember) return [];
    const { key, append } = node.plan.remember;
    const places = [node.graph.plan.name, filePlaceOf(engine, dir, node.graph.plan)];
    return places.map((graph) => ({ graph, key, append, value: event.value }));
  });
}

/** The writes that put the key back as it is, less what `write` added. None if it has nothing of that. */
async function without({ store }: Engine, namespace: string, write: MemoryWrite): Promise<StoredWrite[]> {
  const { graph, key, append } = write;
  const { version, writes } = await store.memory(namespace, graph);
  const [first, ...later] = writes.filter((each) => each.key === key);
  if (!first || first.append || first.thread) return [];
  const [whole] = (await restore(store, { namespace }, [first.value], AS_STORED)) as [Json];
  const items = append && isList(whole) ? whole : [whole];
  const at = items.map(canonicalJson).indexOf(canonicalJson(write.value));
  if (at < 0) return [];
  return [
    {
      graph,
      key,
      append: false,
      value: append ? items.toSpliced(at, 1) : null,
      thread: null,
      ifVersion: version,
    },
    ...later.map((each) => ({ ...each, thread: each.thread ?? null, chunks: keysIn(each.value) })),
  ];
}
