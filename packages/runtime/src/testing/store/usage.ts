import type { CostReservation, Store, UsageTotal } from "../../extensions/store.ts";
import { refuses, same } from "../assertions.ts";
import { type Checks, change, DAY, eventsOf, race, start, usageOf } from "./samples.ts";

const PLACE = { day: DAY, namespace: "n", graph: "g", model: "m" };
const [BEFORE, AFTER] = ["2030-01-01", "2030-01-10"];

const wish = (key: string, cost: number, run = "r"): CostReservation => ({ ...PLACE, run, key, cost });

const reserve = async (
  store: Store,
  key: string,
  cost: number,
  maxCost: number,
  since = DAY,
): Promise<boolean> => (await store.reserve("n", [wish(key, cost)], { since, maxCost })).made === 1;

const amountsOf = async (store: Store): Promise<number[][]> =>
  (await store.usage({ namespace: "n" })).map(({ cost, unreported, reserved }) => [
    cost,
    unreported,
    reserved,
  ]);

const linesOf = (totals: readonly UsageTotal[]): string[] =>
  totals
    .map(({ day, namespace, graph, model, cost }) => [day, namespace, graph, model, cost].join(" "))
    .sort();

export const usageChecks: Checks = {
  async "usage adds up by day, namespace, graph and model, and outlasts its runs"({ store, other }) {
    const lease = await start(store, "r");
    const unpriced = usageOf(0, { unpricedCalls: 1, inputTokens: 2 ** 40, unreported: 0.5 });
    await change(store, lease, {
      usage: [usageOf(0.5), usageOf(1, { day: BEFORE }), unpriced, usageOf(2, { model: "x\0" })],
    });
    await change(other, await start(other, "twin"), { usage: [usageOf(0.25)] });
    await change(store, await start(store, "far", { namespace: "o", graph: "h" }), {
      usage: [usageOf(4, { day: AFTER })],
    });
    await store.remove(lease);
    const all = [`${BEFORE} n g m 1`, `${DAY} n g m 0.75`, `${DAY} n g x\0 2`, `${AFTER} o h m 4`];
    same(linesOf(await other.usage()), all, "All totals");
    same(linesOf(await other.usage({ since: DAY })), all.slice(1), "Those since a day");
    same(linesOf(await other.usage({ namespace: "o" })), all.slice(3), "Those of a namespace");
    const amounts = {
      calls: 3,
      unpricedCalls: 1,
      inputTokens: 2 ** 40 + 20,
      outputTokens: 9,
      cost: 0.75,
      unreported: 0.5,
      reserved: 0,
    };
    const ofDay = await other.usage({ since: DAY, until: DAY });
    same([ofDay.length, ofDay.find(({ model }) => model === "m")], [2, { ...PLACE, ...amounts }], "One day");
  },

  async "simultaneous steps all count, and a refused one does not"({ store, other }) {
    await race(store, other, async (handle, index) =>
      change(handle, await start(handle, `r${index}`), { usage: [usageOf(1)] }),
    );
    const lease = await start(store, "r");
    await reserve(store, "k", 1, 99);
    const changes = { usage: [usageOf(1)], settles: ["k"] };
    await refuses(
      () => store.append(lease, 2, eventsOf(1), changes),
      "lease-lost",
      "An append at the wrong length",
    );
    await refuses(
      () => change(store, lease, { ...changes, maxLive: 1 }),
      "too-many-runs",
      "An append with no room",
    );
    same(
      (await other.usage()).map(({ cost, reserved }) => [cost, reserved]),
      [[8, 1]],
      "The cost and what is reserved",
    );
  },

  async "a reservation needs room beside what is spent and reserved in its namespace and period"({
    store,
    other,
  }) {
    await change(store, await start(store, "r"), {
      usage: [usageOf(0.05, { model: "x", unreported: 0.05 }), usageOf(8, { day: BEFORE })],
    });
    await store.reserve("o", [wish("a", 8)], { since: DAY, maxCost: 8 });
    await store.reserve("n", [{ ...wish("old", 8), day: BEFORE }], { since: BEFORE, maxCost: 99 });
    same(await reserve(other, "a", 0.2, 16, BEFORE), false, "Over a longer period");
    same(await reserve(other, "a", 0.2, 0.3), true, "One that just fits");
    same(await reserve(store, "a", 0.2, 0.3), true, "The same key again");
    same(await reserve(store, "b", 1e-6, 0.3), false, "One more");
    same(await reserve(store, "b", 0.5, 0.8), true, "One more under a higher cap");
  },

  async "reservations are made in order, up to the first that has no room"({ store }) {
    await change(store, await start(store, "r"), { usage: [usageOf(1)] });
    const wanted = [wish("a", 1), wish("b", 2), wish("c", 4), wish("d", 1)];
    const outcome = await store.reserve("n", wanted, { since: DAY, maxCost: 7 });
    same(outcome, { made: 2, spent: 1, reserved: 3 }, "The outcome");
    const names = (await store.reservations("n")).map(({ run, key }) => `${run} ${key}`);
    same([names.sort(), await store.reservations("o")], [["r a", "r b"], []], "The reservations");
  },

  async "a reservation that no call settles counts once if its call was sent, and otherwise not at all"({
    store,
    other,
  }) {
    const lease = await start(store, "r");
    const wanted = ["settled", "last", "named", "lost", "unsent", "late"].map((key, at) =>
      wish(key, 2 ** at),
    );
    await store.reserve("n", [...wanted, wish("lost", 64, "twin")], { since: DAY, maxCost: 999 });
    await change(store, lease, { sends: ["settled", "last", "named", "lost"] });
    await change(store, lease, { usage: [usageOf(0.5)], settles: ["settled"] });
    same(await amountsOf(other), [[0.5, 0, 126]], "After a call has ended");
    for (const handle of [store, other]) await handle.endReservations("n", [{ run: "r", key: "named" }]);
    same(await amountsOf(other), [[0.5, 4, 122]], "After one was ended twice");
    const last = { usage: [usageOf(0.25)], settles: ["last"], sends: ["late"], endsReservations: true };
    await change(store, lease, last);
    same(await amountsOf(other), [[0.75, 12, 64]], "After the run's others have ended");
  },

  async "erasure ends the reservations of the runs that it takes"({ store, other }) {
    const [gone] = [await start(store, "r", { thread: "t" }), await start(store, "kept")];
    const wanted = [wish("sent", 1), wish("unsent", 2), wish("k", 4, "kept")];
    await store.reserve("n", wanted, { since: DAY, maxCost: 9 });
    await change(store, gone, { sends: ["sent"] });
    await other.erase({ namespace: "n", thread: "t" });
    same(await amountsOf(store), [[0, 1, 4]], "After the thread");
    await other.erase({ namespace: "n" });
    same(await amountsOf(store), [[0, 1, 0]], "After the namespace");
  },

  async "simultaneous reservations never pass the cap"({ store, other }) {
    const held = await race(store, other, (handle, index) => reserve(handle, `k${index}`, 1, 3));
    same(held.filter(Boolean).length, 3, "The number of reservations made");
  },
};
