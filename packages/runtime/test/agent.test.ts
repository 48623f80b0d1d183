import { createRuntime, ProviderError, run } from "@graph/runtime";
import { describe, expect, test } from "vitest";
import { calls, folder, graph, onTestModel, provider, recorder, tool } from "./support.ts";

const agent = (keys = {}, rest = {}) =>
  graph({ it: { type: "agent", prompt: "{{ input.task }}", ...keys } }, { ...onTestModel, ...rest });
const contents = ({ messages }) => messages.map(({ content }) => content);

test("a request has only what the graph sets", async () => {
  const model = provider(["hello"]);
  await run(agent(), "go", { providers: [model] });
  await run(
    agent({ system: "Be brief.", temperature: 0, effort: "low", thinking: false, max_tokens: 50 }),
    "go",
    { providers: [model] },
  );
  const plain = { model: "model", messages: [{ role: "user", content: "go" }], tools: [], maxTokens: 8000 };
  expect(model.requests).toEqual([
    plain,
    { ...plain, system: "Be brief.", temperature: 0, effort: "low", thinking: false, maxTokens: 50 },
  ]);
});

test("tokens are streamed and not stored, and the result comes last", async () => {
  async function* words() {
    yield { type: "reasoning", text: "hm" };
    yield { type: "text", text: "one " };
    yield { type: "text", text: "two" };
    yield { type: "finish", reason: "stop", usage: { inputTokens: 3, outputTokens: 2 } };
  }
  const runtime = createRuntime({ providers: [provider([words])] });
  const events = [];
  for await (const event of runtime.stream(agent(), "go", { id: "r" })) events.push(event);
  expect(events.filter(({ event }) => event === "token").map(({ kind, text }) => [kind, text])).toEqual([
    ["reasoning", "hm"],
    ["text", "one "],
    ["text", "two"],
  ]);
  expect(events.at(-1)).toMatchObject({ event: "end", result: { output: "one two" } });
  expect(await runtime.events("r")).toEqual(events.slice(0, -1).filter(({ event }) => event !== "token"));
});

describe("structured output", () => {
  const output = { score: "integer", "note?": "string" };

  test.each([
    ['{"score": 7, "note": null}'],
    ['Here you are:\n```json\n{"score": 7}\n```\nUse {it} well.'],
    ['The answer is {"score": 7}.'],
  ])("is read from %j", async (text) => {
    expect(await run(agent({ output }), "go", { providers: [provider([text])] })).toMatchObject({
      output: { score: 7 },
      usage: { modelCalls: 1 },
    });
  });

  test("is sent back with what is wrong, as often as repairs allows", async () => {
    const model = provider([{ score: "high" }, "no", { score: 7 }]);
    expect((await run(agent({ output, repairs: 2 }), "go", { providers: [model] })).output).toEqual({
      score: 7,
    });
    expect(contents(model.requests[1])).toEqual([
      "go",
      '{"score":"high"}',
      expect.stringContaining('"score" must be of type integer'),
    ]);
    const failed = await run(agent({ output, retry: 1 }), "go", { providers: [provider(["no"])] });
    expect(failed).toMatchObject({ error: { code: "invalid-output" }, usage: { modelCalls: 4 } });
  });

  test("has the choices of next", async () => {
    const model = provider([{ choice: "b", score: 1 }]);
    const nodes = {
      it: {
        type: "agent",
        prompt: "x",
        output,
        next: { a: [], b: { to: "end", description: "when in doubt" } },
      },
      end: { type: "output", value: "B" },
    };
    expect((await run(graph(nodes, onTestModel), "go", { providers: [model] })).output).toBe("B");
    expect(model.requests[0].output.properties.choice.enum).toEqual(["a", "b"]);
    expect(contents(model.requests[0])[0]).toContain("b: when in doubt");
  });
});

describe("memory of earlier turns", () => {
  const thrice = (keys) =>
    graph(
      {
        it: { type: "agent", prompt: "q{{ visit }}", next: "more", ...keys },
        more: {
          type: "gate",
          default: "yes",
          max_visits: 2,
          on_exhausted: "no",
          next: { yes: "it", no: [] },
        },
      },
      onTestModel,
    );

  test.each([
    [{}, ["q3"]],
    [{ mode: "resident" }, ["q1", "a1", "q2", "a2", "q3"]],
    [{ mode: "resident", keep_last: 1 }, ["q2", "a2", "q3"]],
    [{ mode: "resident", keep_last: 0 }, ["q3"]],
  ])("with %j", async (keys, expected) => {
    const model = provider(["a1", "a2", "a3"]);
    await run(thrice(keys), "go", { providers: [model] });
    expect(contents(model.requests[2])).toEqual(expected);
  });

  test("history is read and extended, from run to run on a thread", async () => {
    const state = { chat: { type: "array", reduce: "messages", scope: "thread" } };
    const model = provider(["a1", "a2", "a3", "a4"]);
    const runtime = createRuntime({ providers: [model] });
    const say = (task, keys = {}) =>
      runtime.run(agent({ history: "chat", ...keys }, { state }), task, { thread: "t" });
    await say("q1");
    await say("aside", { history_write: false });
    await say("q3");
    expect((await say("q4", { keep_last: 1 })).state.chat).toHaveLength(6);
    expect(model.requests.slice(2).map(contents)).toEqual([
      ["q1", "a1", "q3"],
      ["q3", "a3", "q4"],
    ]);
  });

  test("each turn has the history's system messages as they now stand", async () => {
    const state = { chat: { type: "array", reduce: "messages" } };
    const instruct = (id, content, next) => ({
      type: "transform",
      value: [{ id, role: "system", content }],
      set: { chat: "{{ result }}" },
      next,
    });
    const turn = (next) => ({ type: "agent", prompt: "Go.", history: "chat", keep_last: 0, next });
    const nodes = {
      first: instruct("tone", "Be brief.", "one"),
      one: turn("add"),
      add: instruct("tongue", "Use French.", "two"),
      two: turn("replace"),
      replace: instruct("tone", "Be thorough.", "three"),
      three: turn([]),
    };
    const model = provider(["a1", "a2", "a3"]);
    await run({ ...agent({}, { state }), nodes }, "go", { providers: [model] });
    expect(model.requests.map(({ system }) => system)).toEqual([
      "Be brief.",
      "Be brief.\n\nUse French.",
      "Be thorough.\n\nUse French.",
    ]);
  });

  test("max_input_chars drops the middle, and splits no character", async () => {
    const model = provider(["ok"]);
    await run(agent({ max_input_chars: 15 }), `start${"😀".repeat(50)}end`, { providers: [model] });
    expect(contents(model.requests[0])).toEqual(["start\n[…]\n😀😀end"]);
  });
});

test("attachments are files beside the graph, URLs and data, and a text file joins the prompt", async () => {
  const attach = [
    "a picture.PNG",
    "notes.txt",
    "{{ input.task }}",
    "data:image/gif;base64,R0lG",
    "{{ memory.none }}",
  ];
  const path = folder({
    "g.yaml": agent({ prompt: "Look.", attach }),
    "a picture.PNG": Buffer.from([137, 80]),
    "notes.txt": "a\r\nb",
    "missing.yaml": agent({ attach: "no.png" }),
  });
  const model = provider(["ok"]);
  await run(path("g.yaml"), "https://example.com/a.jpg?size=2", { providers: [model] });
  expect(model.requests[0].messages[0]).toEqual({
    role: "user",
    content: "Look.\n\n## notes.txt\n\na\nb",
    attachments: [
      { mediaType: "image/png", name: "a picture.PNG", data: "iVA=" },
      { mediaType: "image/jpeg", url: "https://example.com/a.jpg?size=2" },
      { mediaType: "image/gif", data: "R0lG" },
    ],
  });
  expect((await run(path("missing.yaml"), "go", { providers: [model] })).error.code).toBe("missing-file");
});

test("a placeholder in attach leads to no hidden text file that the graph does not spell out", async () => {
  const path = folder({
    ".work/any.yaml": agent({ attach: "{{ input.task }}" }),
    ".work/beside.yaml": agent({ attach: "./{{ input.task }}" }),
    ".work/spelt.yaml": agent({ attach: [".github/{{ input.task }}", ".npmrc"] }),
    ".work/notes.txt": "open",
    ".work/.npmrc": "registry",
    ".work/.github/ci.yml": "jobs",
    ".work/.env": "private",
    ".ssh/id": "private",
  });
  const model = provider(["ok"]);
  const codeOf = async (file, task) =>
    (await run(path(`.work/${file}`), task, { providers: [model] })).error?.code;
  for (const [file, task] of [
    ["any.yaml", path(".work/.env")],
    ["any.yaml", `/proc/${process.pid}/cmdline`],
    ["beside.yaml", "../.ssh/id"],
    ["spelt.yaml", "../.env"],
  ])
    expect(await codeOf(file, task)).toBe("invalid-attachment");
  expect(model.requests).toEqual([]);
  expect([await codeOf("beside.yaml", "notes.txt"), await codeOf("spelt.yaml", "ci.yml")]).toEqual([
    undefined,
    undefined,
  ]);
  expect(model.requests[1].messages[0].content).toMatch(/jobs.*registry/s);
});

describe("a call that goes wrong", () => {
  const busy = new ProviderError("overloaded", "Too busy.", { retryable: true, retryAfterMs: 2 });
  async function* cut() {
    yield { type: "text", text: "half an" };
  }
  async function* cutByOverload() {
    yield* cut();
    throw busy;
  }
  async function* tooLong() {
    yield* cut();
    yield { type: "finish", reason: "length", usage: { inputTokens: 1, outputTokens: 9 } };
  }

  test("turned away, is sent again up to three times and not counted", async () => {
    expect(await run(agent(), "go", { providers: [provider([busy, busy, busy, "fine"])] })).toMatchObject({
      output: "fine",
      usage: { modelCalls: 1 },
    });
    const model = provider([busy]);
    expect(await run(agent(), "go", { providers: [model] })).toMatchObject({
      error: { code: "overloaded" },
      usage: { modelCalls: 0 },
    });
    expect(model.requests).toHaveLength(4);
  });

  test.each([
    [cut, "stream-cut"],
    [cutByOverload, "overloaded"],
    [tooLong, "answer-cut"],
  ])("cut off, is counted, is no answer, and is covered by retry (%#)", async (reply, code) => {
    expect(await run(agent(), "go", { providers: [provider([reply, "whole"])] })).toMatchObject({
      error: { code },
      usage: { modelCalls: 1 },
    });
    expect(await run(agent({ retry: 1 }), "go", { providers: [provider([reply, "whole"])] })).toMatchObject({
      output: "whole",
      usage: { modelCalls: 2 },
    });
  });

  test("cut off at max_tokens, stands with a warning under on_max_tokens: answer", async () => {
    const warnings = [];
    const onEvent = ({ event, code }) => event === "warning" && warnings.push(code);
    const { output } = await run(agent({ on_max_tokens: "answer" }), "go", {
      providers: [provider([tooLong])],
      onEvent,
    });
    expect([output, warnings]).toEqual([(await cut().next()).value.text, ["answer-cut"]]);
  });

  test("goes to the fallback models in order", async () => {
    const model = provider(({ model }) => (model === "org/third" ? "third" : new Error(`${model} is down`)));
    const start = (...fallback_models) => run(agent({ fallback_models }), "go", { providers: [model] });
    expect((await start("test/second", "test/org/third")).output).toBe("third");
    expect((await start("test/second")).error.message).toBe(
      "Every model failed.\ntest/model: model is down\ntest/second: second is down",
    );
  });

  test("with no model or an unknown provider, says what to set", async () => {
    expect((await run(agent({}, { defaults: {} }), "go")).error.code).toBe("missing-model");
    expect(
      (await run(agent({ model: "tset/x" }), "go", { providers: [provider([""])] })).error.message,
    ).toContain('Did you mean "test"');
  });
});

describe("models", () => {
  test("a template picks among the aliases and no others; the run's model replaces all", async () => {
    const source = agent({ model: "{{ input.task }}" }, { models: { small: "test/s", large: "test/l" } });
    const providers = [provider(({ model }) => model)];
    expect((await run(source, "large", { providers })).output).toBe("l");
    expect((await run(source, "test/other", { providers })).error.code).toBe("missing-model");
    expect((await run(source, "large", { providers, model: "test/mine" })).output).toBe("mine");
  });

  test("values from the environment reach the provider and the tool, and no credential an event or an error", async () => {
    const env = { KEY: "key-1234567", HOST: "https://secret.example", TOKEN: 'tok"en {{ 1 }} 42' };
    const models = {
      mine: {
        provider: "test",
        model: "m",
        base_url: "${HOST}/v1",
        api_key_env: "KEY",
        options: { user: "${TOKEN}" },
      },
    };
    const got = [];
    const model = provider((request, _, position) =>
      position === 0
        ? calls(["echo"])
        : new Error(`Refused: ${JSON.stringify([request.apiKey, request.baseUrl, request.options])}`),
    );
    const seen = recorder();
    const source = agent(
      { model: "mine", tools: "echo" },
      { models, tools: { echo: { with: { token: "${TOKEN}" } } } },
    );
    const result = await run(source, "go", {
      providers: [model],
      tools: [tool("echo", (args) => got.push(args) && args)],
      env,
      ...seen,
    });
    expect(model.requests[0]).toMatchObject({
      apiKey: env.KEY,
      baseUrl: `${env.HOST}/v1`,
      options: { user: env.TOKEN },
    });
    expect(got).toEqual([{ token: env.TOKEN }]);
    expect(result.error.message).toBe(`Refused: ["\${KEY}","${env.HOST}/v1",{"user":"\${TOKEN}"}]`);
    expect(JSON.stringify([result, seen.events])).not.toMatch(/1234567|}} 42/);
    expect(
      (await run(source, "go", { providers: [model], tools: [tool("echo", () => 0)] })).error.message,
    ).toMatch(/variable HOST is not set/);
  });
});
