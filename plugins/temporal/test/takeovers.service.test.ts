import { GraphError, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { Folder } from "../../../packages/cli/test/support.ts";
import { graph } from "../../../packages/runtime/test/support.ts";
import { openStore } from "../../sqlite/test/folders.ts";
import { eventually, useTemporal } from "./support.ts";

const { cluster } = useTemporal();

const KILLS = `import { appendFileSync, existsSync } from "node:fs";
export function kills() {
  appendFileSync("effects", "x");
  if (!existsSync("mended")) process.kill(process.pid, "SIGKILL");
  return "done";
}`;

test("a visit that kills each worker fails after five, and can be resumed", {
  timeout: 600_000,
}, async () => {
  const folder = new Folder({
    "work.mjs": KILLS,
    "g.graph.json": graph({ a: { type: "code", run: "./work.mjs#kills" } }),
  });
  const path = `${folder.path}/runs.db`;
  const { runtime, place } = await cluster({ store: openStore(path) }, { count: 0 });
  const flags = ["--store", path, "--temporal", place.address, "--task-queue", place.taskQueue];
  let isOver = false;
  const restarting = (async () => {
    while (!isOver) await folder.start("worker", ...flags, "--heartbeat", "2").ended;
  })();
  try {
    const { id, error } = await runtime.run(`${folder.path}/g.graph.json`, "go");
    expect(error).toMatchObject({ code: "worker-lost", node: "a" });
    // A worker may also die with an attempt that it has taken and not begun.
    expect(folder.read("effects")).toMatch(/^x{3,5}$/);
    folder.write("mended", "");
    expect(await runtime.resume(id)).toMatchObject({ output: "done" });
  } finally {
    isOver = true;
    restarting.catch(() => {});
  }
});

/** A run of one node, on a store whose `method` throws `error` for the calls that `isRefused` picks, until it is mended. */
async function refusing(
  method: string,
  isRefused: (...args) => boolean,
  error: Error,
  work = (_effects) => "done",
) {
  const seen = { effects: 0, refusals: 0, isMended: false };
  const store = memoryStore();
  const write = store[method].bind(store);
  store[method] = (...args) => {
    if (seen.isMended || !isRefused(...args)) return write(...args);
    seen.refusals++;
    throw error;
  };
  const handlers = { a: () => work(++seen.effects) };
  const { runtime } = await cluster({ store, handlers }, { count: 1 });
  return { runtime, seen, running: runtime.run(graph({ a: { type: "code" } }), "go", { id: "r" }) };
}

const hasResult = (_lease, _length, events) => events.some(({ event }) => event === "result");
const FULL = new Error("The disk is full.");

test.each([
  ["store-refused", 1, () => refusing("append", hasResult, FULL)],
  [
    "store-refused",
    1,
    () =>
      refusing(
        "putChunks",
        () => true,
        FULL,
        () => "long ".repeat(10_000),
      ),
  ],
  ["too-many-takeovers", 4, () => refusing("append", hasResult, new GraphError("lease-lost", "Lost."))],
])(
  "a result that cannot be stored ends in %s, after %i of its effects, and the run can be resumed",
  { timeout: 180_000 },
  async (code, effects, start) => {
    const { runtime, seen, running } = await start();
    const { error } = await running;
    expect([error.code, seen.effects]).toEqual([code, effects]);
    if (code !== "too-many-takeovers") expect(error.message).toContain(FULL.message);
    seen.isMended = true;
    expect([(await runtime.resume("r")).ok, seen.effects]).toEqual([true, effects + 1]);
  },
);

test("a failed run whose resume the store refuses can still be resumed later", async () => {
  const isResume = (_lease, _length, [first]) => first?.event === "run_resume";
  const { runtime, seen, running } = await refusing("append", isResume, FULL, (effects) => {
    if (effects === 1) throw new Error("Once.");
    return "done";
  });
  expect((await running).error.message).toBe("Once.");
  expect((await runtime.resume("r")).error.code).toBe("store-refused");
  seen.isMended = true;
  expect((await runtime.resume("r")).output).toBe("done");
});

test("a store that takes no write at all is waited for, and nothing is repeated", async () => {
  const { seen, running } = await refusing("append", () => true, FULL);
  // More than the tries after which one result counts as refused.
  await eventually(() => expect(seen.refusals).toBeGreaterThan(7));
  seen.isMended = true;
  expect([(await running).output, seen.effects]).toEqual(["done", 1]);
});
