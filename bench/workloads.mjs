import { deepStrictEqual } from "node:assert";
import { randomBytes } from "node:crypto";
import { join } from "node:path";

// A workload's `prepare(engine, folder)` gives `run`, which is timed, and `check`, which is given its result.
// One that is `stored` is prepared for each run, in a new folder whose size is measured afterwards.

export const numbers = (count) => Array.from({ length: count }, (_, index) => index);
/** Of 1 KB each, and random, because a store may compress what repeats. */
export const randomTexts = (count) => numbers(count).map(() => randomBytes(768).toString("base64"));
export const expecting = (run, expected) => ({ run, check: (result) => deepStrictEqual(result, expected) });

export const chain = (length) => async (engine) => expecting(await engine.chain(length), length);
export const loop = (passes) => async (engine) => expecting(await engine.loop(passes), passes);

export const fanOut = (count) => async (engine) => {
  const doubled = numbers(count).map((item) => item * 2);
  return expecting(await engine.fanOut(numbers(count)), doubled);
};

export const concurrent = (count) => async (engine) => {
  const run = await engine.chain(5);
  return expecting(() => Promise.all(Array.from({ length: count }, run)), Array(count).fill(5));
};

export const appends = (count, durability) => async (engine, folder) => {
  const texts = randomTexts(count);
  return expecting(await engine.appends(texts, join(folder, "bench.db"), durability), texts);
};

const uneven = async (engine) => expecting(await engine.uneven(300, 100), 4);

/**
 * `per` divides a run's time. `target` is the least ratio to the faster peer, or with `against: "floor"` the
 * greatest to the floor.
 */
export const workloads = {
  "chain-100": { title: "Chain of 100 nodes, per node", prepare: chain(100), per: 100, target: 10 },
  "chain-1000": { title: "Chain of 1,000 nodes, per node", prepare: chain(1000), per: 1000, target: 10 },
  loop: { title: "Loop of 1,000 passes, per node", prepare: loop(1000), per: 1000, target: 10 },
  "fan-out-1000": { title: "Fan-out of 1,000 items", prepare: fanOut(1000), target: 5 },
  "fan-out-10000": { title: "Fan-out of 10,000 items", prepare: fanOut(10_000), target: 5 },
  concurrent: {
    title: "1,000 concurrent runs of 5 nodes, per run",
    prepare: concurrent(1000),
    per: 1000,
    target: 5,
  },
  uneven: {
    title: "300 ms beside three of 100 ms, then a join",
    prepare: uneven,
    against: "floor",
    target: 1.02,
  },
  sqlite: {
    title: "2,000 appends of 1 KB on SQLite, per step",
    prepare: appends(2000, "process"),
    per: 2000,
    stored: true,
    against: "floor",
    target: 2.5,
  },
  "sqlite-power": {
    title: '500 appends with `durability: "power"`, per step',
    prepare: appends(500, "power"),
    per: 500,
    stored: true,
    against: "floor",
    target: 2.5,
    // Their stores have no such setting.
    withoutPeers: true,
  },
};
