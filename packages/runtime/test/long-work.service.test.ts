import { assertOk, createRuntime, load, ProviderError } from "@graph/runtime";
import { bounds } from "@graph/spec";
import { describe, expect, test } from "vitest";
import { isSummary, prose, sent, smallModel } from "./small-model.ts";
import { calls, graph, onTestModel, provider, recorder, tool } from "./support.ts";

const withContext = (context?: number, rest = {}) => ({
  models: { small: { provider: "test", model: "small", ...(context && { context }) } },
  defaults: { model: "small" },
  ...rest,
});
const page = (chars: number) => tool("page", ({ n }) => `${n === 1 ? "REF-first " : ""}${prose(chars, n)}`);
const reads = (turns: number) => (_, n) => (n < turns ? calls(["page", { n }]) : "done");
const loop = (context?: number, keys = {}, rest = {}) =>
  graph(
    { a: { type: "agent", prompt: "Read it all.", tools: ["page"], max_turns: 200, ...keys } },
    withContext(context, { tools: { page: {} }, ...rest }),
  );
const mostCalls = async (source) => bounds((await load(source)).plan).modelCalls;
const chat = { chat: { type: "array", reduce: "messages", scope: "thread" } };

describe("a tool's result", () => {
  const ask = async (run, entry = {}, options = {}) => {
    const model = provider([calls(["big"]), "ok"]);
    const a = { type: "agent", prompt: "Go.", tools: ["big"], set: { got: "{{ calls }}" } };
    const source = graph({ a }, { ...onTestModel, tools: { big: entry }, state: { got: "array" } });
    const result = await createRuntime({ providers: [model], tools: [tool("big", run)] }).run(
      source,
      "x",
      options,
    );
    return { shown: model.requests[1].messages.at(-1).content, got: result.state.got[0].result };
  };

  test("is cut for the model, with a note, and whole in `calls`", async () => {
    const whole = `start${"x".repeat(999_992)}end`;
    const { shown, got } = await ask(() => whole);
    expect(shown).toMatch(/^startx+\n\[Cut here: 950,080 of 1,000,000 characters are left out.\]\nx+end$/);
    expect(shown.length).toBeLessThanOrEqual(50_000);
    expect(got).toBe(whole);
  });

  test("is cut at max_chars, as an error is, and in no character", async () => {
    for (const max_chars of [1, 10, 11, 300, 301]) {
      const { shown } = await ask(() => Promise.reject(new Error("😀".repeat(500))), { max_chars });
      expect(shown.isWellFormed()).toBe(true);
      expect(shown.replace(/\n\[Cut here.*\n/, "").length).toBeLessThanOrEqual(max_chars);
    }
  });

  test("is not cut through a credential", async () => {
    const key = "sk-0123456789abcdefghijklmnopqrstuvwxyz";
    const { shown } = await ask(
      () => `${"x".repeat(50)}${key}${"y".repeat(500)}`,
      { max_chars: 100 },
      { env: { SHOP_API_KEY: key } },
    );
    expect(shown).toContain("${SHOP_API_KEY}");
    expect(shown).not.toContain("sk-0123");
  });
});

describe("a tool loop", () => {
  test.each([
    ["given", 8000, {}, 0],
    ["given, with a tokenizer that makes far more tokens", 8000, { charsPerToken: 2 }, 0],
    ["given wrongly", 30_000, {}, 2],
    ["named in a refusal", undefined, { saysSize: true }, 1],
    ["unknown", undefined, {}, 1],
    [
      "unknown, where only the input counts and a refusal is billed",
      undefined,
      { countsAnswer: false, isBilled: true },
      1,
    ],
  ])(
    "of 200 turns ends well in a context of 8,000 tokens that is %s",
    async (_, context, quirks, refusals) => {
      const model = smallModel(8000, reads(200), quirks);
      const events = recorder();
      const result = await createRuntime({ providers: [model], tools: [page(2000)] }).run(
        loop(context),
        "x",
        events,
      );
      expect(result).toMatchObject({ status: "ok", output: "done", usage: { modelCalls: model.calls } });
      expect(model.refusals).toBeLessThanOrEqual(refusals);
      expect(model.summaries.length).toBeLessThan(30);
      expect(model.calls).toBeLessThanOrEqual(await mostCalls(loop(context)));
      const last = model.requests.at(-1);
      expect(last.messages[0].content).toBe("Read it all.");
      expect(last.messages[1].content).toContain("REF-first");
      expect(last.messages.at(-1).content).toBe(prose(2000, 199));
      expect(events.named("token").map(({ text }) => text)).toEqual(["done"]);
      expect(events.named("warning")).toEqual([]);
    },
  );

  test("lets old results give way before it pays for a summary, and in steps that keep the prefix", async () => {
    const model = smallModel(32_000, reads(60));
    assertOk(await createRuntime({ providers: [model], tools: [page(4000)] }).run(loop(32_000), "x"));
    expect(model.summaries).toEqual([]);
    const changes = model.requests.filter(
      (request, at) => at > 0 && !sent(request).startsWith(sent(model.requests[at - 1]).slice(0, -1)),
    );
    expect(changes.length).toBeGreaterThan(0);
    expect(changes.length).toBeLessThan(7);
    expect(Math.max(...model.sizes)).toBeGreaterThan(20_000);
    expect(model.requests.at(-1).messages[2].content).toMatch(
      /^REF-first .*\n\[The rest of this old result is left out/,
    );
  });

  test("summarises old turns before it cuts a new result", async () => {
    const model = smallModel(8000, reads(60));
    assertOk(await createRuntime({ providers: [model], tools: [page(10_000)] }).run(loop(8000), "x"));
    expect(model.requests.filter((request) => sent(request).includes("Cut here"))).toEqual([]);
  });

  test("with a low max_tokens still gets the summaries that it needs", async () => {
    const model = smallModel(8000, reads(200));
    const events = recorder();
    const source = loop(8000, { max_tokens: 30 });
    assertOk(await createRuntime({ providers: [model], tools: [page(2000)] }).run(source, "x", events));
    expect(events.named("warning")).toEqual([]);
    expect(model.calls).toBeLessThanOrEqual(await mostCalls(source));
  });

  test("stays under max_context_tokens", async () => {
    const model = smallModel(1e6, reads(40));
    const source = loop(1e6, {}, { defaults: { model: "small", max_context_tokens: 3000 } });
    assertOk(await createRuntime({ providers: [model], tools: [page(2000)] }).run(source, "x"));
    expect(Math.max(...model.sizes)).toBeLessThanOrEqual(3000);
  });

  test("cuts the results of one turn that alone are too long", async () => {
    const model = smallModel(4000, (_, n) => (n < 3 ? calls(["page", { n }], ["page", { n: 7 }]) : "done"));
    assertOk(await createRuntime({ providers: [model], tools: [page(40_000)] }).run(loop(4000), "x"));
    expect(model.refusals).toBe(0);
    expect(model.requests[2].messages.at(-1).content).toMatch(/^text 7 .{1000,}\n\[Cut here/);
  });

  test("summarises a call whose arguments alone are too long", async () => {
    const model = smallModel(4000, (_, n) => (n < 2 ? calls(["page", { n, body: prose(30_000) }]) : "done"));
    assertOk(await createRuntime({ providers: [model], tools: [page(50)] }).run(loop(4000), "x"));
    expect(model.requests[1].messages.map(({ content }) => content)).toEqual([
      "Read it all.",
      expect.stringContaining("REF-first"),
    ]);
  });

  test.each([
    [4000, {}, 0, /take about \d+ tokens, and the context of "small" is 4000/],
    [1e6, { max_context_tokens: 900 }, 0, /max_context_tokens is 900/],
    [undefined, {}, 2, /Too long. Nothing can give way/],
  ])("clearly refuses a prompt that alone is too long (%s, %j)", async (context, keys, refusals, message) => {
    const model = smallModel(4000, reads(2));
    const runtime = createRuntime({ providers: [model], tools: [page(50)] });
    const { error } = await runtime.run(loop(context, { prompt: prose(60_000), ...keys }), "x");
    expect(error).toMatchObject({ code: "context-too-long", message: expect.stringMatching(message) });
    expect(model.refusals).toBe(refusals);
  });

  test("gives up on a vendor that refuses everything", async () => {
    const refusal = new ProviderError("context-too-long", "Too long.", { unbilled: true });
    const model = provider((_, __, at) => (at < 3 ? calls(["page", { n: at }]) : refusal));
    const result = await createRuntime({ providers: [model], tools: [page(40_000)] }).run(loop(), "x");
    expect(result.error.code).toBe("context-too-long");
    expect(model.requests.length).toBeLessThanOrEqual(3 + 5);
  });

  test("gives a smaller fallback model a request that fits it", async () => {
    const down = new ProviderError("server-error", "Down.", { unbilled: true });
    const large = smallModel(1e6, (request, n) => (n < 30 ? reads(99)(request, n) : down), { name: "large" });
    const small = smallModel(4000, () => "done");
    const source = loop(4000, { model: "large/model", fallback_models: ["small"] });
    assertOk(await createRuntime({ providers: [large, small], tools: [page(2000)] }).run(source, "x"));
    expect([small.refusals, large.summaries.length]).toEqual([0, 0]);
    expect(sent(small.requests[0])).toContain("REF-first");
  });

  test("makes the same requests, and pays for no summary twice, however often it is resumed", async () => {
    const requestsOf = async (tools) => {
      const model = smallModel(4000, reads(40));
      const runtime = createRuntime({ providers: [model], tools: [page(2000)] });
      let result = await runtime.run(loop(undefined, {}, { tools }), "x");
      while (result.status === "paused")
        result = await runtime.resume(result.id, { answers: { [result.waiting[0].id]: "approve" } });
      expect(result.output).toBe("done");
      return [model.requests, model.summaries, model.refusals];
    };
    const straight = await requestsOf({ page: {} });
    expect(straight[1].length).toBeGreaterThan(0);
    expect(await requestsOf({ page: { approve: true } })).toEqual(straight);
  });

  test.each([
    ["a retry", { retry: 9 }],
    ["a resume", {}],
  ])("goes on with %s from a turn or a summary that failed", async (_, keys) => {
    const model = smallModel(4000, reads(40));
    const failed = new Set();
    const flaky = {
      ...model,
      stream(request) {
        const kind = `${isSummary(request)} ${model.summaries.length}`;
        if (model.summaries.length > 1 || failed.has(kind)) return model.stream(request);
        failed.add(kind);
        throw new ProviderError("server-error", "Down.", { unbilled: true });
      },
    };
    const runtime = createRuntime({ providers: [flaky], tools: [page(2000)] });
    let result = await runtime.run(loop(4000, keys), "x");
    for (let left = 4; left > 0 && result.status === "failed"; left--)
      result = await runtime.resume(result.id);
    const steady = smallModel(4000, reads(40));
    await createRuntime({ providers: [steady], tools: [page(2000)] }).run(loop(4000), "x");
    expect([result.output, failed.size]).toEqual(["done", 4]);
    expect([model.requests, model.summaries]).toEqual([steady.requests, steady.summaries]);
  });

  test("counts its summaries against the limits", async () => {
    const model = smallModel(4000, reads(60));
    const source = loop(4000, {}, { limits: { max_model_calls: 60 } });
    const result = await createRuntime({ providers: [model], tools: [page(2000)] }).run(source, "x");
    expect([result.error.code, model.calls]).toEqual(["budget-exceeded", 60]);
  });

  test("goes on without a summary that the model refuses, and says so", async () => {
    let turn = 0;
    const refuses = function* () {
      yield { type: "finish", reason: "refusal" };
    };
    const model = provider((request) => (isSummary(request) ? refuses : reads(60)(request, ++turn)));
    const events = recorder();
    assertOk(await createRuntime({ providers: [model], tools: [page(2000)] }).run(loop(4000), "x", events));
    expect(events.named("warning")[0].code).toBe("turns-left-out");
    expect(sent(model.requests.at(-1))).toContain("Earlier turns of this conversation are left out");
  });

  test("takes no scripted answer for a summary", async () => {
    const script = Array.from({ length: 60 }, (_, n) => ({ $tool_calls: [{ name: "page", args: { n } }] }));
    const events = recorder();
    const runtime = createRuntime({ tools: [page(2000)] });
    const result = await runtime.run(loop(4000), "x", { ...events, mock: { a: [...script, "done"] } });
    expect(result.usage.modelCalls).toBeGreaterThan(61);
    expect(events.named("tool_call")).toHaveLength(60);
    expect(result.output).toBe("done");
  });

  test("fits in a handler's model() too", async () => {
    const model = smallModel(4000, reads(60));
    const a = { type: "code", model: "small", tools: ["page"], max_turns: 60 };
    const handlers = { a: (_, context) => context.model("Read it all.") };
    const source = graph({ a }, withContext(4000, { tools: { page: {} } }));
    const result = await createRuntime({ providers: [model], tools: [page(2000)], handlers }).run(
      source,
      "x",
    );
    expect([result.output, model.refusals]).toEqual(["done", 0]);
    expect(model.calls).toBeLessThanOrEqual(await mostCalls(source));
  });
});

describe("a history", () => {
  const old = Array.from({ length: 400 }, (_, n) => ({
    role: n % 2 ? "assistant" : "user",
    content: n === 0 ? "My number is REF-first." : prose(750, n),
  }));
  const talk = (context, keys = {}) =>
    graph(
      {
        load: { type: "transform", value: 1, set: { chat: "{{ input.earlier }}" }, next: "a" },
        a: { type: "agent", prompt: "{{ input.task }}", history: "chat", ...keys },
      },
      withContext(context, {
        state: chat,
        input: { task: "string", earlier: { type: "array", default: [] } },
        tools: { page: {} },
      }),
    );

  test.each([
    [8000, {}],
    [undefined, {}],
    [8000, { history_write: false }],
    [8000, { type: "gate", next: { yes: [], no: [] } }],
  ])("of ten times the context (%s, %j) is summarised once for its thread", async (context, keys) => {
    const model = smallModel(8000, () => "yes");
    const runtime = createRuntime({ providers: [model] });
    const say = async (task, earlier = []) =>
      assertOk(await runtime.run(talk(context, keys), { task, earlier }, { thread: "t" }));
    await say("One?", old);
    const [first, made] = [model.calls, model.summaries.length];
    expect(first).toBeLessThanOrEqual(await mostCalls(talk(context, keys)));
    await say("Two?");
    const { state } = await say("Three?");
    expect([model.calls - first, model.summaries.length]).toEqual([2, made]);
    expect(Object.keys(state)).toEqual(["chat"]);
    expect(state.chat.slice(0, 400)).toEqual(old);
    const { messages } = model.requests.at(-1);
    expect(messages[0].content).toContain("REF-first");
    expect(messages[1].role).toBe("user");
    expect(messages.map(({ content }) => content)).toContain(old.at(-1).content);
    expect(messages.at(-1).content).toMatch(/^Three\?/);
  });

  const numbered = (length: number, text = prose(340)) =>
    Array.from({ length }, (_, n) => ({
      role: n % 2 ? "assistant" : "user",
      content: `${text} #${n}# ${text}`,
    }));
  const numbersIn = (requests) => requests.flatMap((request) => sent(request).match(/#\d+#/g) ?? []);

  test.each([
    ["words", prose(340), 400],
    ["emoji", "😀🎉".repeat(25), 300],
    ["Chinese", "构建日志的一行内容".repeat(10), 300],
  ])("that arrives far too long has each message read once, and whole (%s)", async (_, text, length) => {
    const [model, events] = [smallModel(8000, () => "yes"), recorder()];
    const earlier = numbered(length, text);
    assertOk(await createRuntime({ providers: [model] }).run(talk(8000), { task: "One?", earlier }, events));
    expect(numbersIn([...model.summaries, ...model.requests])).toEqual(earlier.map((_, n) => `#${n}#`));
    expect([model.refusals, events.named("warning")]).toEqual([0, []]);
  });

  test.each([
    ["too many messages", numbered(2000)],
    ["one message of emoji", [...numbered(1, "😀".repeat(9000)), ...numbered(2).slice(1)]],
  ])("with %s is read in part, within the bounds, with a warning", async (_, earlier) => {
    const [model, events] = [smallModel(8000, () => "yes"), recorder()];
    assertOk(await createRuntime({ providers: [model] }).run(talk(8000), { task: "One?", earlier }, events));
    expect(model.summaries.length).toBeLessThanOrEqual(20);
    expect(model.calls).toBeLessThanOrEqual(await mostCalls(talk(8000)));
    expect(events.named("warning")[0].code).toBe("turns-left-out");
  });

  test.each([{ max_model_calls: 2 }, { max_model_calls: 7 }, { max_tokens: 50_000 }, { max_cost: 0.04 }])(
    "is summarised in fewer calls under %j, so that the node can still answer",
    async (limits) => {
      const [model, events] = [smallModel(8000, () => "yes"), recorder()];
      const source = { ...talk(8000), limits };
      source.models.small.price = { input: 1, output: 1 };
      const result = await createRuntime({ providers: [model] }).run(
        source,
        { task: "One?", earlier: old },
        events,
      );
      expect([result.output, events.named("warning")[0].code]).toEqual(["yes", "turns-left-out"]);
    },
  );

  test("has its results cut for a summary, and not what was said", async () => {
    const model = smallModel(8000, () => "yes");
    const steps = [{ calls: [{ tool: "page", args: {}, result: prose(20_000) }] }];
    const earlier = numbered(40).map((each, n) => (n % 2 ? { ...each, steps } : each));
    assertOk(await createRuntime({ providers: [model] }).run(talk(8000), { task: "One?", earlier }));
    expect(numbersIn([...model.summaries, ...model.requests])).toHaveLength(40);
    expect(model.summaries.length).toBeLessThanOrEqual(2);
  });

  test.each([
    ["a retry", { retry: 1 }, "server-error"],
    ["a resume", {}, "server-error"],
    ["a resend", {}, "context-too-long"],
  ])("goes on with %s from the middle of its summary", async (_, keys, code) => {
    const model = smallModel(8000, () => "yes");
    let count = 0;
    const stream = (request) => {
      if (++count === 4) throw new ProviderError(code, "No.", { unbilled: true });
      return model.stream(request);
    };
    const runtime = createRuntime({ providers: [{ ...model, stream }] });
    const earlier = numbered(200);
    const result = await runtime.run(talk(8000, keys), { task: "One?", earlier });
    assertOk(result.ok ? result : await runtime.resume(result.id));
    expect(numbersIn([...model.summaries, ...model.requests])).toEqual(earlier.map((_, n) => `#${n}#`));
  });

  test("that grows turn by turn has every message sent or summarised", async () => {
    const model = smallModel(4000, () => prose(400));
    const runtime = createRuntime({ providers: [model] });
    const source = await load(talk(4000));
    for (let turn = 0; turn < 60; turn++)
      assertOk(await runtime.run(source, { task: `REF-${turn} ${prose(300)}` }, { thread: "t" }));
    expect(new Set(sent(model.requests.at(-1)).match(/REF-\d+/g)).size).toBe(60);
    expect(model.summaries.length).toBeLessThan(12);
    expect(model.refusals).toBe(0);
  });

  test("goes on from the summary that a long loop made", async () => {
    const model = smallModel(8000, (request, n) => (n < 100 ? reads(100)(request, n) : "done"));
    const runtime = createRuntime({ providers: [model], tools: [page(2000)] });
    const source = talk(8000, { tools: ["page"], max_turns: 100 });
    await runtime.run(source, { task: "Read it all." }, { thread: "t" });
    const made = model.summaries.length;
    const { state } = await runtime.run(source, { task: "And?" }, { thread: "t" });
    expect([made > 0, model.summaries.length]).toEqual([true, made]);
    expect(state.chat[1].steps.map(({ calls }) => calls[0].result.length)).toEqual([
      2010,
      ...Array(98).fill(2000),
    ]);
    const [before, after] = model.requests.slice(-2).map(({ messages }) => messages);
    expect(after.slice(0, -2)).toEqual(before.slice(1));
  });

  test("keeps its summary through a child that shares it", async () => {
    const model = smallModel(8000, () => "yes");
    const { nodes, ...rest } = talk(8000);
    const source = {
      ...rest,
      nodes: { ...nodes, a: { type: "graph", share: ["chat"], nodes: { a: { ...nodes.a, prompt: "Hm?" } } } },
    };
    const runtime = createRuntime({ providers: [model] });
    for (const earlier of [old.slice(0, 30), []])
      assertOk(await runtime.run(source, { task: "x", earlier }, { thread: "t" }));
    expect([model.summaries.length, model.requests.length]).toEqual([1, 2]);
  });

  test("whose last message is the question keeps that whole", async () => {
    const model = smallModel(4000, () => "yes");
    const question = { role: "user", content: prose(7000, 999) };
    const earlier = [...old, question];
    assertOk(
      await createRuntime({ providers: [model] }).run(talk(4000, { prompt: undefined }), {
        task: "",
        earlier,
      }),
    );
    expect(model.requests[0].messages.at(-1)).toEqual(question);
    expect(model.refusals).toBe(0);
  });
});

test("a resident agent keeps its summary for its later visits", async () => {
  const model = smallModel(4000, () => prose(500));
  const a = { type: "agent", mode: "resident", prompt: "REF-{{ visit }}", next: "again" };
  const again = {
    type: "gate",
    default: "more",
    max_visits: 79,
    on_exhausted: "stop",
    next: { more: "a", stop: [] },
  };
  const source = graph({ a, again }, withContext(4000));
  assertOk(await createRuntime({ providers: [model] }).run(source, "x"));
  expect(new Set(sent(model.requests.at(-1)).match(/REF-\d+/g)).size).toBe(80);
  expect([model.refusals, model.summaries.length < 10]).toEqual([0, true]);
  expect(model.calls).toBeLessThanOrEqual(await mostCalls(source));
});

test.each([
  ["a one-off call", { system: "Be brief." }, undefined],
  ["a tool loop", { tools: ["page"] }, true],
  ["a history", { history: "chat" }, true],
  ["a map's shared system prompt", { each: { system: "Be brief." } }, "system"],
  ["a system prompt for each item", { each: { system: "Be {{ item }}." } }, undefined],
])("the prompt cache for %s", async (_, { each, ...keys }, expected) => {
  const model = provider(["ok"]);
  const agent = { type: "agent", prompt: "Go.", ...keys, ...each };
  const a = each ? { type: "map", over: [1, 2], each: agent } : agent;
  const source = graph({ a }, { ...onTestModel, state: chat, tools: { page: {} } });
  assertOk(await createRuntime({ providers: [model], tools: [page(1)] }).run(source, "x"));
  expect(model.requests[0].cache).toBe(expected);
});
