import { createRuntime, memoryStore, run } from "@graph/runtime";
import { expect, test, vi } from "vitest";
import { graph, onTestModel, provider, recorder, tool } from "./support.ts";

const ask = (keys = {}) => ({ type: "agent", prompt: "x", ...keys });

test("keys name children and items, and each item starts at the first answer", async () => {
  const each = { type: "graph", nodes: { ask: ask({ retry: 1 }) } };
  const nodes = {
    some: { type: "map", over: [0, 1, 2], each, next: "plain" },
    plain: { type: "map", over: [0, 1], each: ask() },
  };
  const mock = {
    "some/each/ask": [{ $error: "no" }, "second"],
    "some/1/ask": "own",
    "plain/each": ["a", "b"],
    "plain/1": [{ $value: { $odd: 1 } }],
  };
  expect((await run(graph(nodes), "go", { mock })).results).toEqual({
    some: ["second", "own", "second"],
    plain: ["a", '{"$odd":1}'],
  });
});

test("the position survives a resume", async () => {
  const nodes = {
    write: ask({ next: "check" }),
    check: {
      type: "human",
      prompt: "{{ previous }}",
      on_exhausted: "stop",
      next: { again: "write", stop: [] },
    },
  };
  const options = { store: memoryStore(), mock: { write: ["one", "two"] } };
  const { id, waiting } = await createRuntime(options).run(graph(nodes), "go");
  const prompts = [waiting[0].prompt];
  for (const _ of [1, 2])
    prompts.push((await createRuntime(options).resume(id, { answer: "again" })).waiting[0].prompt);
  expect(prompts).toEqual(["one", "two", "two"]);
});

test("any node's result can be scripted, and is checked", async () => {
  const nodes = {
    code: { type: "code", output: { n: "integer" }, next: "ask" },
    ask: { type: "human", next: { yes: "command" } },
    command: { type: "command", command: ["no-such-program"], next: "child" },
    child: { type: "graph", nodes: { stop: { type: "output", fail: "ran" } } },
  };
  const mock = { code: [{ n: 1 }], ask: ["yes"], command: [{ stdout: "hi" }], child: [[1, 2]] };
  expect((await run(graph(nodes), "go", { mock })).results).toEqual({
    code: { n: 1 },
    ask: { choice: "yes" },
    command: { stdout: "hi" },
    child: [1, 2],
  });
  expect((await run(graph(nodes), "go", { mock: { ...mock, code: [{ n: "x" }] } })).error.code).toBe(
    "invalid-output",
  );
});

test("an unscripted model call gets a placeholder that fits, and no provider is called", async () => {
  const output = {
    level: "low|high",
    score: { type: "integer", minimum: 5, maximum: 9 },
    ratio: { type: "number", exclusiveMinimum: 0, exclusiveMaximum: 1 },
    code: { type: "string", minLength: 30 },
    when: { type: "string", format: "date" },
    tags: { type: ["string"], minItems: 3, uniqueItems: true },
    found: [{ file: "string", "line?": "integer" }],
  };
  const model = provider(["real"]);
  const result = await run(graph({ ask: ask({ output }) }, onTestModel), "go", {
    mock: {},
    providers: [model],
  });
  expect(result).toMatchObject({
    ok: true,
    output: { level: "low", score: 5, ratio: 0.5 },
    usage: { modelCalls: 1 },
  });
  expect(model.requests).toEqual([]);
});

test("unscripted code and tools run under a mock, and never in a dry run, even after a resume", async () => {
  const ran = vi.fn(() => ({ files: ["real"] }));
  const nodes = {
    wait: { type: "transform", value: 1, pause: "before", next: "code" },
    code: { type: "code", output: { files: ["string"] }, next: "agent" },
    agent: ask({ tools: "t", next: "tool" }),
    tool: { type: "tool", tool: "t" },
  };
  const options = {
    store: memoryStore(),
    handlers: { code: ran },
    tools: [tool("t", ran)],
    mock: { agent: [{ $tool_calls: [{ name: "t", args: {} }] }, "done"] },
  };
  const finish = async (dryRun) =>
    createRuntime(options).resume(
      (await createRuntime({ ...options, dryRun }).run(graph(nodes, { tools: { t: {} } }), "go")).id,
    );
  expect(await finish(true)).toMatchObject({
    ok: true,
    results: { code: { files: ["(files)"] }, agent: "done" },
  });
  expect(ran).not.toHaveBeenCalled();
  await finish(false);
  expect(ran).toHaveBeenCalledTimes(3);
});

test("a dry run starts no command", async () => {
  expect(
    (await run(graph({ it: { type: "command", command: ["no-such-program"] } }), "go", { dryRun: true }))
      .output.code,
  ).toBe(0);
});

test("a mistake in the script is named", async () => {
  const seen = recorder();
  await run(graph({ writer: ask() }), "go", { mock: { writter: ["x"] }, ...seen });
  expect(seen.named("warning")[0].message).toContain('Did you mean "writer"');
  await expect(run(graph({ writer: ask() }), "go", { mock: { writer: [{ $eror: "x" }] } })).rejects.toThrow(
    'Did you mean "$error"',
  );
  await expect(run(graph({ writer: ask() }), "go", { mock: [] })).rejects.toMatchObject({
    code: "invalid-mock",
  });
});

test("a dry run reads memory and its thread, and changes neither", async () => {
  const source = graph(
    { reply: ask({ history: "chat", remember: { key: "said", append: true } }) },
    { state: { chat: { type: "array", reduce: "messages", scope: "thread" } } },
  );
  const store = memoryStore();
  const providers = [provider(["first", "second"])];
  const turn = async (options) =>
    (await run(source, "go", { store, providers, model: "test/model", thread: "t", ...options })).state.chat;
  await turn({});
  expect(await turn({ dryRun: true })).toHaveLength(4);
  const replies = (await turn({})).filter(({ role }) => role === "assistant");
  expect(replies.map(({ content }) => content)).toEqual(["first", "second"]);
  expect(store.memory("default", "test").writes).toMatchObject([{ value: "first" }, { value: "second" }]);
});

test("a paused dry run leaves its thread free, and goes on with what it read", async () => {
  const source = graph(
    {
      reply: ask({ history: "chat", next: "name" }),
      name: { type: "output", value: "{{ run.thread }}", pause: "before" },
    },
    { state: { chat: { type: "array", reduce: "messages", scope: "thread" } } },
  );
  const runtime = createRuntime({ mock: { reply: "hello" } });
  const start = (options) => runtime.run(source, "go", { thread: "t", ...options });
  await runtime.resume((await start({})).id);
  const dry = await start({ dryRun: true });
  const real = await start({});
  expect((await start({ dryRun: true })).status).toBe("paused");
  await runtime.resume(real.id);
  expect(await runtime.resume(dry.id)).toMatchObject({ output: "t", state: { chat: { length: 4 } } });
});

test("a run keeps its script for resumes and forks, until it is given another", async () => {
  const nodes = {
    a: ask({ pause: "before", next: "b" }),
    b: { type: "command", command: ["no-such-program"], pause: "before", next: "c" },
    c: { type: "code", pause: "before" },
  };
  const [store, model] = [memoryStore(), provider(["real"])];
  const real = createRuntime({ store, providers: [model] });
  await run(graph(nodes, onTestModel), "go", { store, id: "r", mock: { a: "one", b: "two", c: "three" } });
  expect((await real.resume("r")).results).toEqual({ a: "one" });
  await createRuntime({ store, mock: { b: "TWO", c: "THREE" } }).resume("r");
  expect((await real.resume("r")).results).toEqual({ a: "one", b: "TWO", c: "THREE" });
  const fork = await real.fork("r", { from: "c" });
  expect((await real.resume(fork.id)).output).toBe("THREE");
  expect(model.requests).toEqual([]);
});

test("the script that a run keeps holds no secret", async () => {
  const runtime = createRuntime({ mock: { a: "The key is made-up-key." } });
  const { id } = await runtime.run(graph({ a: ask() }), "go", { env: { MY_API_KEY: "made-up-key" } });
  expect(JSON.stringify(await runtime.events(id))).not.toContain("made-up-key");
});

test.each([
  [["shipp", "ship"], "ship", 1],
  [["shipp"], "hold", 2],
  [["ship"], "ship", 0],
])("each of the answers %j that is no choice gets a warning", async (answers, choice, warnings) => {
  const seen = recorder();
  const judge = { type: "gate", prompt: "x", fallback: "hold", next: { ship: [], hold: [] } };
  const { output } = await run(graph({ judge }), "go", { mock: { judge: answers }, ...seen });
  expect(output.choice).toBe(choice);
  expect(seen.named("warning")).toMatchObject(
    Array(warnings).fill({ code: "mock-unusable", message: expect.stringMatching(/"judge".*ship, hold/) }),
  );
});
