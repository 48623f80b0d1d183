import { freezeJson, type JsonObject, setOwn } from "@graph/spec/json";
import type { JournalEvent } from "../events.ts";
import type { Store, Turn } from "../extensions/store.ts";
import type { MemoryWrite, ThreadEntry } from "../extensions/writes.ts";
import { afterWrites } from "../memory/writes.ts";
import { changesByField, combined } from "../scheduler/thread-entries.ts";
import { mapData, shown } from "../secrets/events.ts";
import { weightOf } from "../weight.ts";
import { namespaceOf, type Revealer, restore } from "./restore.ts";

/** A thread or a memory as it was last read, so that the next run reads only what has been added. */
export interface Snapshot<Value> {
  /** Its credentials are references, since each run fills in its own. */
  value: Value;
  hasCredentials: boolean;
  /** A thread's length, or a memory's version. */
  version: number;
  /** That of a thread's last turn. */
  stamp?: string;
  /** About the characters that were read for it. */
  weight: number;
}

const NOTHING: Snapshot<JsonObject & ThreadEntry> = {
  value: Object.freeze({}),
  hasCredentials: false,
  version: 0,
  weight: 0,
};
/** For each store. The snapshot that was used last is kept whatever it weighs. */
const MOST_WEIGHT = 2 ** 25;
const SNAPSHOT_WEIGHT = 512;
const recent = new WeakMap<Store, { weight: number; snapshots: Map<string, Snapshot<unknown>> }>();

function known<Value>(store: Store, key: string, upTo: number = Infinity): Snapshot<Value> {
  const snapshot = recent.get(store)?.snapshots.get(key);
  return (snapshot && snapshot.version <= upTo ? snapshot : NOTHING) as Snapshot<Value>;
}

function keep<Value>(store: Store, key: string, snapshot: Snapshot<Value>): Snapshot<Value> {
  const kept = recent.get(store) ?? { weight: 0, snapshots: new Map<string, Snapshot<unknown>>() };
  recent.set(store, kept);
  const drop = (name: string): void => {
    const dropped = kept.snapshots.get(name);
    if (dropped && kept.snapshots.delete(name)) kept.weight -= SNAPSHOT_WEIGHT + dropped.weight;
  };
  drop(key);
  kept.weight += SNAPSHOT_WEIGHT + snapshot.weight;
  for (const oldest of kept.snapshots.keys()) {
    if (kept.weight <= MOST_WEIGHT) break;
    drop(oldest);
  }
  kept.snapshots.set(key, snapshot);
  return snapshot;
}

/** `before`, with what `fold` makes of the `added` data once that is whole. */
async function extended<Value, Added>(
  store: Store,
  namespace: string,
  before: Snapshot<Value>,
  added: Added,
  fold: (added: Added) => Value,
): Promise<Snapshot<Value>> {
  let { hasCredentials } = before;
  const reveal = <T>(text: T): T => {
    hasCredentials = true;
    return text;
  };
  const whole = await restore(
    store,
    () => namespace,
    { reveal },
    (change) => change(added),
  );
  return { ...before, value: fold(whole), hasCredentials, weight: before.weight + weightOf(whole) };
}

/** A memory as it is, or as it was at a version that a stored run began with. */
export async function readMemory(
  store: Store,
  namespace: string,
  graph: string,
  upTo?: number,
): Promise<Snapshot<JsonObject>> {
  const key = `memory ${namespace.length} ${namespace}${graph}`;
  const cached = known<JsonObject>(store, key, upTo);
  const { version, isWhole, writes } = await store.memory(namespace, graph, cached.version, upTo);
  const before = isWhole ? NOTHING : cached;
  if (version === before.version) return before;
  try {
    const values = writes.map(({ value }) => value);
    const snapshot = await extended(store, namespace, before, values, (whole) =>
      afterWrites(
        before.value,
        writes.map((write, at): MemoryWrite => ({ ...write, value: freezeJson(whole[at], "memory") })),
      ),
    );
    snapshot.version = version;
    return upTo === undefined ? keep(store, key, snapshot) : snapshot;
  } catch (error) {
    // Between the two reads, a large value may have been replaced and pruned.
    if ((await store.memory(namespace, graph, version, upTo)).version === version) throw error;
    return readMemory(store, namespace, graph, upTo);
  }
}

/** The entries that count: a rewind takes back those between the length that it names and itself. */
function entriesOf(turns: readonly Turn[]): ThreadEntry[] {
  const entries: ThreadEntry[] = [];
  for (let at = turns.length; at > 0; at = turns[at - 1]?.rewindsTo ?? at - 1)
    entries.push((turns[at - 1] as Turn).entry);
  return entries.reverse();
}

/** A thread as it is, or after its first `length` turns. There is an entry for each turn, and the last has all the changes. */
export async function readThread(
  store: Store,
  namespace: string,
  thread: string,
  environment: Revealer,
  length?: number,
): Promise<ThreadEntry[]> {
  const key = `thread ${namespace.length} ${namespace}${thread}`;
  let before = known<ThreadEntry>(store, key, length);
  let turns = await store.thread(namespace, thread, length, Math.max(before.version - 1, 0));
  // The last turn that is known comes again, to show that the thread was not erased and begun anew.
  const [last, ...later] = before.version > 0 ? turns : [];
  if (last && last.stamp === before.stamp && later.every(({ rewindsTo }) => rewindsTo === undefined))
    turns = later;
  else if (before.version > 0) [before, turns] = [NOTHING, await store.thread(namespace, thread, length)];

  // Values that a later turn has replaced are never read.
  const changes = changesByField(entriesOf(turns));
  const snapshot = await extended(store, namespace, before, [...changes.values()], (whole) => {
    const added = [...changes.keys()].flatMap(
      (name, at) => whole[at]?.map((each) => ({ [name]: each })) ?? [],
    );
    const fields = [...changesByField([before.value, ...added])];
    return Object.fromEntries(fields.map(([name, all]) => [name, combined(all, name)]));
  });
  snapshot.version += turns.length;
  snapshot.stamp = turns.at(-1)?.stamp ?? before.stamp;
  if (snapshot.version === 0) return [];
  if (length === undefined || before.version > 0 || known(store, key).version === 0)
    keep(store, key, snapshot);
  const entry = snapshot.hasCredentials ? environment.reveal(snapshot.value) : snapshot.value;
  return new Array<ThreadEntry>(snapshot.version).fill(NOTHING.value).fill(entry, -1);
}

/**
 * Any page of a run's journal, with its large values and the memory that the run began with. Credentials are filled in
 * from `environment`, and without one are `${NAME}`. Texts share their common parts until something reads through them.
 */
export async function restoreEvents(
  store: Store,
  id: string,
  page: readonly JournalEvent[],
  environment: Revealer = { reveal: shown },
): Promise<JournalEvent[]> {
  const namespace = (): Promise<string> => namespaceOf(store, id);
  const events = await restore(store, namespace, environment, (change) =>
    page.map((event) => mapData(event, change)),
  );
  const [start] = events;
  if (start?.event !== "run_start" || !start.memoryVersions) return events;
  const memory = { ...start.memory };
  for (const [name, { graph, version }] of Object.entries(start.memoryVersions))
    setOwn(memory, name, (await readMemory(store, await namespace(), graph, version)).value);
  events[0] = { ...start, memory };
  return events;
}
