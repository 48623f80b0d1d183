import type { Store, UsageTotal } from "../../extensions/store.ts";
import { refuses, same } from "../assertions.ts";
import { type Checks, change, DAY, eventsOf, race, start, usageOf } from "./samples.ts";

const PLACE = { day: DAY, namespace: "n", graph: "g", model: "m" };
const [BEFORE, AFTER] = ["2030-01-01", "2030-01-10"];

const reserve = (store: Store, key: string, cost: number, maxCost: number, since = DAY): unknown =>
  store.reserve({ ...PLACE, key, cost }, { since, maxCost });

const linesOf = (totals: readonly UsageTotal[]): string[] =>
  totals
    .map(({ day, namespace, graph, model, cost }) => [day, namespace, graph, model, cost].join(" "))
    .sort();

export const usageChecks: Checks = {
  async "usage adds up by day, namespace, graph and model, and outlasts its runs"({ store, other }) {
    const lease = await start(store, "r");
    const unpriced = usageOf(0, { unpricedCalls: 1, inputTokens: 2 ** 40 });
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
    const usage = [usageOf(1, { settles: "k" })];
    await refuses(
      () => store.append(lease, 2, eventsOf(1), { usage }),
      "lease-lost",
      "An append at the wrong length",
    );
    await refuses(
      () => change(store, lease, { usage, maxLive: 1 }),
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
      usage: [usageOf(0.1, { model: "x" }), usageOf(8, { day: BEFORE })],
    });
    await store.reserve({ ...PLACE, namespace: "o", key: "a", cost: 8 }, { since: DAY, maxCost: 8 });
    await store.reserve({ ...PLACE, day: BEFORE, key: "old", cost: 8 }, { since: BEFORE, maxCost: 99 });
    same(await reserve(other, "a", 0.2, 16, BEFORE), false, "Over a longer period");
    same(await reserve(other, "a", 0.2, 0.3), true, "One that just fits");
    same(await reserve(store, "a", 0.2, 0.3), true, "The same key again");
    same(await reserve(store, "b", 1e-6, 0.3), false, "One more");
    same(await reserve(store, "b", 0.5, 0.8), true, "One more under a higher cap");
  },

  async "a reservation outlasts its holder and its run, and ends with the step that settles it"({
    store,
    other,
  }) {
    const lease = await start(store, "r");
    for (const key of ["lost", "settled"]) await reserve(store, key, 4, 8);
    await change(other, await start(other, "stranger", { namespace: "o" }), {
      usage: [usageOf(0, { settles: "lost" })],
    });
    await change(store, lease, { usage: [usageOf(1, { settles: "settled" })] });
    await store.remove(lease);
    const totals = await other.usage({ namespace: "n" });
    same(
      totals.map(({ cost, reserved }) => [cost, reserved]),
      [[1, 4]],
      "The cost and what is reserved",
    );
    same(
      [await reserve(other, "a", 4, 8), await reserve(other, "a", 3, 8)],
      [false, true],
      "What fits after that",
    );
  },

  async "simultaneous reservations never pass the cap"({ store, other }) {
    const held = await race(store, other, (handle, index) => reserve(handle, `k${index}`, 1, 3));
    same(held.filter(Boolean).length, 3, "The number of reservations made");
  },
};
