import { isList, type Json, type JsonObject, setOwn } from "@graph/spec/json";
import { compileField, type StateField } from "@graph/spec/plan";
import type { ThreadEntry } from "../extensions/writes.ts";
import { mutableCopy } from "../mutable-copy.ts";
import type { Engine } from "../runs/engine.ts";
import { planOf } from "../runs/reading.ts";
import { combined } from "../scheduler/thread-entries.ts";
import { shown } from "../secrets/events.ts";
import { readThread } from "../stores/reading.ts";
import { findThread, listed, occupantOf, summaryOfThread, type ThreadName } from "./finding.ts";
import { threadMessages } from "./messages.ts";
import { isMessage } from "./placing.ts";
import type { Thread, ThreadOptions } from "./types.ts";

export async function getThread(engine: Engine, id: string, options: ThreadOptions): Promise<Thread> {
  const { store } = engine;
  const name = await findThread(engine, "threads.get()", id, options);
  try {
    // Before the turns, so that a run which ends meanwhile is not missed in both.
    const occupant = await occupantOf(store, name);
    const entries = await readThread(store, name.namespace, name.thread, { reveal: shown });
    const fields = await fieldsOf(engine, name);
    const state = stateOf(entries.at(-1) ?? {}, fields);
    const field = historyField(state, fields);
    const messages =
      field === undefined
        ? []
        : await threadMessages(store, name, entries.length, field, state[field] as Json[]);
    return {
      ...summaryOfThread(name),
      messages: mutableCopy(messages),
      state: mutableCopy(state),
      ...(occupant && { run: { id: occupant.id, status: occupant.status as "running" | "paused" } }),
    };
  } finally {
    // A thread that was deleted meanwhile is unknown, and not damaged or empty.
    await listed(store, name);
  }
}

/** The `scope: thread` fields of its latest run's graph. None if its runs have been pruned. */
async function fieldsOf(engine: Engine, { namespace, thread }: ThreadName): Promise<StateField[]> {
  const [latest] = await engine.store.list({ namespace, thread, limit: 1 });
  const plan = latest && (await planOf(engine, latest).catch(() => undefined));
  return plan?.state.filter(({ scope }) => scope === "thread") ?? [];
}

function stateOf(entry: ThreadEntry, fields: readonly StateField[]): JsonObject {
  const initial = new Map(fields.map((field) => [field.name, compileField(field).initial]));
  const state: Record<string, Json> = Object.fromEntries(initial);
  for (const [name, change] of Object.entries(entry)) {
    // The runtime's own fields have a slash in their names.
    if (name.includes("/") && !initial.has(name)) continue;
    const start = "value" in change ? [] : [{ value: initial.get(name) ?? [] }];
    setOwn(state, name, (combined([...start, change], name) as { value: Json }).value);
  }
  return state;
}

/** The first `messages` field that has any, or else the first list that looks like one. */
function historyField(state: JsonObject, fields: readonly StateField[]): string | undefined {
  const declared = fields.filter(({ reduce }) => reduce === "messages").map(({ name }) => name);
  return [...declared, ...Object.keys(state)].find((name) => {
    const value = state[name];
    return isList(value) && value.length > 0 && value.every(isMessage);
  });
}
