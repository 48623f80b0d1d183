import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { loopDesigner, SAMPLES } from "@graph/formats/loop-designer";
import { expect, test } from "vitest";
import { APPROVAL, ECHO, eventually, heldModel, type Loose, serve } from "./support.ts";

const ACTIVATE = "POST api/components/activate";
const document = (budget = 10): object => ({
  budget,
  nodes: {
    frame: { primitive: "prompt", config: { text: "Be brief." } },
    answer: { primitive: "act", config: { task: "Reply." } },
  },
  edges: [{ from: "frame", to: "answer" }],
});

test("an empty folder gets the samples, and a restart keeps the active graph and adds none", async () => {
  const { ok, dir, server } = await serve({});
  const { graphs, slots, primitives, presets } = await ok("GET api/components");
  expect(graphs.graphs.map(({ id }: Loose) => id)).toEqual(Object.keys(SAMPLES).sort());
  expect([graphs.active, slots.loop.active, primitives.length, presets.offline.loop]).toEqual([
    "killer-research",
    "plan_execute",
    9,
    "direct",
  ]);
  await ok(ACTIVATE, { loop: "graph", graph_id: "sample-hello" });
  await ok("DELETE api/graphs/sample-fanout");
  await server.close();
  const after = await (await serve(dir)).ok("GET api/graphs");
  expect([after.active, after.graphs.length]).toEqual(["sample-hello", 6]);
});

test("a graph is saved, activated, run, read back and deleted", async () => {
  const { ok, send } = await serve({});
  await ok(ACTIVATE, { preset: "offline" });
  expect((await ok("POST api/chat", { message: "Hello" })).answer).toContain("Hello");
  await ok("POST api/graphs", { id: "mine", name: "My own", graph: document() });
  expect(await ok("GET api/graphs/mine")).toEqual({
    id: "mine",
    name: "My own",
    graph: { ...document(), name: "My own" },
  });
  expect((await send("GET api/graphs/mine/last-run")).status).toBe(404);
  await ok(ACTIVATE, { loop: "graph", graph_id: "mine" });
  const conversation = [{ role: "agent", content: "Earlier" }];
  expect(await ok("POST api/chat", { message: "Hi", conversation })).toEqual({
    answer: "ECHO[answer]: Reply.",
  });
  const { status, events } = await ok("GET api/graphs/mine/last-run");
  expect([status, events.map(({ event }: Loose) => event).join(" ")]).toEqual([
    "ok",
    "start result done start result done",
  ]);

  await ok("POST api/graphs", { id: "mine", graph: document(5) });
  expect(await send("POST api/chat", { message: "Hi" })).toMatchObject({
    status: 500,
    body: { detail: expect.stringMatching(/^GraphBudgetError: /) },
  });
  expect(await ok("GET api/graphs/mine/last-run")).toMatchObject({ status: "failed", answer: "" });
  expect((await ok("DELETE api/graphs/mine")).active).toBeNull();
  expect(await send("POST api/chat", { message: "Hi" })).toMatchObject({
    status: 500,
    body: { detail: expect.stringMatching(/^GraphLoopError: no active/) },
  });
  await ok("POST api/graphs", JSON.stringify({ id: "mine", graph: document() }).slice(0, -1));
  expect((await ok("GET api/graphs")).active).toBeNull();
  expect((await send("GET api/graphs/mine/last-run")).status).toBe(404);
});

test("what is refused changes nothing", async () => {
  const { ok, send, dir } = await serve({});
  const before = await ok("GET api/components");
  const refused: [string, object, number, string][] = [
    [ACTIVATE, {}, 400, "exactly one"],
    [ACTIVATE, { preset: "fast", loop: "direct" }, 400, "exactly one"],
    [ACTIVATE, { slot: "planner" }, 400, "exactly one"],
    [ACTIVATE, { slot: "planner", alias: "x" }, 400, "unknown planner 'x'"],
    [ACTIVATE, { loop: "graph", graph_id: "x" }, 400, "unknown graph 'x'"],
    [ACTIVATE, { loop: "direct", graph_id: "sample-hello" }, 400, "graph_id"],
    [
      "POST api/graphs",
      { id: "../up", graph: {} },
      400,
      "graph id must be a [A-Za-z0-9_-] token; got '../up'",
    ],
    [
      "POST api/graphs",
      { id: "bad", graph: { nodes: { a: { primitive: "wat" } }, edges: [] } },
      400,
      "graph node 'a': unknown primitive 'wat'",
    ],
    ["POST api/chat", { message: "" }, 422, "message"],
    ["POST api/chat", { message: "x", conversation: [{ role: "robot", content: "x" }] }, 422, "role"],
    [
      "POST api/runs",
      { path: "sample-hello.json", input: "x", vars: { executor: "x" } },
      400,
      "unknown executor",
    ],
  ];
  for (const [line, body, status, words] of refused)
    expect(await send(line, body)).toMatchObject({
      status,
      body: { detail: expect.stringContaining(words) },
    });
  expect(await ok("GET api/components")).toEqual(before);
  expect(existsSync(join(dir, "bad.json"))).toBe(false);
});

test("a turn in flight shows in the live record, and keeps its components", async () => {
  const model = heldModel();
  const designer = loopDesigner({ model: "test/any", tools: {} });
  const { ok } = await serve(
    { "mine.json": document() },
    { designer, runtime: { providers: model.providers }, preset: "offline" },
  );
  await ok(ACTIVATE, { loop: "graph", graph_id: "mine" });
  designer.register("goal_resolver", "slow", async () => {
    await eventually(() => expect(isSwapped).toBe(true));
    return { intent: "Greet" } as Loose;
  });
  await ok(ACTIVATE, { slot: "goal_resolver", alias: "slow" });
  await ok(ACTIVATE, { slot: "executor", alias: "default" });
  let isSwapped = false;
  const turn = ok("POST api/chat", { message: "Hi" });
  await eventually(() => ok("GET api/graphs/mine/last-run"));
  await ok(ACTIVATE, { preset: "offline" });
  isSwapped = true;
  await eventually(async () => {
    const { status, answer, events } = await ok("GET api/graphs/mine/last-run");
    expect([status, answer, events.at(-1)]).toMatchObject([
      "running",
      null,
      { event: "start", node: "answer" },
    ]);
  });
  model.release();
  expect((await turn).answer).toMatch(/^<.*Reply\..*>$/s);
});

test("a save neither replaces a graph of another format nor takes its id", async () => {
  const { ok, send, dir } = await serve({ "a.json": ECHO, "b.graph.json": ECHO });
  const { graph } = await (await serve({})).ok("GET api/graphs/sample-hello");
  for (const id of ["a", "b"])
    expect(await send("POST api/graphs", { id, graph })).toMatchObject({
      status: 409,
      body: { code: "id-taken" },
    });
  expect([(await ok("GET api/files/a.json")).format, existsSync(join(dir, "b.json"))]).toEqual(["v1", false]);
});

test("a graph of another format can be the active one", async () => {
  const model = heldModel();
  model.release();
  const asks = { ...APPROVAL, input: { text: "string" } };
  const { ok, send } = await serve(
    { "sub/echo.graph.json": ECHO, "asks.graph.json": asks },
    { runtime: { providers: model.providers } },
  );
  await ok(ACTIVATE, { loop: "graph", graph_id: "sub/echo" });
  expect(await ok("POST api/chat", { message: "Hi" })).toEqual({ answer: "<Hi>" });
  await ok(ACTIVATE, { loop: "graph", graph_id: "asks" });
  expect(await send("POST api/chat", { message: "Hi", run_id: "a" })).toMatchObject({
    status: 409,
    body: { code: "run-paused", run: "a" },
  });
});

test("a server whose formats lack Loop Designer has none of its routes, samples or graphs", async () => {
  const runtime = { formats: [] };
  const { ok, send, dir } = await serve({}, { runtime });
  expect(readdirSync(dir).filter((name) => !name.startsWith("."))).toEqual([]);
  expect((await send("GET api/components")).status).toBe(404);
  expect((await ok("POST api/validate", { text: JSON.stringify(document()) })).valid).toBe(false);
  await ok("PUT api/files/echo.graph.yaml", {
    revision: null,
    text: "graph: 1\nnodes: { end: { type: output, value: Hi } }",
  });
  expect((await ok("POST api/runs", { path: "echo.graph.yaml", input: "x" })).output).toBe("Hi");
  await ok("DELETE api/files/echo.graph.yaml");

  await expect(serve({}, { runtime, preset: "offline" })).rejects.toThrow('"preset" is for Loop Designer');
  const withDesigner = await serve({}, { runtime, designer: loopDesigner() });
  expect((await withDesigner.send("GET api/components")).status).toBe(200);
});
