import type { Json } from "@graph/spec/json";
import type { RecordQuery, Store } from "../../extensions/store.ts";
import { refuses, same } from "../assertions.ts";
import { type Checks, eventsOf, NOW, planOf, race, runOf } from "./samples.ts";

const NAME = { kind: "tick", key: "k" };

async function keysOf(store: Store, query: Partial<RecordQuery>): Promise<string> {
  return (await store.records({ kind: "tick", now: NOW, ...query })).map(({ key }) => key).join(" ");
}

export const recordChecks: Checks = {
  async "a record is written or removed only if it has the expected value"({ store, other }) {
    const swaps: [value: Json | undefined, expected: Json | undefined, isDone: boolean][] = [
      [1, null, false],
      [null, undefined, true],
      [2, undefined, false],
      [{ z: "\0\ud800", a: [1] }, null, true],
      [undefined, { z: "\0\ud800", a: [2] }, false],
      [undefined, { z: "\0\ud800", a: [1] }, true],
      [3, undefined, true],
    ];
    let current: Json | undefined;
    for (const [value, expected, isDone] of swaps) {
      const subject = `A swap of ${JSON.stringify(expected)} for ${JSON.stringify(value)}`;
      same(await store.swapRecord({ ...NAME, value }, expected, NOW), isDone, subject);
      if (isDone) current = value;
      const records = current === undefined ? [] : [{ ...NAME, value: current }];
      same(await other.records({ ...NAME, now: NOW }), records, `${subject}, and the record after it`);
    }
  },

  async "of simultaneous swaps from one value, one wins"({ store, other }) {
    for (const from of [undefined, "second"]) {
      const done = await race(store, other, (handle, value) =>
        handle.swapRecord({ ...NAME, value }, from, NOW),
      );
      same(done.filter(Boolean).length, 1, "The number of swaps made");
      same(
        await store.swapRecord({ ...NAME, value: "second" }, done.indexOf(true), NOW),
        true,
        "The winner's value",
      );
    }
  },

  async "a run and its claim are stored together or not at all"({ store, other }) {
    const create = async (handle: Store, id: string, expected?: Json, maxLive?: number): Promise<unknown> =>
      handle.create(runOf(id), planOf("hash"), eventsOf(0), {
        claim: { record: { ...NAME, value: id }, expected },
        maxLive,
      });
    await Promise.allSettled([create(store, "a"), create(other, "b"), create(store, "c")]);
    const [record] = await other.records({ ...NAME, now: NOW });
    const stored = async (): Promise<string[]> => (await other.list()).map(({ id }) => id);
    same(await stored(), [record?.value], "The runs of three claims at once");
    await refuses(() => create(store, "d", "stale"), "claim-lost", "A claim of another value");
    await refuses(() => create(store, "e", record?.value, 1), "too-many-runs", "A claim with no room");
    await create(other, "f", record?.value);
    same(await stored(), ["f", record?.value], "The runs after a claim that still held");
  },

  async "a record that has expired is absent"({ store, other }) {
    const record = { ...NAME, namespace: "n", value: 1, expiresAt: NOW + 5 };
    await store.swapRecord(record, undefined, NOW);
    await store.swapRecord({ kind: "other", key: "k", value: 1 }, undefined, NOW + 4);
    same(await other.records({ ...NAME, now: NOW + 4 }), [record], "Before its time");
    same(await keysOf(other, { now: NOW + 5 }), "", "At its time");
    same(await other.swapRecord({ ...NAME, value: 2 }, 1, NOW + 5), false, "A swap of its value");
    same(await other.swapRecord({ ...NAME, value: 2 }, undefined, NOW + 5), true, "A swap of no value");
    same(
      await store.records({ ...NAME, now: NOW + 99 }),
      [{ ...NAME, value: 2 }],
      "The record that took its place",
    );
  },

  async "the records of a kind come by page, in order of their keys"({ store, other }) {
    for (const [key, namespace] of [["b", "n"], ["a\0", "n"], ["B", "other"], ["10"], ["9", "n"]] as const)
      await store.swapRecord({ kind: "tick", key, namespace, value: key }, undefined, NOW);
    await store.swapRecord({ kind: "tic", key: "kb", value: 1 }, undefined, NOW);
    same(await keysOf(other, {}), "10 9 B a\0 b", "All of them");
    same(await keysOf(other, { after: "9", limit: 2 }), "B a\0", "A page");
    same(await keysOf(other, { namespace: "n" }), "9 a\0 b", "Those of a namespace");
    same(
      [await keysOf(other, { key: "a" }), await keysOf(other, { key: "B", namespace: "n" })],
      ["", ""],
      "Near misses",
    );
  },
};
