import type { Lease, RunChanges, RunFilter, Store, StoredRun } from "../../extensions/store.ts";
import { outcomeOf, refuses, same } from "../assertions.ts";
import {
  becomes,
  type Checks,
  change,
  entriesOf,
  eventsOf,
  memoryOf,
  NOW,
  oneWins,
  planOf,
  race,
  runOf,
  start,
  storedOf,
  writeOf,
} from "./samples.ts";

const listed = async (store: Store, filter?: RunFilter): Promise<string> =>
  (await store.list(filter)).map(({ id }) => id).join(" ");

const startWithin = async (store: Store, id: string, maxLive: number, thread?: string): Promise<Lease> =>
  store.create(runOf(id, { thread }), planOf("hash"), eventsOf(0), { maxLive });

export const runChecks: Checks = {
  async "an empty store has version 2 and nothing else"({ store }) {
    same(store.apiVersion, 2, "apiVersion");
    same(await store.get("r"), undefined, "An unknown run");
    same(await store.plan("hash"), undefined, "An unknown plan");
    same(await store.list(), [], "The list");
    same(await store.events("r"), [], "The journal of an unknown run");
    same(await store.inbox("r"), [], "The inbox of an unknown run");
    same(await entriesOf(store, "n", "t"), [], "An unknown thread");
    same(await memoryOf(store, "n", "g"), {}, "An unknown memory");
  },

  async "create stores a running run, its events and its plan"({ store, other }) {
    const origin = { mode: "dry", file: "C:\\graphs\\é.yaml", forkOf: "plain", fromThread: "t" } as const;
    for (const run of [
      runOf("plain"),
      runOf("threaded", { thread: "t", executor: "far://away" }),
      runOf("fork", origin),
    ]) {
      const lease = await store.create(run, planOf("plan"), eventsOf(1, 2));
      same(lease.id, run.id, "The lease's id");
      same(await other.get(run.id), storedOf(run.id, { ...run, length: 2 }), "The run");
      same(await other.events(run.id), eventsOf(1, 2), "Its journal");
    }
    same(await other.plan("hash"), planOf("plan"), "The plan");
  },

  async "a known hash keeps its plan"({ store, other }) {
    await store.create(runOf("a"), planOf("first"), eventsOf(0));
    await other.create(runOf("b"), planOf("second"), eventsOf(0));
    same(await store.plan("hash"), planOf("first"), "The plan");
  },

  async "an id that is taken is refused, and nothing changes"({ store, other }) {
    const lease = await start(store, "r");
    const before = await store.get("r");
    const again = runOf("r", { planHash: "new", namespace: "new", thread: "t" });
    await refuses(() => other.create(again, planOf(1), eventsOf(7, 8)), "run-exists", "A second create");
    same(await other.get("r"), before, "The run");
    same(await other.events("r"), eventsOf(0), "Its journal");
    same(await other.plan("new"), undefined, "The refused plan");
    await store.append(lease, 1, eventsOf(1));
    await start(other, "next", { namespace: "new", thread: "t" });
  },

  async "of simultaneous creates with one id, one wins"({ store, other }) {
    const outcomes = await race(store, other, (handle) => outcomeOf(() => start(handle, "r")));
    oneWins(outcomes, "run-exists", "The creates");
  },

  async "progress replaces the status, its time and the time to wake"({ store, other }) {
    const lease = await start(store, "r");
    const paused = { status: "paused", updatedAt: NOW + 1, wakeAt: NOW + 0.5 } as const;
    await change(store, lease, { progress: paused });
    await change(store, lease, {});
    same(await other.get("r"), storedOf("r", { ...paused, length: 3 }), "The paused run");
    same(await other.list(), [storedOf("r", { ...paused, length: 3 })], "The list");
    const running = { status: "running", updatedAt: NOW + 2, wakeAt: undefined } as const;
    await change(store, lease, { progress: running });
    same(await other.get("r"), storedOf("r", { ...running, length: 4 }), "The resumed run");
  },

  async "takeovers, waitingSince and cost are replaced, with no event, and stay until then"({
    store,
    other,
  }) {
    const lease = await start(store, "r");
    const steps: [RunChanges, Partial<StoredRun>][] = [
      [{ takeovers: 2 }, { takeovers: 2 }],
      [{ waitingSince: NOW + 0.5 }, { takeovers: 2, waitingSince: NOW + 0.5 }],
      [{ progress: { status: "running", updatedAt: NOW } }, { takeovers: 2, waitingSince: NOW + 0.5 }],
      [{ takeovers: 0, waitingSince: undefined }, { waitingSince: NOW + 0.5 }],
      [{ waitingSince: null }, {}],
      [{ cost: 0.125 }, { cost: 0.125 }],
      [{ cost: null }, { cost: null }],
      [{ cost: undefined }, { cost: null }],
    ];
    for (const [changes, fields] of steps) {
      await store.append(lease, 1, [], changes);
      same(await other.get("r"), storedOf("r", fields), `The run after ${JSON.stringify(changes)}`);
    }
  },

  async "maxLive counts a namespace's other running runs"({ store, other }) {
    await start(store, "elsewhere", { namespace: "other" });
    const failed = await startWithin(store, "failed", 1);
    await change(store, failed, becomes("failed"));
    await change(store, await start(store, "paused"), becomes("paused"));
    const running = await startWithin(store, "running", 1);
    same(await other.get("running"), storedOf("running"), "A run that had room");
    await refuses(() => startWithin(other, "r", 1, "t"), "too-many-runs", "A second run");
    const revival = { ...becomes("running"), maxLive: 1 };
    await refuses(() => change(store, failed, revival), "too-many-runs", "A failed run that goes on");
    same(
      [await listed(other, { status: "running" }), await other.threads()],
      ["running elsewhere", []],
      "What is left",
    );
    await change(store, running, revival);
    await change(store, running, becomes("ok"));
    await change(store, failed, revival);
  },

  async "of simultaneous creates, no more than maxLive succeed"({ store, other }) {
    const outcomes = await race(store, other, (handle, index) =>
      outcomeOf(() => startWithin(handle, `r${index}`, 1)),
    );
    oneWins(outcomes, "too-many-runs", "The creates");
  },

  async "a run that was read stays as it was read"({ store }) {
    const lease = await start(store, "r");
    const read = [await store.get("r"), ...(await store.list())];
    await change(store, lease, becomes("ok"));
    same(read, [storedOf("r"), storedOf("r")], "What get and list gave");
  },

  async "list gives the newest first, filters, and then limits"({ store, other }) {
    await start(store, "b", { createdAt: NOW + 2, thread: "t" });
    await start(store, "d", { createdAt: NOW + 4, namespace: "other", thread: "t" });
    await change(store, await start(store, "a", { createdAt: NOW + 1 }), becomes("failed"));
    await start(store, "c", { createdAt: NOW + 3, graph: "other" });
    const expected: [RunFilter | undefined, string][] = [
      [undefined, "d c b a"],
      [{ status: undefined, thread: undefined, limit: undefined }, "d c b a"],
      [{ status: "failed" }, "a"],
      [{ status: "ok" }, ""],
      [{ graph: "other" }, "c"],
      [{ namespace: "n" }, "c b a"],
      [{ thread: "t" }, "d b"],
      [{ namespace: "n", graph: "g", status: "running" }, "b"],
      [{ limit: 2 }, "d c"],
      [{ limit: 0 }, ""],
      [{ namespace: "n", graph: "g", limit: 1 }, "b"],
    ];
    for (const [filter, ids] of expected)
      same(await listed(other, filter), ids, `list(${JSON.stringify(filter)})`);
  },

  async "of runs created in one millisecond, the last is the newest"({ store, other }) {
    for (const id of ["b", "c", "a"]) await start(store, id);
    same(await listed(other), "a c b", "The list");
  },

  async "remove takes the journal and inbox, and leaves other runs, threads and memory"({ store, other }) {
    await start(store, "before");
    const lease = await start(store, "r", { thread: "t" });
    await start(store, "after");
    for (const id of ["r", "after"]) await other.post(id, { key: "k", at: NOW });
    await change(store, lease, { ...becomes("ok"), thread: { f: { value: 1 } }, memory: [writeOf("k", 1)] });
    await store.remove(lease);
    same([await other.get("r"), await other.events("r"), await other.inbox("r")], [undefined, [], []], "It");
    same(await listed(other), "after before", "The list");
    for (const id of ["before", "after"]) same(await other.events(id), eventsOf(0), "Another journal");
    same(await other.inbox("after"), [{ key: "k", at: NOW }], "Another inbox");
    same(await entriesOf(other, "n", "t"), [{ f: { value: 1 } }], "The thread");
    same(await memoryOf(other, "n", "g"), { k: 1 }, "The memory");
  },

  async "a plan goes with the last run that needs it"({ store, other }) {
    const [a, b] = [await start(store, "a"), await start(other, "b")];
    await start(store, "c", { planHash: "unrelated" });
    await store.remove(a);
    same(await other.plan("hash"), planOf("hash"), "A plan that is still needed");
    await other.remove(b);
    same(await store.plan("hash"), undefined, "A plan that no run needs");
    same(await store.plan("unrelated"), planOf("unrelated"), "Another plan");
  },

  async "the id of a removed run starts afresh"({ store, other }) {
    const old = await start(store, "r");
    await store.append(old, 1, eventsOf(1));
    await store.post("r", { key: "k", at: NOW });
    await store.remove(old);
    await start(store, "r");
    await refuses(() => store.append(old, 1, eventsOf(2)), "lease-lost", "The removed run's lease");
    same(await other.events("r"), eventsOf(0), "The new journal");
    same(await other.post("r", { key: "k", at: NOW }), true, "A key that the removed run had");
  },
};
