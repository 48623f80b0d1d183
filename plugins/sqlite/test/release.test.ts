import { readFileSync } from "node:fs";
import { brotliCompressSync } from "node:zlib";
import type { Store } from "@graph/runtime";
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
