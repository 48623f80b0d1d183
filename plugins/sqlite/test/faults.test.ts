import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createRuntime } from "@graph/runtime";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test, vi } from "vitest";
import { Database } from "../src/database.ts";
import { type SqliteOptions, sqlite } from "../src/index.ts";
import { readOptions } from "../src/options.ts";
import { schema } from "../src/schema.ts";
import { SqliteStore } from "../src/store.ts";
import { filesBeside, freshPath, openStore, withConnection } from "./folders.ts";
import { appending, graphOf } from "./graphs.ts";
import { inNewProcess, Worker } from "./processes/worker.ts";
import { codeOf, createRun, eventOf } from "./samples.ts";

const onWindows = process.platform === "win32";

/** A closed file with the run "r", whose journal has three appends. */
function storedRun(path = freshPath()): string {
  const store = sqlite(path);
  const lease = createRun(store);
  for (const length of [1, 2]) store.append(lease, length, [eventOf("x".repeat(5000))]);
  store.close();
  return path;
}

const execute = (path: string, sql: string): void => withConnection(path, (file) => file.exec(sql));

test("missing folders are created, and an empty file is adopted", () => {
  const nested = join(dirname(freshPath()), "a b", "ü?#%", "runs.db");
  const empty = freshPath();
  writeFileSync(empty, "");
  for (const path of [nested, empty]) {
    expect(openStore(storedRun(path)).events("r")).toHaveLength(3);
    expect(existsSync(`${path}-wal`)).toBe(true);
  }
});

test.each<[unknown, object]>([
  ["", {}],
  [":memory:", {}],
  [undefined, {}],
  ["cut\0short", {}],
  ["runs.db", { durability: "full" }],
  ["runs.db", { busyTimeoutMs: -1 }],
])("sqlite(%j, %j) is refused", (path, options) => {
  expect(codeOf(() => sqlite(path as string, options as SqliteOptions))).toBe("invalid-call");
});

test.each([
  ["process", 1],
  ["power", 2],
] as const)("durability %s sets SQLite's synchronous to %i", (durability, synchronous) => {
  const database = new Database(readOptions(freshPath(), { durability }), schema);
  onTestFinished(() => database.close());
  expect(database.row("PRAGMA store.synchronous")).toEqual({ synchronous });
});

test.each<[string, string, (path: string) => void]>([
  ["text", "store-corrupt", (path) => writeFileSync(path, "graph: 1\n".repeat(100))],
  [
    "half a database",
    "store-corrupt",
    (path) => writeFileSync(path, readFileSync(storedRun()).subarray(0, 20_000)),
  ],
  ["another program's tables", "store-foreign", (path) => execute(path, "CREATE TABLE runs (id)")],
  ["another program's id", "store-foreign", (path) => execute(path, "PRAGMA application_id = 7")],
  [
    "a later version",
    "newer-version",
    (path) => execute(storedRun(path), "PRAGMA journal_mode = DELETE; PRAGMA user_version = 99"),
  ],
])("a file with %s gives %s, and stays as it was", (_, code, make) => {
  const path = freshPath();
  make(path);
  const before = readFileSync(path);
  expect(() => sqlite(path)).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(path) }),
  );
  expect(readFileSync(path).equals(before)).toBe(true);
  expect(filesBeside(path)).toEqual(["runs.db"]);
});

test.each<[string, (path: string) => void]>([
  ["a row that is not JSON", (path) => execute(path, "UPDATE journal SET events = '[{'")],
  ["a packed row that is cut short", (path) => execute(path, "UPDATE journal SET events = x'1b'")],
  ["a packed row that is garbled", (path) => execute(path, "UPDATE journal SET events = x'ffffffffff'")],
  ["a missing row", (path) => execute(path, "DELETE FROM journal WHERE place & 0xff = 2")],
  ["a missing table", (path) => execute(path, "DROP TABLE journal")],
  ["overwritten pages", (path) => writeFileSync(path, readFileSync(path).fill(0xff, 8192))],
])("a journal with %s is reported as damaged", (_, damage) => {
  const path = storedRun();
  damage(path);
  expect(codeOf(() => openStore(path).events("r"))).toBe("store-corrupt");
});

test("a path that is a folder, or lies under a file, is unwritable", () => {
  const folder = freshPath();
  mkdirSync(folder);
  for (const path of [folder, join(storedRun(), "runs.db")])
    expect(codeOf(() => sqlite(path))).toBe("store-unwritable");
});

test.skipIf(onWindows).each([
  ["file", 0o444, 0o777],
  ["folder", 0o666, 0o555],
])("a read-only %s is refused, and nothing is left in it", async (_, fileMode, folderMode) => {
  const path = storedRun();
  chmodSync(path, fileMode);
  chmodSync(dirname(path), folderMode);
  onTestFinished(() => chmodSync(dirname(path), 0o700));
  // Permissions do not bind root.
  const user = process.getuid?.() === 0 ? 65534 : undefined;
  await expect(Worker.on(path, { user })).rejects.toMatchObject({ code: "store-unwritable" });
  expect(filesBeside(path)).toEqual(["runs.db"]);
});

test("a locked file stops a run with store-locked, and any store can resume it afterwards", async () => {
  const path = freshPath();
  const [store, other] = [openStore(path, { busyTimeoutMs: 20 }), openStore(path)];
  const intruder = new DatabaseSync(path);
  const graph = await graphOf("nodes: { a: { type: code, next: b }, b: { type: code } }");
  const locking = createRuntime({
    store,
    handlers: { a: () => 1, b: () => intruder.exec("BEGIN IMMEDIATE") },
  });
  await expect(locking.run(graph, "go", { id: "r" })).rejects.toMatchObject({ code: "store-locked" });
  expect(await locking.get("r")).toMatchObject({ status: "running", visits: { a: 1 } });
  intruder.close();

  // The release could not be written either, and is tried again.
  await other.release(await vi.waitUntil(() => other.acquire("r"), 20_000));
  const runtime = createRuntime({ store: other, handlers: { a: () => "again", b: () => 2 } });
  expect(await runtime.resume("r")).toMatchObject({ status: "ok", results: { a: 1, b: 2 } });
});

test("a file that is locked before it has a schema gives store-locked", () => {
  const path = freshPath();
  withConnection(path, (intruder) => {
    intruder.exec("BEGIN IMMEDIATE");
    expect(codeOf(() => sqlite(path, { busyTimeoutMs: 20 }))).toBe("store-locked");
  });
  expect(openStore(path).list()).toEqual([]);
});

test("a full database refuses a whole append, and takes it once there is room", () => {
  const database = new Database(readOptions(freshPath(), {}), schema);
  const store = new SqliteStore(database);
  onTestFinished(() => store.close());
  const lease = createRun(store);
  const memory = [{ graph: "g", key: "k", value: "x".repeat(100_000), append: false }];
  const append = (): void => store.append(lease, 1, [eventOf("small")], { memory });
  // SQLite raises a limit below the file's size to that size.
  database.script("PRAGMA store.max_page_count = 1");
  expect(codeOf(append)).toBe("store-full");
  expect([store.events("r"), store.memory("n", "g").writes]).toEqual([[eventOf("first")], []]);
  database.script("PRAGMA store.max_page_count = 1000");
  append();
  expect(store.events("r")).toHaveLength(2);
});

test.skipIf(onWindows)("a run that the system refuses more space resumes where it stopped", async () => {
  const path = freshPath();
  const cramped = await Worker.on(path, {}, ["/bin/sh", "-c", 'ulimit -f 1000 && exec "$@"', "sh"]);
  const running = cramped.call("run", await graphOf(appending(200, 1024)), "go", { id: "r" });
  await expect(running).rejects.toMatchObject({ code: "store-full" });
  expect((await cramped.call("get", "r")).state.log).not.toEqual([]);
  await cramped.call("close");
  expect((await inNewProcess(path, "resume", "r")).state.log).toHaveLength(200);
});

test("a closed store says so, but may be released and closed again", () => {
  const store = sqlite(freshPath());
  const lease = createRun(store);
  store.close();
  for (const call of [() => store.list(), () => store.acquire("r"), () => store.append(lease, 1, [])])
    expect(codeOf(call)).toBe("closed");
  for (const call of [() => store.release(lease), () => store.close()]) expect(codeOf(call)).toBeUndefined();
});
