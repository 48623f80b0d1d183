import type { ThreadEntry } from "../../extensions/writes.ts";
import { outcomeOf, refuses, same } from "../assertions.ts";
import {
  becomes,
  type Checks,
  change,
  entriesOf,
  eventsOf,
  memoryOf,
  oneWins,
  race,
  start,
  writeOf,
} from "./samples.ts";

const on = (threadLength: number): { thread: string; threadLength: number } => ({
  thread: "t",
  threadLength,
});

export const threadChecks: Checks = {
  async "entries come back oldest first, up to any length"({ store, other }) {
    const entries: ThreadEntry[] = [{}, { list: { append: [1, 2] }, name: { value: null } }];
    for (let turn = 2; turn < 12; turn++) entries.push({ list: { append: [turn] } });
    for (const [turn, thread] of entries.entries())
      await change(store, await start(store, `r${turn}`, on(turn)), { ...becomes("ok"), thread });
    same(await entriesOf(other, "n", "t"), entries, "The thread");
    same((await other.get("r3"))?.threadLength, 3, "The length that a run began with");
    for (const length of [0, 1, 11, 12, 13])
      same(await entriesOf(other, "n", "t", length), entries.slice(0, length), `Its first ${length}`);
  },

  async "turns can be read from any position, and each has its run and a stamp of its own"({ store, other }) {
    for (const turn of [0, 1, 2])
      await change(store, await start(store, `r${turn}`, on(turn)), { ...becomes("ok"), thread: {} });
    const turns = await other.thread("n", "t");
    same(
      turns.map(({ run }) => run),
      ["r0", "r1", "r2"],
      "The runs",
    );
    same(new Set(turns.map(({ stamp }) => stamp)).size, 3, "The number of stamps");
    same(await store.thread("n", "t", undefined, 1), turns.slice(1), "The turns after the first");
    same(await store.thread("n", "t", 2, 1), turns.slice(1, 2), "The second turn");
    same(await store.thread("n", "t", undefined, 3), [], "The turns after the last");
  },

  async "a rewind is one more turn, on a thread that is free"({ store, other }) {
    const entry = { f: { value: 1 } };
    const lease = await start(store, "first", on(0));
    await refuses(() => other.rewind("n", "t", 0), "thread-busy", "A rewind beside a run");
    await change(store, lease, { ...becomes("ok"), thread: entry });
    await other.rewind("n", "t", 1);
    await other.rewind("n", "t", 0);
    const turns = (await store.thread("n", "t")).map(({ stamp: _, ...turn }) => turn);
    same(
      turns,
      [
        { run: "first", entry },
        { entry: {}, rewindsTo: 0 },
      ],
      "The turns",
    );
    await refuses(() => start(store, "late", on(1)), "thread-busy", "A run that missed the rewind");
    const late = (): Promise<void> => Promise.resolve(other.rewind("n", "t", 1, { entry, threadLength: 1 }));
    await refuses(late, "thread-busy", "A rewind that missed a turn");
    await other.rewind("n", "t", 1, { entry, threadLength: 2 });
    const [last] = await store.thread("n", "t", undefined, 2);
    same([last?.entry, last?.rewindsTo], [entry, 1], "A rewind with an entry");
    await start(store, "next", on(3));
  },

  async "a running or paused run occupies its thread, held or not"({ store, other }) {
    const lease = await start(store, "first", on(0));
    const second = (): Promise<unknown> => start(other, "second", { ...on(0), planHash: "new" });
    await refuses(second, "thread-busy", "A run beside a running one");
    await change(store, lease, becomes("paused"));
    await store.release(lease);
    await refuses(second, "thread-busy", "A run beside a paused one");
    same(await store.get("second"), undefined, "The refused run");
    same(await store.events("second"), [], "Its journal");
    same(await store.plan("new"), undefined, "Its plan");
  },

  async "a run frees its thread when it ends or is removed"({ store, other }) {
    for (const status of ["ok", "failed", "cancelled"] as const)
      await change(store, await start(store, status, on(0)), becomes(status));
    await store.remove(await start(store, "removed", on(0)));
    same(await outcomeOf(() => start(other, "last", on(0))), "ok", "A run on the free thread");
  },

  async "a run that has ended cannot free the thread of another"({ store, other }) {
    const ended = await start(store, "ended", on(0));
    await change(store, ended, becomes("failed"));
    await start(store, "running", on(0));
    await change(store, ended, becomes("cancelled"));
    await store.remove(ended);
    await refuses(() => start(other, "third", on(0)), "thread-busy", "A run beside the running one");
  },

  async "a run that began with another length is refused"({ store, other }) {
    await change(store, await start(store, "first", on(0)), { ...becomes("ok"), thread: {} });
    for (const length of [0, 2])
      await refuses(() => start(other, "r", on(length)), "thread-busy", `A run that saw ${length} of 1`);
    await start(other, "r", on(1));
  },

  async "a failed run comes alive only on a free thread"({ store, other }) {
    const failed = await start(store, "failed", on(0));
    await change(store, failed, becomes("failed"));
    const occupant = await start(other, "occupant", on(0));
    for (const status of ["running", "paused"] as const) {
      const changes = { ...becomes(status), thread: {}, memory: [writeOf("k", 1)] };
      await refuses(() => change(store, failed, changes), "thread-busy", `Becoming ${status}`);
    }
    same(await other.events("failed"), eventsOf(0, "change"), "The journal");
    same((await other.get("failed"))?.status, "failed", "The status");
    same(
      [await entriesOf(other, "n", "t"), await memoryOf(other, "n", "g")],
      [[], {}],
      "The thread and memory",
    );

    await change(other, occupant, becomes("cancelled"));
    await change(store, failed, becomes("running"));
    await refuses(() => start(other, "third", on(0)), "thread-busy", "A run beside the resumed one");
  },

  async "a failed run comes alive only on the thread that it has seen"({ store, other }) {
    const failed = await start(store, "failed", on(0));
    await change(store, failed, becomes("failed"));
    await change(other, await start(other, "later", on(0)), { ...becomes("ok"), thread: {} });
    const goOn = (threadLength: number): Promise<unknown> =>
      change(store, failed, { ...becomes("running"), threadLength });
    await refuses(() => goOn(0), "thread-busy", "A run that saw 0 of 1");
    same((await other.get("failed"))?.status, "failed", "The status");
    await goOn(1);
  },

  async "of simultaneous runs on one thread, one starts"({ store, other }) {
    const outcomes = await race(store, other, (handle, index) =>
      outcomeOf(() => start(handle, `r${index}`, on(0))),
    );
    oneWins(outcomes, "thread-busy", "The creates");
  },

  async "a thread belongs to its namespace, and not to a graph"({ store, other }) {
    const places = [
      { namespace: "a", thread: "b:c" },
      { namespace: "a:b", thread: "c" },
      { namespace: "a", thread: "c" },
    ];
    for (const [index, place] of places.entries())
      await change(store, await start(store, `r${index}`, place), { thread: { f: { value: index } } });
    for (const [index, { namespace, thread }] of places.entries())
      same(await entriesOf(other, namespace, thread), [{ f: { value: index } }], `${namespace}'s ${thread}`);
    const otherGraph = { ...places[0], threadLength: 1, graph: "other" };
    await refuses(() => start(other, "r", otherGraph), "thread-busy", "Another graph's run");
  },
};
