import { statSync } from "node:fs";
import { assertOk, createRuntime, type Runtime } from "@graph/runtime";
import { expect, test } from "vitest";
import { freshPath, openStore, withConnection } from "./folders.ts";
import { appending, CHAT, graphOf } from "./graphs.ts";
import { stuckAt, Worker } from "./processes/worker.ts";

/** Closing moves the log into the file, so the file is then all that there is. */
async function bytesAfter(use: (runtime: Runtime) => Promise<unknown>, path = freshPath()): Promise<number> {
  const runtime = createRuntime({
    store: openStore(path),
    handlers: { a: ({ value }) => value },
    mock: { reply: "y".repeat(512) },
  });
  await use(runtime);
  await runtime.close();
  return statSync(path).size;
}

// At 1,000 bytes a plain table fills its pages, and at 1,024 it does not.
test.for([1000, 1024])(
  "2,000 appends of %i bytes take at most 1.5 times a plain table",
  async (size, context) => {
    const plain = freshPath();
    withConnection(plain, (connection) =>
      connection.exec(`
      CREATE TABLE messages (id INTEGER PRIMARY KEY, text TEXT);
      WITH RECURSIVE count(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM count WHERE n < 2000)
      INSERT INTO messages SELECT n, '${"x".repeat(size)}' FROM count`),
    );
    const bytes = await bytesAfter(async (runtime) => {
      const { state } = await runtime.run(await graphOf(appending(2000, size)), "go");
      expect(state.log).toEqual(Array(2000).fill("x".repeat(size)));
    });
    const ratio = bytes / statSync(plain).size;
    await context.annotate(`${bytes} bytes, ${ratio.toFixed(2)} times the plain table`);
    expect(ratio).toBeLessThanOrEqual(1.5);
  },
);

test("twice the steps take at most 2.2 times the bytes, with a kill halfway", async ({ annotate }) => {
  async function bytesOf(steps: number): Promise<number> {
    const path = freshPath();
    await (await stuckAt(path, await graphOf(appending(steps, 1024)), `r a ${steps / 2} `)).kill();
    const worker = await Worker.on(path);
    expect((await worker.call("resume", "r")).state.log).toHaveLength(steps);
    await worker.call("close");
    return statSync(path).size;
  }
  const ratio = (await bytesOf(1000)) / (await bytesOf(500));
  await annotate(`${ratio.toFixed(2)} times`);
  expect(ratio).toBeLessThanOrEqual(2.2);
});

test("a thread of 500 turns takes at most 2.2 times the bytes of 250", async ({ annotate }) => {
  const path = freshPath();
  const graph = await graphOf(CHAT);
  const bytesAt = (turns: number): Promise<number> =>
    bytesAfter(async (runtime) => {
      const turn = () => runtime.run(graph, "x".repeat(512), { thread: "t" });
      for (let count = 1; count < 250; count++) await turn();
      expect((await turn()).state.chat).toHaveLength(turns * 2);
    }, path);
  const [half, whole] = [await bytesAt(250), await bytesAt(500)];
  await annotate(`${whole} bytes, ${(whole / half).toFixed(2)} times`);
  expect(whole / half).toBeLessThanOrEqual(2.2);
});

test("new runs use the space of those that were pruned", async () => {
  const path = freshPath();
  const graph = await graphOf(appending(500, 1024));
  const runAndPrune = async (runtime: Runtime): Promise<void> => {
    const { id } = assertOk(await runtime.run(graph, "go"));
    expect(await runtime.prune()).toEqual([id]);
  };
  const first = await bytesAfter(runAndPrune, path);
  await bytesAfter(runAndPrune, path);
  expect(await bytesAfter(runAndPrune, path)).toBe(first);
});
