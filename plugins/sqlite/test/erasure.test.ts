import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createRuntime } from "@graph/runtime";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { filesBeside, freshPath, openStore, withConnection } from "./folders.ts";
import { createRun } from "./samples.ts";

const CHAT = {
  graph: 1,
  name: "chat",
  state: { said: { type: "array", reduce: "append", scope: "thread", default: [] } },
  nodes: { note: { type: "code", writes: ["said"] } },
};

/** A holder's file is empty, and to close it would unlock it. */
const bytesBeside = (path: string): string =>
  filesBeside(path)
    .filter((file) => /\.db(-wal)?$/.test(file))
    .map((file) => readFileSync(join(dirname(path), file), "latin1"))
    .join();

test.each([
  ["namespace", (name: string) => ({ namespace: name })],
  ["thread", (name: string) => ({ namespace: "shared", thread: name })],
])(
  "an erased %s leaves no byte in the file or its log, though another store has them open",
  async (kind, placeOf) => {
    const path = freshPath();
    const [store, other] = [openStore(path), openStore(path)];
    const runtime = createRuntime({
      store,
      handlers: { note: (_, context) => context.update({ said: context.input.task }) },
    });
    for (let turn = 0; turn < 30; turn++) {
      for (const name of ["ada", "bob"]) {
        // Small ones lie in their events, and large ones apart.
        const text = `number-of-${name} `.repeat(turn % 3 ? 1 : 2000) + turn;
        const { error } = await runtime.run(CHAT, text, {
          thread: "t",
          ...placeOf(name),
          id: `run-of-${name}-${turn}`,
        });
        expect(error).toBeUndefined();
      }
      if (turn === 10) await runtime.prune();
    }
    await runtime.fork("run-of-ada-29", { from: "note" });
    await runtime.run(CHAT, "dry", { thread: "t", ...placeOf("ada"), dryRun: true });
    if (kind === "namespace")
      await store.swapRecord(
        { kind: "reply", key: "k", namespace: "ada", value: "number-of-ada" },
        undefined,
        0,
      );
    await other.list();
    expect(bytesBeside(path)).toContain("number-of-ada");

    await runtime.erase(placeOf("ada"));
    expect(bytesBeside(path).match(/\w+-of-ada/)).toBeNull();
    expect(await other.list()).toHaveLength(19);
    for (const [name, turns] of [
      ["ada", 1],
      ["bob", 31],
    ] as const)
      expect((await runtime.run(CHAT, "again", { thread: "t", ...placeOf(name) })).state.said).toHaveLength(
        turns,
      );
  },
);

test("a reader that keeps the log in use fails the erasure, which can be repeated", async () => {
  const path = freshPath();
  const store = openStore(path, { busyTimeoutMs: 20 });
  const lease = createRun(store, "run-of-ada");
  store.append(lease, (await store.get(lease.id))?.length ?? 0, [], {
    progress: { status: "ok", updatedAt: 1 },
  });
  const runtime = createRuntime({ store });
  const reader = new DatabaseSync(path);
  reader.exec("BEGIN; SELECT * FROM runs");
  await expect(runtime.erase({ namespace: "n" })).rejects.toMatchObject({ code: "not-wiped" });
  expect(bytesBeside(path)).toContain("run-of-ada");
  reader.exec("COMMIT");
  expect(await runtime.erase({ namespace: "n" })).toMatchObject({ runs: 0 });
  reader.close();
  expect(bytesBeside(path)).not.toContain("run-of-ada");
});

test("erasing a thread neither rewrites the file nor waits for a reader", () => {
  const path = freshPath();
  const store = openStore(path, { busyTimeoutMs: 20 });
  createRun(store, "run-of-ada");
  withConnection(path, (reader) => {
    // A rewrite would raise this number.
    const version = () => reader.prepare("PRAGMA schema_version").get();
    const before = version();
    reader.exec("BEGIN; SELECT * FROM runs");
    store.erase({ namespace: "n", thread: "t" });
    reader.exec("COMMIT");
    expect(version()).toEqual(before);
  });
});

test("erasures that come together share one rewrite", async () => {
  const path = freshPath();
  const runtime = createRuntime({ store: openStore(path) });
  // Each rewrite raises this number by one.
  const version = () =>
    withConnection(path, (file) => file.prepare("PRAGMA schema_version").get()?.schema_version);
  const before = Number(version());
  await Promise.all(["a", "b", "c", "d"].map((namespace) => runtime.erase({ namespace })));
  expect(version()).toBe(before + 1);
});
