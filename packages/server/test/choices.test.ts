import { SAMPLES } from "@graph/formats/loop-designer";
import type { ServerOptions } from "@graph/server";
import { expect, test } from "vitest";
import { folder, graphOf, type Served, serve } from "./support.ts";

const ACTIVATE = "POST api/components/activate";
const MINE = {
  "sub/my v1.2.graph.json": graphOf(
    { a: { type: "output", value: "Mine" } },
    { input: { message: "string" } },
  ),
};
const activateMine = ({ ok }: Served) => ok(ACTIVATE, { loop: "graph", graph_id: "sub/my v1.2" });

async function activeAfterRestart(dir: string, options?: ServerOptions): Promise<string[]> {
  const { slots } = await (await serve(dir, options)).ok("GET api/components");
  return [slots.loop.active, slots.planner.active, slots.executor.active];
}

test("the active graph and the chosen components answer after a restart", async () => {
  const first = await serve(MINE);
  await first.ok(ACTIVATE, { preset: "offline" });
  await first.ok(ACTIVATE, { slot: "planner", alias: "default" });
  await activateMine(first);
  await first.server.close();
  const second = await serve(first.dir);
  expect(await second.ok("POST api/chat", { message: "Hi" })).toEqual({ answer: "Mine" });
  expect(await activeAfterRestart(first.dir)).toEqual(["graph", "default", "echo"]);
  await second.ok(ACTIVATE, { loop: "direct" });
  expect(await activeAfterRestart(first.dir)).toEqual(["direct", "default", "echo"]);
});

test("a start with another preset takes its slots, and keeps the graph", async () => {
  const first = await serve(MINE, { preset: "fast" });
  await first.ok(ACTIVATE, { slot: "executor", alias: "default" });
  await first.ok(ACTIVATE, { slot: "memory", alias: "default" });
  await activateMine(first);
  expect(await activeAfterRestart(first.dir, { preset: "offline" })).toEqual(["graph", "trivial", "echo"]);
  expect(await activeAfterRestart(first.dir)).toEqual(["graph", "default", "default"]);
  const { slots } = await (await serve(first.dir, { preset: "fast" })).ok("GET api/components");
  expect([slots.planner.active, slots.memory.active]).toEqual(["trivial", "default"]);
});

test("choices that cannot be used are warned of, and those of a newer version stop the start", async () => {
  const kept = (content: string | object) => folder({ ...MINE, ".graph/choices.json": content });
  expect((await serve(kept("{"))).warnings).toEqual([expect.stringContaining(".graph/choices.json")]);
  const dir = kept({ version: 1, slots: { planner: "gone", executor: "echo" } });
  expect((await serve(dir)).warnings).toEqual([expect.stringContaining("'gone'")]);
  expect(await activeAfterRestart(dir)).toEqual(["plan_execute", "default", "echo"]);
  await expect(serve(kept({ version: 2 }))).rejects.toThrow("newer Graph");
});

test("each run has its own record, wherever its file is", async () => {
  const path = "sub/my loop.v2.json";
  const { ok } = await serve({ ...MINE, [path]: SAMPLES["sample-hello"] }, { preset: "offline" });
  await ok("POST api/chat", { message: "Hi", run_id: "built-in" });
  for (const id of ["first", "second"]) await ok("POST api/runs", { path, input: `The ${id} goal`, id });
  await ok("POST api/runs", { path: Object.keys(MINE)[0], input: "Hi", id: "other" });
  const [first, { createdAt, updatedAt }] = [
    await ok("GET api/runs/first/record"),
    await ok("GET api/runs/first"),
  ];
  expect(first.status).toBe("ok");
  for (const { at } of first.events)
    expect(Math.round(at * 1000)).toSatisfy((ms: number) => ms >= createdAt && ms <= updatedAt);
  expect([await ok("GET api/runs/built-in/record"), await ok("GET api/runs/other/record")]).toEqual([
    null,
    null,
  ]);
});
