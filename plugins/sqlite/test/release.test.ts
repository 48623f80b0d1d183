import { readFileSync } from "node:fs";
import { brotliCompressSync } from "node:zlib";
import { createRuntime, type Store } from "@graph/runtime";
import { expect, test } from "vitest";
import { freshPath, openStore, withConnection } from "./folders.ts";
import { codeOf } from "./samples.ts";
import { releaseCases } from "./shared/release.ts";

function restore(sql: string): Store {
  const path = freshPath();
  withConnection(path, (file) => {
    file.function("brotli", (text) => brotliCompressSync(text));
    file.exec(`PRAGMA synchronous = OFF; ${sql}`);
  });
  return openStore(path);
}

releaseCases("sqlite.sql", restore);

test("one damaged journal does not keep the others from being upgraded", async () => {
  const dump = readFileSync(new URL("fixtures/0.1.0/sqlite.sql", import.meta.url), "utf8");
  const store = restore(`${dump}; UPDATE journal SET events = x'ffff' WHERE place >> 32 = 1`);
  expect(codeOf(() => store.events("ended"))).toBe("store-corrupt");
  expect(await store.list({ mode: "mock" })).toHaveLength(1);
});

test("erasure wipes what the file had freed before it was upgraded", async () => {
  const dump = readFileSync(new URL("fixtures/0.1.0/sqlite.sql", import.meta.url), "utf8");
  const freed = `INSERT INTO threads VALUES ('acme', 'old', 0, '${"555-0100 ".repeat(50_000)}'); DELETE FROM threads WHERE thread = 'old'`;
  const store = restore(`PRAGMA secure_delete = OFF; ${dump}; ${freed}`);
  const bytes = () => ["", "-wal"].map((end) => readFileSync(store.file + end, "latin1")).join();
  const runtime = createRuntime({ store });
  const hasEach = () => ["555-0100", "Hello. Hello."].map((text) => bytes().includes(text));
  expect(hasEach()).toEqual([true, true]);
  await runtime.erase({ namespace: "acme" });
  expect(hasEach()).toEqual([false, true]);
  await runtime.erase({ namespace: "default", thread: "chat" });
  expect(hasEach()).toEqual([false, false]);
});
