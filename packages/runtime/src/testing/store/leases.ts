import { refuses, same } from "../assertions.ts";
import { becomes, type Checks, change, eventsOf, race, start, take } from "./samples.ts";

export const leaseChecks: Checks = {
  async "a held run cannot be acquired, even through its holder's handle"({ store, other }) {
    await change(store, await start(store, "r"), becomes("ok"));
    same(await other.acquire("r"), undefined, "Another handle's lease");
    same(await store.acquire("r"), undefined, "A second lease");
  },

  async "an unknown run cannot be acquired"({ store }) {
    await refuses(() => store.acquire("r"), "unknown-run", "acquire");
    await store.remove(await start(store, "r"));
    await refuses(() => store.acquire("r"), "unknown-run", "acquire after remove");
  },

  async "a released run passes to the next holder, and no other run does"({ store, other }) {
    await start(store, "kept");
    await store.release(await start(store, "r"));
    await other.append(await take(other, "r"), 1, eventsOf(1));
    same(await store.events("r"), eventsOf(0, 1), "The journal");
    same(await store.acquire("r"), undefined, "The first holder's lease");
    same(await other.acquire("kept"), undefined, "The lease of a run that is still held");
  },

  async "a released lease can do nothing, whoever has the run now"({ store, other }) {
    const old = await start(store, "r");
    await store.release(old);
    for (const next of [undefined, store, other]) {
      const lease = next && (await take(next, "r"));
      await refuses(() => store.append(old, 1, eventsOf(1)), "lease-lost", "append");
      await refuses(() => store.remove(old), "lease-lost", "remove");
      await store.release(old);
      if (!lease) continue;
      same(await other.acquire("r"), undefined, "A lease, after an old one was released again");
      await next.release(lease);
    }
    same(await other.events("r"), eventsOf(0), "The journal");
  },

  async "a lease is its id and token, and holds one run"({ store }) {
    const { token } = await start(store, "a");
    await start(store, "b");
    await store.append({ id: "a", token }, 1, eventsOf(1));
    await refuses(() => store.append({ id: "b", token }, 1, eventsOf(1)), "lease-lost", "Another run");
    await refuses(() => store.append({ id: "c", token }, 0, eventsOf(1)), "lease-lost", "An unknown run");
  },

  async "of simultaneous acquires, one wins"({ store, other }) {
    await store.release(await start(store, "r"));
    const leases = await race(store, other, (handle) => handle.acquire("r"));
    same(leases.filter(Boolean).length, 1, "The number of leases");
  },
};
