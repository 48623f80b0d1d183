import { execFileSync } from "node:child_process";
import { rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Lease } from "@graph/runtime";
import { expect, test, vi } from "vitest";
import { filesBeside, freshPath, openStore } from "./folders.ts";
import { FIVE_IN_A_ROW, graphOf } from "./graphs.ts";
import { stuckAt } from "./processes/worker.ts";
import { codeOf, createRun, eventOf } from "./samples.ts";

const holderFiles = (path: string): string[] => filesBeside(path).filter((file) => file.includes("-holder-"));
const onWindows = process.platform === "win32";

test.skipIf(onWindows)(
  "a stopped process keeps its run, and a dead one loses it before it is reaped",
  async () => {
    const path = freshPath();
    const holder = await stuckAt(path, await graphOf(FIVE_IN_A_ROW), "r a ");
    const store = openStore(path);
    holder.process.kill("SIGSTOP");
    expect(store.acquire("r")).toBeUndefined();

    holder.process.kill("SIGKILL");
    // Nothing is awaited from here on, so Node cannot reap the child and its pid stays in use.
    let lease: unknown;
    for (const limit = Date.now() + 20_000; !lease && Date.now() < limit; ) lease = store.acquire("r");
    expect(lease).toMatchObject({ id: "r" });
    expect(process.kill(holder.process.pid as number, 0)).toBe(true);
    expect(holderFiles(path)).toHaveLength(1);
  },
);

test("a holder that has been silent for ten minutes loses its run, and cannot append", ({
  onTestFinished,
}) => {
  onTestFinished(() => void vi.useRealTimers());
  const path = freshPath();
  const [blocked, other] = [openStore(path), openStore(path)];
  // Its timer is a real one, which has no turn in this test.
  const lost = createRun(blocked);
  vi.useFakeTimers();
  const dueAfter = (seconds: number): unknown => {
    vi.advanceTimersByTime(seconds * 1000);
    return other.due({ now: Date.now(), limit: 9 });
  };
  expect([dueAfter(580), dueAfter(10), dueAfter(5)]).toMatchObject([
    { runs: [] },
    { runs: [] },
    { runs: [] },
  ]);
  expect(dueAfter(10)).toMatchObject({ runs: [{ id: "r" }] });
  expect(other.acquire("r")).toBeDefined();
  expect(codeOf(() => blocked.append(lost, 1, [eventOf("late")]))).toBe("lease-lost");
  expect(holderFiles(path)).toHaveLength(2);
});

test("a live holder keeps its run through a sleep of the machine, and for hours", ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const path = freshPath();
  const other = openStore(path);
  createRun(openStore(path));
  for (const file of holderFiles(path)) utimesSync(join(dirname(path), file), 0, 0);
  for (const seconds of [0, 4, 20, 7200, 20]) {
    vi.advanceTimersByTime(seconds * 1000);
    expect(other.acquire("r")).toBeUndefined();
  }
});

test("looking at a holder from its own process does not unlock it for others", async () => {
  const path = freshPath();
  createRun(openStore(path));
  const beside = openStore(path);
  expect(beside.acquire("r")).toBeUndefined();
  await beside.close();
  expect(inScript(path, 'console.log(store.acquire("r"))')).toBe("undefined");
});

test("closing a store frees its runs and leaves only the database", async () => {
  const path = freshPath();
  const [first, second] = [openStore(path), openStore(path)];
  createRun(first);
  await first.close();
  expect(second.acquire("r")).toMatchObject({ id: "r" });
  await second.close();
  expect(filesBeside(path)).toEqual(["runs.db"]);
});

test.skipIf(onWindows)("a holder whose file was deleted loses its run, and cannot append", () => {
  const path = freshPath();
  const [first, second] = [openStore(path), openStore(path)];
  const lost = createRun(first);
  for (const file of holderFiles(path)) rmSync(join(dirname(path), file));
  second.append(second.acquire("r") as Lease, 1, [eventOf("second")]);
  expect(codeOf(() => first.append(lost, 2, [eventOf("late")]))).toBe("lease-lost");
  expect(first.events("r")).toEqual([eventOf("first"), eventOf("second")]);

  createRun(first, "next");
  expect(second.acquire("next")).toBeUndefined();
});

test.skipIf(onWindows)("a link to the file leads to the same holders", () => {
  const [path, link] = [freshPath(), freshPath()];
  createRun(openStore(path));
  symlinkSync(path, link);
  expect(openStore(link).acquire("r")).toBeUndefined();
});

test("sweeping leaves files that are not a holder's", () => {
  const path = freshPath();
  writeFileSync(`${path}-holder-notes`, "");
  createRun(openStore(path));
  expect(filesBeside(path)).toContain("runs.db-holder-notes");
});

test("a process that holds and watches a run exits when it has nothing to do", () => {
  const path = freshPath();
  const store = openStore(path);
  store.release(createRun(store));
  expect(inScript(path, 'store.watch(store.acquire("r"), () => {}); console.log("watching")')).toBe(
    "watching",
  );
  expect(store.acquire("r")).toMatchObject({ id: "r" });
});

test("one timer watches a thousand runs, and tells only the one with a post", ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const path = freshPath();
  const store = openStore(path);
  const told: string[] = [];
  const leases = Array.from({ length: 1000 }, (_, index) => createRun(store, `r${index}`));
  const timers = vi.getTimerCount();
  for (const lease of leases) store.watch(lease, () => told.push(lease.id));
  expect(vi.getTimerCount()).toBe(timers + 1);

  openStore(path).post("r500", { key: "k", at: 1 });
  vi.advanceTimersByTime(100);
  expect(told).toEqual(["r500"]);
  for (const lease of leases) store.release(lease);
  expect(vi.getTimerCount()).toBe(timers);
});

/** Runs `code` in a process that has `store` open, and gives what it printed. */
function inScript(path: string, code: string): string {
  const script = `import { sqlite } from "@graph/plugin-sqlite"; const store = sqlite(process.argv[1]); ${code}`;
  return execFileSync(process.execPath, ["--input-type=module", "--eval", script, path], {
    cwd: import.meta.dirname,
    env: {},
    encoding: "utf8",
    timeout: 20_000,
  }).trim();
}
