import { writeFileSync } from "node:fs";
import { createRuntime, memoryStore, visibilityOf } from "@graph/runtime";
import { runTests, testFromRun } from "@graph/runtime/testing";
import { bounds, check } from "@graph/spec";
import { describe, expect, test } from "vitest";
import { cluster } from "./hosts.ts";
import { calls, folder, graph, onTestModel, provider, recorder, tool } from "./support.ts";

const TASK = "{{ input.task }}";
const state = { chat: { type: "array", reduce: "messages", scope: "thread" } };
const agent = (system, rest = {}) => ({ type: "agent", system, history: "chat", ...rest });
const triage = (rest = {}) =>
  agent("triage", {
    prompt: TASK,
    handoff: true,
    default: "answered",
    next: { billing: { to: "billing", description: "Refunds." }, tech: "tech", answered: "said" },
    ...rest,
  });
const support = (first = {}, billing = {}, nodes = {}, rest = {}) =>
  graph(
    {
      triage: triage(first),
      billing: agent("billing", { next: "done", ...billing }),
      tech: agent("tech", { next: "done" }),
      said: { type: "output", value: "{{ previous.text }}" },
      done: { type: "output" },
      ...nodes,
    },
    { ...onTestModel, state, tools: { look: {} }, ...rest },
  );

const saying = (text, ...names) =>
  async function* () {
    yield { type: "text", text };
    for (const name of names) yield { type: "tool_call", id: `id_${name}`, name, args: {} };
    yield { type: "finish", reason: "tool_calls", usage: { inputTokens: 1, outputTokens: 1 } };
  };
const TO_BILLING = calls(["transfer_to_billing"]);
const lines = (messages) => messages.map(({ role, content }) => `${role}: ${content}`);

async function play(source, replies, options = {}) {
  const [model, heard, looked] = [provider(replies), recorder(), []];
  const runtime = cluster().runtimeWith({ providers: [model], tools: [tool("look", () => looked.push(1))] });
  const result = await runtime.run(source, "Refund me", { thread: "t", ...heard, ...options });
  return { result, requests: model.requests, heard, looked, runtime };
}

describe("handoff", () => {
  test("a plain answer takes the default, in one call that offers the other choices", async () => {
    const { result, requests, heard } = await play(support(), ["Hello."]);
    expect(result.output).toBe("Hello.");
    expect(heard.named("result", "triage")[0].value).toEqual({ choice: "answered", text: "Hello." });
    expect(requests).toHaveLength(1);
    expect(requests[0].output).toBeUndefined();
    expect(requests[0].tools).toMatchObject([
      { name: "transfer_to_billing", description: expect.stringContaining("Refunds.") },
      { name: "transfer_to_tech" },
    ]);
    expect(lines(requests[0].messages)).toEqual(["user: Refund me"]);
  });

  const NOTE = expect.stringMatching(/^user: \[The conversation has been handed over/);
  test.each([
    [undefined, "", [], []],
    [TASK, "", [], []],
    ["Be brief.", "", ["user: Be brief."], ["user: Be brief."]],
    [undefined, "Wait.", ["assistant: Wait.", NOTE], ["assistant: Wait."]],
    [TASK, "Wait.", ["assistant: Wait.", NOTE], ["assistant: Wait."]],
    ["Be brief.", "Wait.", ["assistant: Wait.", "user: Be brief."], ["assistant: Wait.", "user: Be brief."]],
  ])(
    "with the prompt %j after the words %j, the next agent sees it all once",
    async (prompt, words, sent, kept) => {
      for (const keep_last of [undefined, 0]) {
        const source = support({}, { prompt, keep_last });
        const { result, requests, heard } = await play(source, [
          saying(words, "transfer_to_billing"),
          "Paid.",
        ]);
        expect(heard.named("result", "triage")[0].value).toEqual({ choice: "billing", text: words });
        expect(lines(requests[1].messages)).toEqual(["user: Refund me", ...sent]);
        expect(lines(result.state.chat)).toEqual(["user: Refund me", ...kept, "assistant: Paid."]);
        expect(JSON.stringify([requests[1].messages, result.state.chat])).not.toContain("transfer_to");
        expect(heard.named("tool_call")).toEqual([]);
      }
    },
  );

  test("the same words in the next turn are a new message", async () => {
    const source = support({}, { prompt: TASK, keep_last: 1 });
    const { runtime, requests } = await play(source, (_request, _signal, at) =>
      at % 2 ? "Paid." : TO_BILLING,
    );
    await runtime.run(source, "Refund me", { thread: "t" });
    const { state } = await runtime.run(source, "Refund me", { thread: "t" });
    expect(state.chat).toHaveLength(6);
    expect(lines(requests[5].messages)).toEqual(["user: Refund me", "assistant: Paid.", "user: Refund me"]);
  });

  test("it reaches an agent in a child graph, behind another node", async () => {
    const inner = {
      type: "graph",
      share: ["chat"],
      nodes: { a: agent("billing", { prompt: TASK }) },
      next: "done",
    };
    const nodes = { billing: { type: "transform", value: 1, next: "inner" }, inner };
    const { requests, result } = await play(support({}, {}, nodes), [TO_BILLING, "Paid."]);
    expect(lines(requests[1].messages)).toEqual(["user: Refund me"]);
    expect(lines(result.state.chat)).toEqual(["user: Refund me", "assistant: Paid."]);
  });

  const attach = "data:image/png;base64,iVBORw0KGgo=";
  test.each([
    ["", {}],
    ["Wait.", {}],
    ["", { prompt: TASK, attach }],
    ["Wait.", { prompt: TASK, attach }],
    ["", { prompt: "Be brief." }],
  ])("an attachment is sent once after %j to %j, and in the next turn too", async (words, billing) => {
    const replies = [saying(words, "transfer_to_billing"), "Paid."];
    const { requests, runtime } = await play(support({ attach }, billing), replies);
    await runtime.run(support(), "Thanks", { thread: "t" });
    for (const { messages } of requests)
      expect(messages.flatMap(({ attachments = [], content }) => attachments.map(() => content))).toEqual([
        "Refund me",
      ]);
  });

  test.each(["", "Wait."])(
    "tools beside it run, even on the last turn, and the first of two counts (%j)",
    async (words) => {
      const reply = saying(words, "transfer_to_billing", "look", "transfer_to_tech");
      const { result, requests, looked } = await play(
        support({ tools: ["look"], max_turns: 1 }, { tools: ["look"] }),
        [reply, "Paid."],
      );
      expect([result.output, looked, requests[1].system]).toEqual(["Paid.", [1], "billing"]);
      expect(requests[1].messages.slice(1, 3)).toMatchObject([
        { content: "", toolCalls: [{ id: "id_look", name: "look" }] },
        { role: "tool", callId: "id_look", content: "1" },
      ]);
      expect(lines(requests[1].messages.slice(3))).toEqual(words ? ["assistant: Wait.", NOTE] : []);
    },
  );

  test("a call beside it waits for its approval, and a resume repeats nothing", async () => {
    const source = support({ tools: ["look"] }, { prompt: TASK }, {}, { tools: { look: { approve: true } } });
    const replies = [calls(["transfer_to_billing"], ["look"]), new Error("Down."), "Paid."];
    const { result, runtime, requests, looked } = await play(source, replies);
    expect([result.status, looked]).toEqual(["paused", []]);
    expect((await runtime.resume(result.id, { answers: { [result.waiting[0].id]: "approve" } })).status).toBe(
      "failed",
    );
    const { output, state } = await runtime.resume(result.id);
    expect([output, looked, requests.length]).toEqual(["Paid.", [1], 3]);
    expect(requests[2].messages).toEqual(requests[1].messages);
    expect(state.chat.filter(({ role }) => role === "user")).toHaveLength(1);
  });

  test.each(["", "Wait."])(
    "a turn that fails after it (%j) is kept once, and so is one that is rewound",
    async (words) => {
      const source = support({ attach, tools: ["look"] }, { prompt: TASK });
      const handoff = saying(words, "transfer_to_billing");
      const replies = [handoff, new Error("Down."), "Paid.", "Welcome.", handoff, "Paid again."];
      const { result, runtime, requests } = await play(source, replies, { messageId: "m1" });
      const asked = (messages) =>
        messages.filter(({ content }) => JSON.stringify(content).includes("Refund me"));
      expect(asked((await runtime.threads.get("t")).messages)).toHaveLength(1);

      expect((await runtime.resume(result.id)).output).toBe("Paid.");
      expect(requests[2].messages).toEqual(requests[1].messages);
      await runtime.run(support(), "Thanks", { thread: "t" });
      await runtime.threads.rewind("t", "m1");
      await runtime.run(source, "Refund me", { thread: "t", messageId: "m1" });
      expect(requests).toHaveLength(6);
      for (const { messages } of requests) expect(asked(messages)).toMatchObject([{ attachments: [{}] }]);
      expect(lines((await runtime.threads.get("t")).messages)).toEqual([
        "user: Refund me",
        ...(words ? ["assistant: Wait."] : []),
        "assistant: Paid again.",
      ]);
    },
  );

  test("agents that hand back and forth stop at max_visits", async () => {
    const source = support(
      { max_visits: 2, on_exhausted: "tech" },
      { prompt: TASK, handoff: true, default: "answered", next: { back: "triage", answered: "said" } },
    );
    const { result, requests } = await play(source, ({ system }) =>
      system === "tech"
        ? "Sorry."
        : saying(`From ${system}.`, system === "triage" ? "transfer_to_billing" : "back"),
    );
    expect(result.output).toBe("Sorry.");
    expect(requests.map(({ system }) => system).join()).toBe("triage,billing,triage,billing,tech");
    for (const { messages } of requests) {
      expect(lines(messages).filter((line) => line === "user: Refund me")).toHaveLength(1);
      expect(messages.at(-1).role).toBe("user");
    }
  });

  test("a resident agent is not shown its earlier handoff as a call", async () => {
    const own = { history: undefined, prompt: TASK };
    const source = support({ ...own, mode: "resident", on_exhausted: "tech" }, { ...own, next: "triage" });
    const { requests } = await play(source, [saying("Wait.", "transfer_to_billing"), "Paid.", "Bye."]);
    expect(requests[2].messages[1]).toEqual({ role: "assistant", content: "Wait." });
    expect(requests[2].messages).toHaveLength(3);
  });

  test("a call of no choice fails, and a retry asks again", async () => {
    const replies = [saying("Wait.", "transfer_to_sales"), "Hello."];
    const { error } = (await play(support(), replies)).result;
    expect(error).toMatchObject({
      code: "invalid-output",
      message: expect.stringContaining("transfer_to_tech"),
    });
    expect((await play(support({ retry: 1 }), replies)).result.output).toBe("Hello.");
  });

  test("a tool that has a choice's name stays a tool", async () => {
    const source = support({ tools: ["look"], next: { look: "billing", tech: "tech", answered: "said" } });
    const { result, looked } = await play(source, [calls(["look"]), calls(["transfer_to_look"]), "Paid."]);
    expect([result.output, looked]).toEqual(["Paid.", [1]]);
  });

  test.each([
    [{ triage: "Hello." }, "Hello."],
    [{ triage: { choice: "answered", text: "Hello." } }, "Hello."],
    [{ triage: "tech", tech: "Fixed." }, "Fixed."],
    [{ triage: { choice: "billing" }, billing: "Paid." }, "Paid."],
    [{ triage: { $tool_calls: [{ name: "transfer_to_tech" }] }, tech: "Fixed." }, "Fixed."],
  ])("the mock script %j plays it", async (mock, output) => {
    expect((await play(support(), [], { mock })).result.output).toBe(output);
  });

  test.each([
    [[calls(["facts__search"]), saying("Wait.", "transfer_to_billing", "look"), "Paid."]],
    [["billing"]],
  ])("a run becomes a graph test that passes", async (replies) => {
    const tools = { look: {}, facts: { memory: "customer" } };
    const at = folder({ "x.graph.yaml": support({ tools: ["look", "facts"] }, {}, {}, { tools }) });
    const store = memoryStore();
    const runtime = createRuntime({ store, providers: [provider(replies)], tools: [tool("look", () => 1)] });
    expect((await runtime.run(at("x.graph.yaml"), "go", { id: "r" })).status).toBe("ok");
    const { file, text, problems } = await testFromRun(store, "r", { file: at("x.test.yaml") });
    expect(problems).toEqual([]);
    writeFileSync(file, text);
    expect(await runTests(file)).toMatchObject({ ok: true, passed: 1 });
  });

  test("a text file that only the next agent attaches brings no second prompt", async () => {
    const at = folder({
      "x.graph.yaml": support({}, { prompt: TASK, attach: "rules.txt" }),
      "rules.txt": "No refunds.",
    });
    const { requests } = await play(at("x.graph.yaml"), [TO_BILLING, "No."]);
    expect(lines(requests[1].messages)).toEqual([
      "user: Refund me",
      expect.stringMatching(/^(?!.*Refund me).*No refunds/s),
    ]);
  });

  test("the bounds count one call, and cover the choices as tools", async () => {
    const next = Object.fromEntries(
      Array.from({ length: 40 }, (_, at) => [`c${at}`, { to: [], description: "é".repeat(200) }]),
    );
    const source = graph(
      { a: { type: "agent", prompt: "Hi", handoff: true, default: "c0", max_tokens: 5, next } },
      onTestModel,
    );
    const most = bounds((await check(source)).plan);
    const { requests } = await play(source, ["Hello."]);
    expect(most.modelCalls).toBe(1);
    expect(most.tokens).toBeGreaterThan(Buffer.byteLength(JSON.stringify(requests[0].tools)));
    expect((await play(source, ["Hello."], { limits: { maxTokens: most.tokens } })).result.status).toBe("ok");
  });

  test("a dry run takes the default", async () => {
    expect((await play(support(), [], { dryRun: true })).result).toMatchObject({
      status: "ok",
      output: "(triage)",
    });
  });

  test.each([
    [{ default: undefined }, "missing-key", /needs a "default".*billing, tech, answered/],
    [{ default: "answerd" }, "unknown-name", /Did you mean "answered"/],
    [{ output: { a: "string" } }, "conflicting-keys", /Remove "output"/],
    [{ handoff: undefined }, "conflicting-keys", /goes with "handoff: true"/],
    [{ next: ["billing", "tech", "said"] }, "missing-key", /needs a "next" that maps/],
    [{ tools: ["transfer_to_tech"] }, "conflicting-keys", /offered as a tool of this name/],
    [{ set: { chat: "{{ result.reason }}" } }, "unknown-name", /reason/],
    [
      { next: { billing: "billing", tech: "tech", again: "triage", answered: "said" } },
      "unbounded-loop",
      /./,
    ],
  ])("the checker refuses %j", async (keys, code, message) => {
    const { diagnostics } = await check(JSON.parse(JSON.stringify(support(keys))));
    expect(diagnostics).toContainEqual(
      expect.objectContaining({ code, message: expect.stringMatching(message) }),
    );
  });
});

describe("public", () => {
  const guard = {
    type: "gate",
    rules: [{ contains: "secret", choice: "no" }],
    default: "ok",
    next: { ok: "checked", no: [] },
  };
  const guarded = { guard, checked: { type: "output", value: "{{ results.billing }}" } };
  const judge = { type: "gate", history: "chat", prompt: "Is it fine?", next: { yes: "tech", no: [] } };

  test.each([
    ["go to the output", support({}, { tools: ["look"] }), ["triage", "billing"]],
    ["go to a guard", support({}, { next: "guard" }, guarded), ["triage"]],
    [
      "are public before a guard",
      support({}, { next: "guard", public: true }, guarded),
      ["triage", "billing"],
    ],
    ["are not public", support({ public: false }, { public: false }), []],
    [
      "are not public by default",
      support({}, { public: true }, {}, { defaults: { model: "test/m", public: false } }),
      ["billing"],
    ],
    ["may be written again", support({ retry: 1 }, { fallback_models: ["test/other"] }), []],
    ["another agent rewrites", support({}, { prompt: "Tidy {{ previous.text }}" }), ["billing"]],
    [
      "a model may judge",
      support({ next: { billing: "billing", tech: "judge", answered: "said" } }, {}, { judge }),
      ["billing"],
    ],
  ])("tokens of agents that %s", async (_, source, expected) => {
    const model = provider([saying("Wait.", "transfer_to_billing"), "Paid."]);
    const runtime = cluster().runtimeWith({ providers: [model], tools: [tool("look", () => 1)] });
    const tokens = [];
    for await (const event of runtime.stream(source, "Refund me"))
      if (event.event === "token") tokens.push(event);
    expect(tokens).toHaveLength(2);
    expect(tokens.filter((token) => token.public).map(({ node }) => node)).toEqual(expected);
  });

  test("only public: false hides tool calls, also those of the nodes inside", async () => {
    const inner = {
      type: "graph",
      public: false,
      nodes: { a: { type: "tool", tool: "look" } },
      next: "done",
    };
    const { runtime, result } = await play(support({}, { next: "inner" }, { inner }), ["Hello."]);
    const plan = await runtime.plan(result.id);
    expect(["billing", "inner/a"].map((path) => visibilityOf(plan, path).approvals)).toEqual([true, false]);
  });
});

describe("a memory of facts", () => {
  const using = (name, rest = {}, memory = "customer") =>
    graph(
      {
        it: {
          type: "tool",
          tool: `facts.${name}`,
          with: { [{ save: "fact", search: "query", forget: "id" }[name]]: TASK },
        },
      },
      { name, tools: { facts: { memory } }, ...rest },
    );
  const talker = (keys = {}, entry = {}) =>
    graph(
      { a: { type: "agent", prompt: TASK, tools: ["facts"], ...keys } },
      { ...onTestModel, tools: { facts: { memory: "customer", ...entry } } },
    );
  const found = async (runtime, query = "", options = {}) =>
    (await runtime.run(using("search"), query, options)).output.facts.map(({ fact }) => fact);
  const SAVE = calls(["facts__save", { fact: "Likes tea." }]);

  test("a model saves, finds and forgets, and graphs that name the memory share it within a namespace", async () => {
    const model = provider([SAVE, calls(["facts__search", { query: "tea" }]), "Noted."]);
    const runtime = cluster().runtimeWith({ providers: [model] });
    await runtime.run(talker({}, { description: "Keep tastes." }), "Hi", { namespace: "ada" });
    expect(model.requests[0].tools.map(({ name }) => name)).toEqual([
      "facts__save",
      "facts__search",
      "facts__forget",
    ]);
    expect(model.requests[0].tools[0].description).toMatch(/^Saves .* Keep tastes\.$/);
    const [{ id, fact }] = JSON.parse(model.requests[2].messages.at(-1).content).facts;
    expect(fact).toBe("Likes tea.");

    expect(await found(runtime, "", { namespace: "ada" })).toEqual(["Likes tea."]);
    expect(await found(runtime, "", { namespace: "bob" })).toEqual([]);
    expect((await runtime.run(using("search", {}, "other"), "", { namespace: "ada" })).output.total).toBe(0);
    expect((await runtime.run(using("forget"), id, { namespace: "bob" })).error.code).toBe(
      "invalid-arguments",
    );
    await runtime.run(using("forget"), id, { namespace: "ada" });
    await runtime.prune();
    expect(await found(runtime, "tea", { namespace: "ada" })).toEqual([]);
  });

  test("runs at once lose no fact and double none, and a search gives the best twenty", async () => {
    const { runtimeWith } = cluster();
    const runtimes = [runtimeWith({}), runtimeWith({})];
    await runtimes[0].run(using("save"), "The user is allergic to nuts.");
    await runtimes[0].run(using("save"), "住在北京");
    await Promise.all(
      Array.from({ length: 60 }, (_, at) =>
        runtimes[at % 2].run(using("save"), `The user has order ${at >> 1}${at % 2 ? "." : ""}`),
      ),
    );
    const { facts, total } = (await runtimes[1].run(using("search"), "the user's allergies")).output;
    expect([facts.length, total, facts[0].fact]).toEqual([20, 32, "The user is allergic to nuts."]);
    expect((await found(runtimes[0], "北京"))[0]).toBe("住在北京");
    expect((await runtimes[0].run(using("save"), "x".repeat(1001))).error.code).toBe("invalid-arguments");
  });

  test("a forgotten fact comes back with no retry, resume or fork", async () => {
    const forgetting = async () => {
      await runtime.run(using("forget"), "likes tea");
      return "Not JSON.";
    };
    const steps = [
      () => SAVE,
      forgetting,
      () => SAVE,
      () => new Error("Down."),
      () => calls(["facts__search"]),
      () => ({ ok: true }),
    ];
    const model = provider((_request, _signal, at) => steps[Math.min(at, 5)]());
    const runtime = cluster().runtimeWith({ providers: [model] });
    const source = talker({ output: { ok: "boolean" }, repairs: 0, retry: 1, next: "b" });
    source.nodes.b = { type: "output" };
    const { id, status } = await runtime.run(source, "Hi");
    expect(status).toBe("failed");
    expect((await runtime.resume(id)).status).toBe("ok");
    expect(JSON.parse(model.requests[5].messages.at(-1).content).total).toBe(0);
    expect((await runtime.fork(id, { from: "b" })).status).toBe("ok");
    expect(await found(runtime)).toEqual([]);

    await runtime.run(using("save"), "Likes tea.");
    expect(await found(runtime)).toEqual(["Likes tea."]);
  });

  test.each([
    [talker({ tools: ["facts.sav"] }), /no tool "sav". Did you mean "save"/],
    [talker({}, { only: ["find"] }), /no tool "find".*search/],
    [talker({}, { input: { a: "string" } }), /takes no "input"/],
    [talker({}, { plugin: "other" }), /one source/],
    [talker({}, { memory: "{{ input.task }}" }), /a name of up to 200/],
  ])("the checker refuses a mistake in it", async (source, message) => {
    expect((await check(source)).diagnostics[0].message).toMatch(message);
  });

  test("mock and dry runs neither read nor write real facts", async () => {
    const runtime = cluster().runtimeWith({});
    await runtime.run(using("save"), "Real.");
    for (const [options, left] of [
      [{ mock: {} }, ["Made up."]],
      [{ dryRun: true }, []],
    ]) {
      await runtime.run(using("forget"), "Real.", options);
      expect((await runtime.run(using("save"), "Made up.", options)).status).toBe("ok");
      expect(await found(runtime, "", options)).toEqual(left);
    }
    expect(await found(runtime)).toEqual(["Real."]);
  });
});
