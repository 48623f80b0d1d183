import { outcomeOf, refuses, same } from "../assertions.ts";
import {
  becomes,
  type Checks,
  entriesOf,
  eventsOf,
  memoryOf,
  oneWins,
  planOf,
  race,
  runOf,
  start,
  take,
  writeOf,
} from "./samples.ts";

export const journalChecks: Checks = {
  async "events come back in order, from any position"({ store, other }) {
    const lease = await start(store, "r");
    const all = eventsOf(...Array.from({ length: 13 }, (_, index) => index));
    let length = 1;
    for (const count of [3, 1, 0, 6, 2]) {
      await store.append(lease, length, all.slice(length, length + count));
      length += count;
    }
    same(await other.events("r"), all, "The journal");
    for (let after = 0; after <= all.length + 1; after++)
      same(await other.events("r", after), all.slice(after), `The events after ${after}`);
  },

  async "a page has at most its limit of events, wherever it lies"({ store, other }) {
    const lease = await start(store, "r");
    await start(store, "next");
    const all = eventsOf(0, ...Array.from({ length: 3000 }, (_, index) => `${index}`.repeat(30)));
    let length = 1;
    for (const count of [2, 256, 257, 1, 2000, 484]) {
      await store.append(
        lease,
        length,
        all.slice(length, length + count),
        count > 500 ? becomes("paused") : undefined,
      );
      length += count;
      same((await other.get("r"))?.length, length, "The run's length");
    }
    for (const after of [0, 2, 3, 258, 259, 515, 1500, 2517, 3000, 3001, 4000])
      for (const limit of [0, 1, 256, 700, Infinity])
        same(
          await other.events("r", after, limit),
          all.slice(after, after + limit),
          `${limit} events after ${after}`,
        );
  },

  async "runs that take turns keep their own events"({ store, other }) {
    const leases = [await start(store, "r"), await start(store, "r1"), await start(store, "R")];
    for (const length of [1, 2])
      for (const lease of leases) await store.append(lease, length, eventsOf(lease.id + length));
    for (const { id } of leases)
      same(await other.events(id), eventsOf(0, `${id}1`, `${id}2`), `The journal of "${id}"`);
  },

  async "the lists that go in and out are the caller's to change"({ store }) {
    const events = eventsOf(0);
    await store.create(runOf("r"), planOf(0), events);
    events.pop();
    (await store.events("r")).pop();
    same(await store.events("r"), eventsOf(0), "The journal");
  },

  async "a refused append changes nothing"({ store, other }) {
    const stale = await start(store, "r", { thread: "t" });
    await store.append(stale, 1, eventsOf(1, 2));
    await store.release(stale);
    const lease = await take(store, "r");
    const before = await other.get("r");
    const changes = { ...becomes("ok"), thread: { f: { value: 1 } }, memory: [writeOf("k", 1)] };
    const wrong = [0, 1, 2, 4].map((length) => [lease, length] as const);
    for (const [used, length] of [...wrong, [stale, 3] as const]) {
      const subject = used === stale ? "An append with an old lease" : `An append at ${length} to 3 events`;
      for (const events of [eventsOf("x"), eventsOf("x", "y"), []]) {
        await refuses(() => store.append(used, length, events), "lease-lost", subject);
        await refuses(() => store.append(used, length, events, changes), "lease-lost", subject);
      }
    }
    same(await other.events("r"), eventsOf(0, 1, 2), "The journal");
    same(await other.get("r"), before, "The run");
    same(await entriesOf(other, "n", "t"), [], "The thread");
    same(await memoryOf(other, "n", "g"), {}, "The memory");
    await store.append(lease, 3, eventsOf(3));
  },

  async "changes apply without events too"({ store, other }) {
    await store.append(await start(store, "r"), 1, [], becomes("cancelled"));
    same((await other.get("r"))?.status, "cancelled", "The status");
    same(await other.events("r"), eventsOf(0), "The journal");
  },

  async "of simultaneous appends at one length, one wins"({ store, other }) {
    const lease = await start(store, "r");
    const outcomes = await race(store, store, (handle, index) =>
      outcomeOf(() => handle.append(lease, 1, eventsOf(index, index))),
    );
    oneWins(outcomes, "lease-lost", "The appends");
    const winner = outcomes.indexOf("ok");
    same(await other.events("r"), eventsOf(0, winner, winner), "The journal");
  },

  async "a long journal reads the same from any position, across pauses and holders"({ store, other }) {
    const all = eventsOf(0, ...Array.from({ length: 300 }, (_, index) => `${index}\né🦉`.repeat(300)));
    let [holder, lease] = [store, await start(store, "r")];
    for (let length = 1; length < all.length; length += 3) {
      const pauses = length === 10 || length === 250;
      await holder.append(
        lease,
        length,
        all.slice(length, length + 3),
        pauses ? becomes("paused") : undefined,
      );
      if (!pauses && length !== 40) continue;
      await holder.release(lease);
      holder = holder === store ? other : store;
      lease = await take(holder, "r");
    }
    for (const after of [0, 1, 12, 13, 14, 100, 252, 253, 254, 300, 301])
      same(await store.events("r", after), all.slice(after), `The events after ${after}`);
  },

  async "a long batch and a large event fit"({ store, other }) {
    const events = eventsOf(...Array.from({ length: 20_000 }, (_, index) => index), "é".repeat(3_000_000));
    await store.append(await start(store, "r"), 1, events);
    same(await other.events("r", 1), events, "The journal");
  },
};
