import { readFileSync } from "node:fs";
import { createRuntime, defineGraph, memoryStore } from "@graph/runtime";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { calls, folder, graph, latch, onTestModel, provider, sleep, tool, untilAborted } from "./support.ts";

const TASK = "{{ input.task }}";
const DRAFT = "A forbidden draft.";
const state = { chat: { type: "array", reduce: "messages", scope: "thread" }, draft: { type: "string" } };
const agent = (system, rest = {}) => ({ type: "agent", system, history: "chat", ...rest });
const reply = (rest = {}) => agent("reply", { prompt: TASK, ...rest });
const output = (value?, rest = {}) => ({ type: "output", ...(value && { value }), ...rest });
const times = (text, part) => text.split(part).length - 1;
const down = () => Promise.reject(new Error("Down."));

/** Why a strict vendor would refuse these messages. A summary is a user's message of its own, which providers join to the next. */
function faultsOf(messages) {
  const shape = messages.map(({ role, toolCalls = [] }) => role[0] + "c".repeat(toolCalls.length)).join("");
  const asked = messages.flatMap(({ toolCalls = [] }) => toolCalls.map(({ id }) => id));
  const isEmpty = ({ content, toolCalls, attachments }) => content === "" && !toolCalls && !attachments;
  return [
    !/^(u{1,2}(act|acctt)*a)*u{1,2}(act|acctt)*$/.test(shape) && `order ${shape}`,
    new Set(asked).size < asked.length && "an id twice",
    messages.some(isEmpty) && "an empty message",
    messages.some((each, at) => each.role === "user" && each.content === messages[at + 1]?.content) &&
      "doubled",
  ].filter(Boolean);
}

/** `script` has each agent's replies by its system prompt. */
function chat(nodes, script = {}, { tools = {}, make = (source) => source, ...options } = {}) {
  const world = { paid: 0 };
  const model = provider((request, signal) => {
    const next = script[request.system?.split(/\s/)[0]]?.shift() ?? "Fine.";
    return next === "hang" ? untilAborted(signal) : next;
  });
  const runtime = createRuntime({
    providers: [model],
    tools: [tool("refund", () => `receipt-${++world.paid}`), tool("moderate", () => ({ ok: false }))],
    ...options,
  });
  onTestFinished(() => expect(model.requests.flatMap(({ messages }) => faultsOf(messages))).toEqual([]));
  const source = (used) =>
    make(graph(used, { ...onTestModel, state, tools: { refund: {}, moderate: {}, ...tools } }));
  const say = (text, more = {}, used = nodes) => runtime.run(source(used), text, { thread: "t", ...more });
  async function told(settings = {}, more = {}) {
    const asking = { ask: agent("ask", { prompt: TASK, ...settings }) };
    expect((await say("Well?", more, asking)).error).toBeUndefined();
    return JSON.stringify(model.requests.at(-1).messages);
  }
  const asked = (count) =>
    vi.waitFor(() => expect(model.requests).toHaveLength(count), { interval: 2, timeout: 20_000 });
  return { world, model, runtime, say, told, asked };
}

describe("an answer", () => {
  const next = { pass: "done", block: "sorry" };
  const rules = {
    type: "gate",
    source: "{{ results.reply }}",
    rules: [{ contains: "forbidden", choice: "block" }],
    default: "pass",
  };
  const sorry = output("Sorry.");
  const done = output("{{ results.reply }}");
  const verdict = (text) => (text.includes("forbidden") ? "block" : "pass");
  const handlers = {
    judge: (_, { results }) => ({
      choice: verdict(results.reply),
      text: verdict(results.reply) === "pass" ? results.reply : "Sorry.",
    }),
    strict: (_, { results }) => (verdict(results.reply) === "pass" ? 1 : down()),
  };
  const checked = reply({ next: "check" });
  const shapes = {
    "a gate with rules": { reply: checked, check: { ...rules, next }, done, sorry },
    "a refusal with a template": {
      reply: checked,
      check: { ...rules, next },
      done,
      sorry: output("Not {{ input.task }}"),
    },
    "a second agent in its place": {
      reply: checked,
      check: { ...rules, next },
      done,
      sorry: agent("other", { prompt: "Say this kindly: {{ results.reply }}", next: "said" }),
      said: output(),
    },
    "a draft in the state": {
      reply: reply({ next: "check", set: { draft: "{{ result }}" } }),
      check: { ...rules, next },
      done: output("{{ state.draft }}"),
      sorry: output("Not {{ input.task }}"),
    },
    "code that chooses": { reply: reply({ next: "judge" }), judge: { type: "code", next }, done, sorry },
    "code that gives both texts": {
      reply: reply({ next: "judge" }),
      judge: { type: "code", next },
      done: output("{{ previous.text }}"),
      sorry: output("{{ previous.text }}"),
    },
    "code that throws": {
      reply: reply({ next: "strict" }),
      strict: { type: "code", next: "done", on_failure: { next: "sorry" } },
      done,
      sorry,
    },
    "outputs with when": {
      reply: reply({ next: ["done", "sorry"] }),
      done: { ...done, when: '!results.reply.contains("forbidden")' },
      sorry: { ...sorry, when: 'results.reply.contains("forbidden")' },
    },
    "a loop whose prompt quotes the draft": {
      reply: reply({
        prompt: "{{ input.task }} {{ state.draft }}",
        next: "check",
        set: { draft: "{{ result }}" },
      }),
      check: { ...rules, next: { pass: "done", block: "reply" }, max_visits: 2, on_exhausted: "pass" },
      done,
    },
    "a tool and then fail": {
      reply: reply({ next: "look" }),
      look: { type: "tool", tool: "moderate", with: { text: "{{ previous }}" }, next: "check" },
      check: { ...rules, next },
      done,
      sorry: output(undefined, { fail: "Blocked." }),
    },
    "a tool and then a refusal": {
      reply: reply({ next: "look" }),
      look: { type: "tool", tool: "moderate", with: { text: "{{ previous }}" }, next: "check" },
      check: { ...rules, next },
      done,
      sorry,
    },
  };
  test.each(Object.entries(shapes))("is told only if it gets past %s", async (_, nodes) => {
    const used = Object.fromEntries(Object.entries(handlers).filter(([id]) => id in nodes));
    const { say, told, runtime } = chat(nodes, { reply: ["A good answer.", DRAFT] }, { handlers: used });
    expect((await say("First")).output).toBe("A good answer.");
    await say("Second", { messageId: "m2" });
    const text = await told();
    expect(text).toMatch(/First.*A good answer.*Second/);
    expect(text).not.toContain("forbidden");
    await runtime.threads.rewind("t", "m2");
    expect(await told()).not.toContain("forbidden");
  });

  test("that is blocked leaves the file that it was about", async () => {
    const nodes = {
      ...shapes["a gate with rules"],
      reply: { ...checked, attach: ["data:image/png;base64,iVBORw0KGgo="] },
    };
    const { say, told } = chat(nodes, { reply: [DRAFT] });
    expect((await say("Look")).output).toBe("Sorry.");
    expect(times(await told(), "iVBORw0KGgo=")).toBe(1);
  });

  test("that the support chat's model blocks is not told, and its refund is", async () => {
    const example = new URL("../../../examples/support-chat/support-chat.graph.yaml", import.meta.url);
    const text = readFileSync(example, "utf8")
      .replace(/anthropic\/\S+/g, "test/model")
      .replace(/^limits:\n.*\n/m, "")
      .replace(/^ +run: .*\n/gm, "");
    const file = folder({
      "s.graph.yaml": text.replace(
        /^tools:\n(?: .*\n)+/m,
        "tools: { customer: { memory: facts }, order: {}, refund: { approve: true } }\n",
      ),
    })("s.graph.yaml");
    const allow = { choice: "allow", reason: "" };
    const model = provider([
      allow,
      calls(["transfer_to_billing"]),
      calls(["refund"]),
      DRAFT,
      { choice: "block", reason: "" },
      allow,
      "Yes.",
    ]);
    const runtime = createRuntime({
      providers: [model],
      tools: [tool("refund", () => "receipt-1"), tool("order", () => 0)],
    });
    await runtime.resume((await runtime.run(file, "Refund me", { thread: "t" })).id, { answer: "approve" });
    expect((await runtime.run(file, "Well?", { thread: "t" })).output).toBe("Yes.");
    expect(JSON.stringify(model.requests.at(-1))).toMatch(/Refund me.*receipt-1.*I cannot answer/);
    expect(JSON.stringify(model.requests.at(-1))).not.toContain("forbidden");
    expect(model.requests.flatMap(({ messages }) => faultsOf(messages))).toEqual([]);
  });

  test.each(
    Object.entries({
      "code that stores it": {
        reply: reply({ next: "store" }),
        store: { type: "code", next: "done" },
        done: output(),
      },
      "a gate between fixed outputs": {
        reply: checked,
        check: { ...rules, next },
        done: output("Thanks."),
        sorry,
      },
      "a gate whose ways both give it": {
        reply: checked,
        check: { ...rules, next },
        done,
        sorry: output("{{ results.reply.upperAscii() }}"),
      },
      "a second agent": { reply: reply({ next: "more" }), more: agent("more", { prompt: "Go on." }) },
    }),
  )("stays when it is followed by %s", async (_, nodes) => {
    const { say, told } = chat(
      nodes,
      { reply: [DRAFT] },
      { handlers: "store" in nodes ? { store: () => "Stored." } : {} },
    );
    expect((await say("Hello")).status).toBe("ok");
    expect(await told()).toContain(DRAFT);
  });

  test.each([
    ["more", 1],
    ["reject", 0],
  ])("that a person answers with %s is told %i times", async (choice, count) => {
    const ask = {
      type: "human",
      prompt: "{{ previous }}",
      next: { [choice]: "reply", quit: "done" },
      max_visits: 3,
      on_exhausted: "quit",
    };
    const { say, told, runtime } = chat({ reply: reply({ next: "ask" }), ask, done }, { reply: [DRAFT] });
    const { id } = await say("Hello");
    await runtime.resume(id, { answer: choice });
    expect((await runtime.resume(id, { answer: "quit" })).output).toBe("Fine.");
    expect(times(await told(), DRAFT)).toBe(count);
  });
});

describe("a message", () => {
  const CARD = "My card is 4111 1111";
  const redacted = {
    redact: { type: "code", next: "reply" },
    reply: reply({ prompt: "{{ results.redact }}" }),
  };
  const late = { ...redacted, reply: { ...redacted.reply, pause: "before" } };
  test.each([
    ["a guard that throws", { guard: { type: "code", next: "reply" }, reply: reply() }, { guard: down }],
    ["a redactor that throws", redacted, { redact: down }],
    ["a redactor whose agent never began", late, { redact: () => "My card is ****" }],
    [
      "a tool that waits",
      {
        look: { type: "tool", tool: "moderate", with: { text: TASK }, pause: "before", next: "reply" },
        reply: reply(),
      },
      {},
    ],
    [
      "a guard beside the agent that has not decided",
      {
        guard: { type: "human", prompt: TASK, next: { pass: "ok", block: "no" } },
        ok: { type: "transform", value: 1 },
        no: output(undefined, { fail: "No." }),
        reply: reply(),
      },
      {},
    ],
  ])("does not get past %s", async (_, nodes, handlers) => {
    const { say, told, runtime } = chat(
      nodes,
      {},
      {
        handlers,
        make: (source) => ("ok" in source.nodes ? { ...source, start: ["guard", "reply"] } : source),
      },
    );
    await runtime.cancel((await say(CARD)).id);
    expect((await runtime.threads.get("t")).messages[0]).toMatchObject({ content: CARD, isWithheld: true });
    expect(await told()).not.toContain("4111");
  });

  test.each([
    ["pass", 1],
    ["block", 0],
  ])("that is interrupted waits for its guard to say %s", async (choice, count) => {
    const started = latch();
    const store = memoryStore();
    const events = vi.spyOn(store, "events");
    const guard = async () => {
      events.mockClear();
      started.open();
      // The interrupt has begun once it reads the journal.
      while (events.mock.calls.length < 2) await sleep(1);
      return { choice };
    };
    const nodes = {
      guard: { type: "code", next: { pass: "reply", block: "no" } },
      reply: reply({ next: "done" }),
      done: output(),
      no: output("No."),
    };
    const { say, told } = chat(nodes, { reply: ["hang"] }, { store, handlers: { guard } });
    const first = say("My order is 1042");
    await started.opened;
    expect(times(await told({}, { onBusy: "interrupt" }), "1042")).toBe(count);
    expect((await first).status).toBe(count ? "cancelled" : "ok");
  });

  const look = (next) => ({ type: "tool", tool: "moderate", with: { text: TASK }, next });
  test.each([
    [
      "refuses it",
      {
        look: look("check"),
        check: { type: "gate", pinned: "block", next: { pass: "reply", block: "no" } },
        reply: reply({ next: "done" }),
        done: output(),
        no: output("No."),
      },
    ],
    ["redacts it", { look: look("reply"), reply: reply({ prompt: "{{ results.look }}" }) }],
  ])("is not told among the calls of a guard that %s", async (_, nodes) => {
    const { say, told, runtime } = chat(nodes, { reply: [new Error("Down.")] });
    await told({}, { messageId: "m1" });
    await say(CARD);
    expect(await told()).not.toContain("4111");
    await runtime.threads.rewind("t", "m1");
    const text = await told();
    expect(text).toContain("moderate");
    expect(text).not.toContain("4111");
  });

  test("keeps its file in a turn that fails", async () => {
    const picture = "data:image/png;base64,iVBORw0KGgo=";
    const { say, told } = chat({ reply: reply({ attach: [picture] }) }, { reply: [new Error("Down.")] });
    expect((await say("Look")).status).toBe("failed");
    expect(times(await told(), "iVBORw0KGgo=")).toBe(1);
  });
});

describe.each([
  ["a file", (source) => source],
  ["defineGraph", ({ graph: _, ...source }) => defineGraph(source)],
])("a refund after a handoff, in %s,", (_, make) => {
  const nodes = {
    triage: agent("triage", { prompt: TASK, handoff: true, next: { billing: "billing", default: "said" } }),
    billing: agent("billing", { tools: ["refund"], keep_last: 1, next: "done" }),
    said: output("{{ previous.text }}"),
    done: output(),
  };
  const desk = (after, options = {}) =>
    chat(
      nodes,
      {
        triage: [calls(["transfer_to_billing"]), calls(["transfer_to_billing"])],
        billing: [calls(["refund"]), ...after],
      },
      { make, ...options },
    );
  const once = (text) =>
    expect([times(text, "Refund me"), times(text, "receipt-1"), times(text, "transfer")]).toEqual([1, 1, 0]);

  test("is told once after a failure, a resume and a fork", async () => {
    const { say, told, runtime, world } = desk([new Error("Down.")]);
    const { id } = await say("Refund me");
    once(await told());
    expect((await runtime.resume(id)).status).toBe("ok");
    once(await told());
    expect((await runtime.fork(id, { from: "done" })).status).toBe("ok");
    once(await told());
    expect(world.paid).toBe(1);
  });

  test("is told after an interrupt, whatever keep_last or a rewind leaves out", async () => {
    const { say, told, runtime, asked } = desk(["hang"]);
    const first = say("Refund me", { messageId: "m1" });
    await asked(3);
    await say("Hello?", { onBusy: "interrupt" });
    expect((await first).status).toBe("cancelled");
    once(await told());
    for (const keep_last of [0, 1, 9]) expect(times(await told({ keep_last }), "receipt-1")).toBe(1);
    await runtime.threads.rewind("t", "m1");
    expect(times(await told({ keep_last: 0 }), "receipt-1")).toBe(1);
  });

  test("is told after a failure, whatever a summary leaves out", async () => {
    const { say, told } = desk([new Error("Down.")]);
    await say("Refund me");
    for (let turn = 0; turn < 12; turn++) await say("Long. ".repeat(300), {}, { reply: reply() });
    for (let turn = 0; turn < 2; turn++)
      expect(times(await told({ max_context_tokens: 4000 }), "receipt-1")).toBe(1);
  });

  test("is rejected by an interrupt while it waits for approval", async () => {
    const { say, told, world } = desk([], { tools: { refund: { approve: true } } });
    expect((await say("Refund me")).status).toBe("paused");
    expect(await told({}, { onBusy: "interrupt" })).toMatch(/Refund me.*refund.*reject/i);
    expect(world.paid).toBe(0);
  });
});

test("a tool's writes and a node that is passed over leave a kept turn as it is, and a resume writes once", async () => {
  const nodes = {
    skip: { type: "transform", value: 1, when: "input.task == ''", next: "reply" },
    reply: reply({ tools: ["refund"] }),
  };
  const paid = { type: "number", reduce: "sum", scope: "thread" };
  const { say, told, runtime } = chat(
    nodes,
    { reply: [calls(["refund"]), new Error("Down.")] },
    {
      tools: { refund: { writes: "paid", run: (_, { update }) => update({ paid: 1 }) ?? "receipt-1" } },
      make: ({ graph: _, ...source }) => defineGraph({ ...source, state: { ...state, paid } }),
    },
  );
  const { id } = await say("Refund me");
  expect(await told()).toMatch(/Refund me.*receipt-1/);
  expect((await runtime.threads.get("t")).state.paid).toBe(0);
  await runtime.resume(id);
  expect((await runtime.threads.get("t")).state.paid).toBe(1);
});

test("a run that is cancelled with no replay leaves its turn", async () => {
  const store = Object.assign(memoryStore(), { close() {} });
  const nodes = {
    reply: reply({ tools: ["refund"], next: "work" }),
    work: { type: "code", pause: "before" },
  };
  const { id } = await chat(
    nodes,
    { reply: [calls(["refund"]), DRAFT] },
    { store, handlers: { work: () => 0 } },
  ).say("Refund me");
  const { runtime, told } = chat(nodes, {}, { store });
  // A result for a visit that never began.
  const lease = await store.acquire(id);
  await store.append(lease, (await store.get(id)).length, [
    { event: "result", at: 0, node: "work", task: 99, visit: 9, value: 0 },
  ]);
  await store.release(lease);
  await runtime.cancel(id).catch(() => {});
  expect(await store.events(id)).toContainEqual(expect.objectContaining({ event: "cancel", isForced: true }));
  const text = await told();
  expect(text).toMatch(/Refund me.*receipt-1.*was cancelled/);
  expect(text).not.toContain("forbidden");
});

describe("facts", () => {
  const tools = { facts: { memory: "customer" } };
  const using = (name, args) => ({ use: { type: "tool", tool: `facts.${name}`, with: args } });

  test("outlive a rewind and their thread, and another graph finds them", async () => {
    const script = { reply: [calls(["facts__save", { fact: "Likes tea." }])] };
    const { say, runtime } = chat({ reply: reply({ tools: ["facts"] }) }, script, { tools });
    await say("I like tea", { messageId: "m1" });
    await runtime.threads.rewind("t", "m1");
    await runtime.threads.delete("t");
    const other = graph(using("search", {}), { name: "other", tools });
    expect((await runtime.run(other, "")).output.facts).toMatchObject([{ fact: "Likes tea." }]);
    expect((await runtime.run(other, "", { namespace: "else" })).output.total).toBe(0);
  });

  test("are not gone through for a save", async () => {
    const runtime = createRuntime();
    const each = { type: "tool", tool: "facts.save", with: { fact: "Fact {{ input.task }} {{ index }}" } };
    const fill = graph({ all: { type: "map", over: Array(300).fill(0), max_items: 300, each } }, { tools });
    await runtime.run(fill, "a");
    const spies = (["keys", "values", "freeze"] as const).map((name) => vi.spyOn(Object, name));
    await runtime.run(graph(using("save", { fact: "One more." }), { tools }), "");
    const seen = spies.flatMap(({ mock }) => mock.calls.map(([value]) => value));
    vi.restoreAllMocks();
    const isAllFacts = (value) => Object.values(value ?? {}).filter((member) => member?.fact).length > 200;
    expect(seen.filter(isAllFacts)).toHaveLength(0);
    expect((await runtime.run(graph(using("search", {}), { tools }), "")).output.total).toBe(301);
  });
});
