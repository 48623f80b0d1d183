import { writeFileSync } from "node:fs";
import { createRuntime, memoryStore } from "@graph/runtime";
import { runTests, testFromRun } from "@graph/runtime/testing";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { randomGraph, world } from "../random-runs.ts";
import { prose, smallModel } from "../small-model.ts";
import { calls, folder, graph, onTestModel, provider, random, tool } from "../support.ts";
import { LOOP } from "./support.ts";

const GRAPHS = Number(process.env.RANDOM_GRAPHS ?? 20);

function stored(source, replies) {
  const at = folder({ "x.graph.yaml": { ...source, ...onTestModel } });
  const store = memoryStore();
  const runtime = createRuntime({ store, providers: [provider(replies)] });
  return {
    at,
    runtime,
    run: (options = {}) => runtime.run(at("x.graph.yaml"), "go", { id: "r", ...options }),
    record: () => testFromRun(store, "r", { file: at("x.test.yaml") }),
  };
}

test("a run becomes a test that passes, until the graph changes", async () => {
  const { at, run, record } = stored(LOOP, [
    "one",
    { choice: "revise" },
    "$two: {{ x }}\r\n",
    { choice: "ship" },
  ]);
  await run();
  const { file, text, problems } = await record();
  expect(problems).toEqual([]);
  writeFileSync(file, text);
  expect(await runTests(file)).toMatchObject({ ok: true, passed: 1 });

  writeFileSync(at("x.graph.yaml"), JSON.stringify({ ...LOOP, ...onTestModel }).replace("Good?", "Bad?"));
  expect((await runTests(file)).cases[0].failures).toMatchObject([{ subject: ["prompts", "judge"] }]);
  expect((await record()).problems).toEqual([expect.stringContaining("+ - Bad? one")]);
});

test.each(["agent", "code"])("so does one whose %s had too few successes until a resume", async (type) => {
  const a = { type: "agent", prompt: "Go.", on_failure: "skip", next: "b" };
  const b = { type, min_ok: 1, ...(type === "agent" && { prompt: "Sum up." }) };
  const at = folder({ "x.graph.yaml": graph({ a, b }, onTestModel) });
  const store = memoryStore();
  const providers = [provider([new Error("Down."), "Up."])];
  const runtime = createRuntime({ store, providers, handlers: { b: () => "Summed." } });
  expect((await runtime.run(at("x.graph.yaml"), "go", { id: "r" })).error.code).toBe("too-few-ok");
  expect((await runtime.resume("r")).ok).toBe(true);
  expect((await testFromRun(store, "r", { file: at("x.test.yaml") })).problems).toEqual([]);
});

test("so does one that was refused as too long, and summarised", async () => {
  const a = { type: "agent", prompt: "Read.", history: "chat", tools: ["page"], max_turns: 30 };
  const state = { chat: { type: "array", reduce: "messages" } };
  const at = folder({ "x.graph.yaml": graph({ a }, { ...onTestModel, state, tools: { page: {} } }) });
  const model = smallModel(3000, (_, n) => (n < 30 ? calls(["page", { n }]) : "done"));
  const store = memoryStore();
  const runtime = createRuntime({
    store,
    providers: [model],
    tools: [tool("page", ({ n }) => prose(2000, n))],
  });
  expect((await runtime.run(at("x.graph.yaml"), "go", { id: "r" })).output).toBe("done");
  expect(model.refusals * model.summaries.length).toBeGreaterThan(0);
  expect((await testFromRun(store, "r", { file: at("x.test.yaml") })).problems).toEqual([]);
});

const ASKING = JSON.stringify(
  graph(
    {
      a: {
        type: "agent",
        model: "m",
        system: "Never promise refunds.",
        prompt: "{{ input.task }}",
        temperature: 0.25,
        attach: "data:image/png;base64,AAAA",
        history: "chat",
        keep_last: 3,
        tools: ["find"],
        output: { text: { type: "string", description: "A reply." } },
        next: "b",
      },
      b: { type: "gate", prompt: "Good?", next: { yes: { to: "c", description: "It is kind." }, no: "c" } },
      c: { type: "map", over: [1], each: { type: "agent", prompt: "Sign." } },
    },
    {
      ...onTestModel,
      models: { m: { model: "test/big", options: { seed: 1 } } },
      state: { chat: { reduce: "messages" } },
      tools: { find: { run: "./find.mjs", description: "Finds an order.", input: { order: "string" } } },
    },
  ),
);

test("it fails after any change to what a model is asked", async () => {
  const at = folder({ "x.graph.yaml": ASKING, "find.mjs": "export default () => 1;" });
  const store = memoryStore();
  const providers = [provider([{ text: "Hello." }, { choice: "yes" }, "Ann"])];
  await createRuntime({ store, providers }).run(at("x.graph.yaml"), "go", { id: "r" });
  const { file, text, problems } = await testFromRun(store, "r", { file: at("x.test.yaml") });
  expect(problems).toEqual([]);
  writeFileSync(file, text);
  for (const [old, fresh, failing] of [
    ["Never", "Always", "systems.a"],
    ['"Good?"', '"Good?","system":"Be strict."', "systems.b"],
    ['"Sign."', '"Sign.","system":"Be brief."', "systems.c/0"],
    ["test/big", "test/small", "requests.a"],
    ['"seed":1', '"seed":2', "requests.a"],
    ["0.25", "1", "requests.a"],
    ["AAAA", "BBBB", "requests.a"],
    ['"keep_last":3', '"keep_last":1', "requests.a"],
    ["Finds", "Deletes", "requests.a"],
    ['"order":"string"', '"order":"number"', "requests.a"],
    ["A reply.", "An insult.", "requests.a"],
    ["It is kind.", "It is rude.", "requests.b"],
    ['"Sign."', '"Sign.","max_tokens":50', "requests.c/each"],
    ['"Sign."', '"Sign.","retry":2', ""],
  ]) {
    writeFileSync(at("x.graph.yaml"), ASKING.replace(old, fresh));
    const { failures } = (await runTests(file)).cases[0];
    expect([fresh, failures.map(({ subject }) => subject.join(".")).join()]).toEqual([fresh, failing]);
  }
});

test("failed, resumed, paused and cancelled runs are repeated as they went", async () => {
  const source = graph({
    a: { type: "agent", prompt: "Go", next: "ask" },
    ask: { type: "human", form: { text: "string" } },
  });
  const { runtime, run, record } = stored(source, [new Error("Down."), "Up."]);
  for (const [status, step] of Object.entries({
    failed: run,
    paused: () => runtime.resume("r"),
    cancelled: () => runtime.cancel("r"),
  })) {
    await step();
    const { text, problems } = await record();
    expect([problems, parse(text).cases[0].expect.status]).toEqual([[], status]);
  }
});

test("it brings along the thread and the memory that the run began with", async () => {
  const source = graph(
    {
      a: {
        type: "agent",
        prompt: "Seen: {{ memory.seen }}",
        history: "chat",
        remember: { key: "seen", append: true },
      },
    },
    { state: { chat: { reduce: "messages", scope: "thread" } } },
  );
  const { run, record } = stored(source, ["first", "second"]);
  await run({ id: "earlier", thread: "t" });
  await run({ thread: "t" });
  const { text, problems } = await record();
  expect(problems).toEqual([]);
  expect(parse(text).cases[0]).toMatchObject({
    memory: { seen: ["first"] },
    thread: { chat: [{}, { content: "first" }] },
  });
});

test("any run of a random graph becomes a test that passes", async () => {
  const at = folder();
  const failing = [];
  for (let seed = 0; seed < GRAPHS; seed++) {
    const draw = random(seed);
    writeFileSync(at("x.graph.yaml"), JSON.stringify(randomGraph(draw, seed % 2)));
    const { store, runtime, finish } = world(draw);
    await finish(await runtime.run(at("x.graph.yaml"), "go", { id: "r" }));
    const { problems } = await testFromRun(store, "r", { file: at("x.test.yaml") });
    if (problems.length > 0) failing.push(`graph ${seed}: ${problems.join("\n")}`);
  }
  expect(failing).toEqual([]);
}, 600_000);

test("a run whose tools wrote to the state becomes a test whose stand-ins write the same", async () => {
  const nodes = {
    a: { type: "agent", prompt: "Note.", tools: "note", next: "b" },
    b: { type: "tool", tool: "note", with: { text: "b" }, next: "c" },
    c: { type: "code", writes: "notes", next: "d" },
    d: { type: "output", value: "{{ state.notes }}" },
  };
  const state = { notes: { type: ["string"], reduce: "append" } };
  const at = folder({
    "x.graph.yaml": graph(nodes, { ...onTestModel, state, tools: { note: { writes: "notes" } } }),
  });
  const store = memoryStore();
  const runtime = createRuntime({
    store,
    providers: [provider([calls(["note", { text: "a" }]), "done"])],
    tools: [tool("note", ({ text }, { update }) => update({ notes: text }))],
    handlers: { c: (_, context) => context.tool("note", { text: "c" }) },
  });
  expect((await runtime.run(at("x.graph.yaml"), "go", { id: "r" })).output).toEqual(["a", "b", "c"]);
  const { file, text, problems } = await testFromRun(store, "r", { file: at("x.test.yaml") });
  expect(problems).toEqual([]);
  writeFileSync(file, text);
  expect(await runTests(file)).toMatchObject({ ok: true, passed: 1 });
});

test("a run's signals, timeouts and open waits for one become a test that passes", async () => {
  const receive = (more) => ({ type: "receive", signal: "paid", ...more });
  const { runtime, run, record } = stored(
    graph({
      a: receive({ next: "b" }),
      b: receive({ timeout: "1ms", on_failure: "skip", next: "c" }),
      c: receive({ timeout: "1h" }),
    }),
    [],
  );
  await run();
  await runtime.send("r", "paid", { amount: 5 });
  while ((await runtime.resume("r")).receiving[0].node !== "c");
  const { text, problems } = await record();
  expect(problems).toEqual([]);
  expect(parse(text).cases[0]).toMatchObject({
    mock: { a: [{ amount: 5 }], b: [{ $error: { code: "timeout" } }], c: [{ $wait: true }] },
    expect: { waiting: ["c"] },
  });
});

test("a run with media becomes a test that needs no file", async () => {
  const look = { type: "agent", prompt: "Look.", attach: "{{ input.photo }}" };
  const { at, runtime, record } = stored(graph({ look }, { input: { photo: "media" } }), ["A cat."]);
  await runtime.run(at("x.graph.yaml"), new File(["cat"], "cat.png"), { id: "r" });
  const { text, problems } = await record();
  expect(problems).toEqual([]);
  expect(text).toContain("image/png cat.png");
});
