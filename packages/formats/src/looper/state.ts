import type { FormatMemory, JournalEvent, RunResult } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { isList, type JsonObject } from "@graph/spec/json";
import type { NodeConfig } from "./graph.ts";
import { configsOf } from "./mock.ts";
import { entriesOf, mapping, member, numberOf, type PythonValue, plain } from "./python/values.ts";
import { pathsIn } from "./template.ts";

/** Where graph_looper files keep what outlasts a run. */
export interface StateStore {
  load(namespace: string): JsonObject | undefined | Promise<JsonObject | undefined>;
  save(namespace: string, state: JsonObject): void | Promise<void>;
}

export type Write = { key: string; value: PythonValue; append?: boolean; limit?: number };

/** A run's `memory`. It names the file, so that a resume saves to it without being told. */
type Recalled = { namespace: string; state: JsonObject; file?: string };
type EndedRun = { result: RunResult; events: readonly JournalEvent[] };

/** What graph_looper itself keeps in the state. */
const ENGINE_KEYS = ["_runs", "_last_ok", "_last_output", "_last_error"];

function keysUsedBy({ writes, prompt, system, source }: NodeConfig): string[] {
  const paths = [prompt, system, source].flatMap((template) => pathsIn(template ?? ""));
  const read = paths.flatMap(([root, key]) => (root === "state" ? (key ?? ENGINE_KEYS) : []));
  return writes ? [writes.key, ...read] : read;
}

export function memoryState(): StateStore {
  const states = new Map<string, JsonObject>();
  return {
    load: (namespace) => structuredClone(states.get(namespace)),
    save: (namespace, state) => void states.set(namespace, structuredClone(state)),
  };
}

export function applyWrites(state: PythonValue | undefined, writes: readonly Write[]): JsonObject {
  const values = new Map(entriesOf(state));
  const lists = new Map<string, PythonValue[]>();
  for (const { key, value, append, limit = Infinity } of writes) {
    if (!append) {
      lists.delete(key);
      values.set(key, value);
      continue;
    }
    const before = values.get(key) ?? [];
    const list = lists.get(key) ?? (isList(before) ? [...before] : [before]);
    if (list.push(value) > limit) list.splice(0, list.length - limit);
    lists.set(key, list);
    values.set(key, list);
  }
  return mapping(values);
}

export function recalledBy(events: readonly JournalEvent[]): Recalled | undefined {
  const [start] = events;
  return start?.event === "run_start" ? (start.memory?.[start.graph] as Recalled | undefined) : undefined;
}

/** `state` with the run's outcome, and the writes that were applied from the event `from` on. */
export function stateAfter(
  state: PythonValue | undefined,
  { result, events }: EndedRun,
  from = 0,
  isNewRun = true,
): JsonObject {
  const made = new Map<number, Write[]>();
  const writes = events.flatMap((event, position) => {
    if (event.event === "result") made.set(event.task, (event.writes?.[0]?.[1] ?? []) as Write[]);
    return (event.event === "done" && position >= from && made.get(event.task)) || [];
  });
  const values = new Map(entriesOf(applyWrites(state, writes)));
  values.set("_runs", (numberOf(member(state, "_runs")) ?? 0) + (isNewRun ? 1 : 0));
  values.set("_last_ok", result.ok).set("_last_output", result.output ?? "");
  if (result.status === "failed" || result.status === "cancelled")
    values.set("_last_error", errorText(result.error));
  else values.delete("_last_error");
  return mapping(values);
}

export function errorText({ node, message }: NonNullable<RunResult["error"]>): string {
  return node === undefined ? message : `${node}: ${message}`;
}

/** A run applies its own writes to the state as it is by then, so that runs side by side lose nothing. */
export function stateMemory(store: string | StateStore | undefined): FormatMemory {
  return {
    keys: (plan) => [...new Set([...configsOf(plan).values()].flatMap(keysUsedBy))],

    async recall({ plan, namespace = plan.name }) {
      if (typeof store !== "string")
        return store && { namespace, state: (await store.load(namespace)) ?? {} };
      const { readState } = await import("./state-file.ts");
      return { namespace, ...(await readState(store, namespace)) };
    },

    heldIn: (holder) =>
      stateMemory({ load: () => holder.state, save: (_, state) => void Object.assign(holder, { state }) }),

    async keep(run) {
      const { namespace, file } = recalledBy(run.events) as Recalled;
      const change = changeBy(run);
      if (file !== undefined) return (await import("./state-file.ts")).updateState(file, namespace, change);
      if (typeof store !== "object")
        throw new GraphError(
          "invalid-call",
          "The run began with a state store, and this runtime has none to save to.",
        );
      return inTurn(store, async () =>
        store.save(namespace, plain(change(await store.load(namespace))) as JsonObject),
      );
    },
  };
}

/** What was saved when the run failed before is not applied again, nor is what a fork took from its original. */
function changeBy(run: EndedRun): (state: PythonValue | undefined) => JsonObject {
  const { events } = run;
  const [start] = events;
  const earlierEnd = events.slice(0, -1).findLastIndex(({ event }) => event === "run_end");
  const isFork = start?.event === "run_start" && start.forkOf !== undefined;
  const ownStart = isFork ? events.findIndex(({ event }) => event === "run_resume") : 0;
  return (state) => stateAfter(state, run, Math.max(earlierEnd, ownStart), earlierEnd < 0);
}

const saving = new WeakMap<StateStore, Promise<void>>();

function inTurn(store: StateStore, update: () => Promise<void>): Promise<void> {
  const turn = (saving.get(store) ?? Promise.resolve()).then(update, update);
  saving.set(store, turn);
  return turn;
}
