import { freezeJson, type JsonObject, setOwn, weightOf } from "@graph/spec/json";
import type { JournalEvent } from "../events.ts";
import type { Store } from "../extensions/store.ts";
import type { MemoryWrite, ThreadEntry } from "../extensions/writes.ts";
import { afterWrites } from "../memory/writes.ts";
import { changesByField, combined, NO_CHANGE } from "../scheduler/thread-entries.ts";
import { mapData, shown } from "../secrets/events.ts";
import { withoutRecord } from "../turns/record.ts";
import { standingTurns } from "../turns/standing.ts";
import { namespaceOf, type Revealer, restore } from "./restore.ts";

/** A thread or a memory as it was last read, so that the next run reads only what has been added. */
interface Snapshot<Value> {
  /** Its credentials are references, since each run fills in its own. */
  value: Value;
  hasCredentials: boolean;
  /** A thread's length, or a memory's version. */
  version: number;
  /** That of a thread's last turn. */
  stamp?: string;
  /** A thread as it was before, the latest first. */
  earlier?: readonly Snapshot<Value>[];
  /** About the characters that were read for it. */
  weight: number;
}

const NOTHING: Snapshot<JsonObject & ThreadEntry> = {
  value: Object.freeze({}),
  hasCredentials: false,
  version: 0,
  weight: 0,
};
/** For each store. Past this, all are dropped but the one in use, and are read again when they are needed. */
const MOST_WEIGHT = 2 ** 26;
const SNAPSHOT_WEIGHT = 512;
const recent = new WeakMap<Store, { weight: number; snapshots: Map<string, Snapshot<unknown>> }>();

function known<Value>(store: Store, key: string, upTo: number = Infinity): Snapshot<Value> {
  const snapshot = recent.get(store)?.snapshots.get(key);
  return (snapshot && snapshot.version <= upTo ? snapshot : NOTHING) as Snapshot<Value>;
}

function keep(store: Store, key: string, snapshot: Snapshot<unknown>): void {
  const { weight = 0, snapshots = new Map<string, Snapshot<unknown>>() } = recent.get(store) ?? {};
  const total = weight + snapshot.weight - (snapshots.get(key)?.weight ?? -SNAPSHOT_WEIGHT);
  if (total > MOST_WEIGHT) snapshots.clear();
  recent.set(store, {
    weight: snapshots.size > 0 ? total : snapshot.weight,
    snapshots: snapshots.set(key, snapshot),
  });
}

/** Lets go of a namespace's snapshots. Those of other processes are found to be stale at their next use. */
export function dropSnapshots(store: Store, namespace: string): void {
  const kept = recent.get(store);
  if (!kept) return;
  for (const [key, { weight }] of kept.snapshots) {
    if (!key.replace(/^\D+/, "").startsWith(`${namespace.length} ${namespace}`)) continue;
    kept.snapshots.delete(key);
    kept.weight -= weight;
  }
}

/** What has been added to a snapshot, with its large values, and what the snapshot is like with them. */
async function addedTo<Item>(
  { hasCredentials, weight }: Snapshot<unknown>,
  store: Store,
  namespace: string,
  items: readonly Item[],
): Promise<{ added: Item[]; hasCredentials: boolean; weight: number }> {
  const reveal = <T>(text: T): T => {
    hasCredentials = true;
    return text;
  };
  const added = freezeJson(
    await restore(store, { namespace }, items, { reveal }),
    "A stored value",
  ) as Item[];
  return { added, hasCredentials, weight: weight + weightOf(added) };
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
  if (version === cached.version) return cached;
  const before = isWhole ? NOTHING : cached;
  try {
    const { added, ...facts } = await addedTo(before, store, namespace, writes);
    const snapshot = { ...facts, version, value: afterWrites(before.value, added) };
    if (upTo === undefined) keep(store, key, snapshot);
    return snapshot;
  } catch (error) {
    // Between the two reads, a large value may have been replaced and pruned.
    if ((await store.memory(namespace, graph, version, upTo)).version === version) throw error;
    return readMemory(store, namespace, graph, upTo);
  }
}

/**
 * A memory whose keys are only ever replaced, as it is now. `update` changes the one value that is kept for it, so a read
 * costs only what has been written since the last.
 */
export async function readInPlace<Value>(
  store: Store,
  namespace: string,
  graph: string,
  update: (value: Value | undefined, writes: readonly MemoryWrite[]) => Value,
): Promise<Value> {
  const key = `in place ${namespace.length} ${namespace}${graph}`;
  for (;;) {
    const cached = known<Value>(store, key);
    const { version, isWhole, writes } = await store.memory(namespace, graph, cached.version);
    const before = isWhole || cached.version === 0 ? undefined : cached;
    const { added, ...facts } = await addedTo(before ?? NOTHING, store, namespace, writes);
    // Another read may have brought it further meanwhile.
    if (known(store, key).version !== cached.version) continue;
    const value = update(before?.value, added);
    keep(store, key, { ...facts, version, value });
    return value;
  }
}

/** A regenerate goes back a turn or two, which should not cost a read of the whole thread. */
const EARLIER_KEPT = 3;

async function snapshotOf(
  store: Store,
  namespace: string,
  thread: string,
  length: number | undefined,
  candidates: readonly Snapshot<ThreadEntry>[],
): Promise<Snapshot<ThreadEntry>> {
  const usable = candidates.filter(({ version }) => version <= (length ?? Infinity));
  let [before = NOTHING] = usable;
  const after = before.version;
  const read = await store.thread(namespace, thread, length, Math.max(after - 1, 0));
  const turns = after > 0 ? read.slice(1) : read;
  // The last turn that is known comes again, to show that the thread was not erased and begun anew.
  if (after > 0 && read[0]?.stamp !== before.stamp) return snapshotOf(store, namespace, thread, length, []);
  if (turns.length === 0) return before;
  const { standing, from } = standingTurns(turns, after);
  if (from < after) before = await snapshotOf(store, namespace, thread, from, usable);

  // Values that a later turn has replaced are never read.
  const current = [...changesByField(standing.map(({ entry }) => withoutRecord(entry)))].flatMap(
    ([name, all]) => all.map((one) => ({ [name]: one })),
  );
  const { added, ...facts } = await addedTo(before, store, namespace, current);
  const fields = [...changesByField([before.value, ...added])];
  const value = Object.fromEntries(fields.map(([name, changes]) => [name, combined(changes, name)]));
  const earlier = [before, ...usable.filter(({ version }) => version < before.version)]
    .slice(0, EARLIER_KEPT)
    .map((snapshot) => ({ ...snapshot, earlier: undefined }));
  return { ...facts, version: after + turns.length, value, stamp: turns.at(-1)?.stamp, earlier };
}

/** A thread as it is, or after its first `length` turns: how many turns that is, and all their changes as one. */
export async function readChanges(
  store: Store,
  namespace: string,
  thread: string,
  environment: Revealer,
  length?: number,
): Promise<{ length: number; entry: ThreadEntry }> {
  const key = `thread ${namespace.length} ${namespace}${thread}`;
  const latest = known<ThreadEntry>(store, key);
  const snapshot = await snapshotOf(store, namespace, thread, length, [latest, ...(latest.earlier ?? [])]);
  const { version, value, hasCredentials } = snapshot;
  if (length === undefined || version > known(store, key).version) keep(store, key, snapshot);
  return { length: version, entry: hasCredentials ? environment.reveal(value) : value };
}

/** The same for a run: there is an entry for each turn, and the last has all the changes. */
export async function readThread(...asked: Parameters<typeof readChanges>): Promise<ThreadEntry[]> {
  const { length, entry } = await readChanges(...asked);
  return new Array<ThreadEntry>(length).fill(NO_CHANGE).fill(entry, -1);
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
  const events = await restore(store, { id }, page, environment, mapData);
  const [start] = events;
  if (start?.event !== "run_start" || !start.memoryVersions) return events;
  const memory = { ...start.memory };
  for (const [name, { graph, version }] of Object.entries(start.memoryVersions)) {
    const reading = readMemory(store, await namespaceOf(store, id), graph, version);
    setOwn(memory, name, (await reading.finally(() => namespaceOf(store, id))).value);
  }
  return events.with(0, { ...start, memory });
}
