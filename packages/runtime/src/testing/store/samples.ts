import type { Json, JsonObject } from "@graph/spec/json";
import type { Plan } from "@graph/spec/plan";
import type { JournalEvent, RunStatus } from "../../events.ts";
import type {
  Lease,
  NewRun,
  RunChanges,
  RunNeeds,
  Store,
  StoredRun,
  StoredWrite,
  UsageEntry,
} from "../../extensions/store.ts";
import type { ThreadEntry } from "../../extensions/writes.ts";
import { afterWrites } from "../../memory/writes.ts";
import { same } from "../assertions.ts";

/** `store` and `other` are two handles on the same data. */
export type Check = (given: { store: Store; other: Store; patienceMs: number }) => Promise<void>;
export type Checks = Record<string, Check>;

/** Past 32 bits, as real times are. */
export const NOW = 1_800_000_000_123;

/** A store never looks inside a plan, so any JSON stands for one. */
export const planOf = (content: Json): Plan => ({ content }) as unknown as Plan;

export function runOf(id: string, fields: Partial<NewRun> = {}): NewRun {
  return {
    id,
    graph: "g",
    planHash: "hash",
    namespace: "n",
    threadLength: 0,
    createdAt: NOW,
    mode: "real",
    ...fields,
  };
}

/** What `get` gives of a run that `start` has just made. */
export function storedOf(id: string, fields: Partial<StoredRun> = {}): StoredRun {
  return {
    ...runOf(id),
    status: "running",
    updatedAt: NOW,
    length: 1,
    takeovers: 0,
    cost: 0,
    workedMs: 0,
    modelCalls: 0,
    ...fields,
  };
}

export const idsOf = (runs: readonly StoredRun[]): string => runs.map(({ id }) => id).join(" ");

export function eventsOf(...values: Json[]): JournalEvent[] {
  return values.map((value) => ({ event: "result", at: NOW, node: "a", task: 1, value }));
}

/** Creates a run whose journal is `eventsOf(0)`. */
export async function start(
  store: Store,
  id: string,
  fields: Partial<NewRun> = {},
  needs?: RunNeeds,
): Promise<Lease> {
  const run = runOf(id, fields);
  return store.create(run, planOf(run.planHash), eventsOf(0), needs);
}

export const becomes = (status: RunStatus): RunChanges => ({ progress: { status, updatedAt: NOW + 1 } });

export function writeOf(key: string, value: Json, fields: Partial<StoredWrite> = {}): StoredWrite {
  return { graph: "g", key, value, append: false, ...fields };
}

export const DAY = "2030-01-02";

export function usageOf(cost: number, fields: Partial<UsageEntry> = {}): UsageEntry {
  return {
    day: DAY,
    model: "m",
    calls: 1,
    unpricedCalls: 0,
    inputTokens: 10,
    outputTokens: 3,
    cost,
    ...fields,
  };
}

/** Appends one event with `changes`, wherever the journal ends. */
export async function change(store: Store, lease: Lease, changes: RunChanges): Promise<void> {
  await store.append(lease, (await store.events(lease.id)).length, eventsOf("change"), changes);
}

export async function entriesOf(store: Store, ...range: Parameters<Store["thread"]>): Promise<ThreadEntry[]> {
  return (await store.thread(...range)).map(({ entry }) => entry);
}

export async function memoryOf(
  store: Store,
  namespace: string,
  graph: string,
  upTo?: number,
): Promise<JsonObject> {
  return afterWrites({}, (await store.memory(namespace, graph, 0, upTo)).writes);
}

/** Acquires a run that must be free. */
export async function take(store: Store, id: string): Promise<Lease> {
  const lease = await store.acquire(id);
  same(lease?.id, id, "The lease of a run that nobody holds");
  return lease as Lease;
}

/** Makes eight calls at once, four on each handle. */
export function race<T>(
  store: Store,
  other: Store,
  call: (handle: Store, index: number) => T,
): Promise<Awaited<T>[]> {
  return Promise.all(Array.from({ length: 8 }, (_, index) => call(index % 2 ? other : store, index)));
}

export function oneWins(outcomes: string[], refusal: string, subject: string): void {
  const refusals = outcomes.slice(1).map(() => refusal);
  same(outcomes.toSorted(), ["ok", ...refusals].sort(), subject);
}
