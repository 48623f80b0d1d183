import { createRuntime, memoryStore, run } from "@graph/runtime";
import { check } from "@graph/spec";
import { expect, test } from "vitest";
import { calls, graph, latch, onTestModel, provider, tool } from "./support.ts";

const state = { notes: { type: ["string"], reduce: "append" }, count: { type: "integer", default: 0 } };
const tools = { note: { writes: "notes" }, bump: { writes: ["count"] } };
const graphOf = (nodes, rest = {}) => graph(nodes, { ...onTestModel, state, tools, ...rest });
const agent = (keys = {}) => ({ type: "agent", prompt: "Go", tools: ["note", "bump"], ...keys });

function notebook() {
  const ran = [];
  const note = tool("note", ({ text }, { update }) => {
    ran.push(text);
    update({ notes: [text] });
    if (text === "bad") throw new Error("No.");
  });
  const bump = tool("bump", async (_, context) => {
    const { count } = context.state;
    await new Promise(setImmediate);
    context.update({ count: count + 1 });
  });
  return { ran, tools: [note, bump] };
}
const noting = (...texts) => calls(...texts.map((text) => ["note", { text }]));
const scripted = (...replies) => [provider(replies)];

test("calls in one turn write in their order, whichever ends first, and one that throws writes nothing", async () => {
  const second = latch();
  const {
    tools: [note, bump],
  } = notebook();
  const slow = tool("note", async (args, context) => {
    if (args.text === "a") await second.opened;
    else setImmediate(second.open);
    return note.run(args, context);
  });
  const result = await run(graphOf({ work: agent({ set: { notes: "{{ result }}" } }) }), "go", {
    tools: [slow, bump],
    providers: scripted(noting("a", "bad", "b"), "end"),
  });
  expect(result.state.notes).toEqual(["a", "b", "end"]);
});

test("calls that replace a field each see the last, in one turn and across turns", async () => {
  const providers = scripted(calls(["bump"], ["bump"], ["bump"]), calls(["bump"]), "end");
  const result = await run(graphOf({ work: agent() }), "go", { tools: notebook().tools, providers });
  expect(result.state.count).toBe(4);
});

test.each([
  ["approve", ["a", "b", "c"]],
  ["reject", ["a", "c"]],
])("another runtime that is told to %s has each finished call's writes once", async (answer, notes) => {
  const { ran, ...book } = notebook();
  const options = { ...book, store: memoryStore(), providers: scripted(noting("a", "b", "c"), "end") };
  const asking = { ...tools, note: { writes: "notes", approve: "args.text == 'b'" } };
  const paused = await createRuntime(options).run(graphOf({ work: agent() }, { tools: asking }), "go");
  expect([paused.status, paused.state.notes]).toEqual(["paused", []]);
  const result = await createRuntime(options).resume(paused.id, { answer });
  expect(result.state.notes).toEqual(notes);
  expect(ran.toSorted()).toEqual(notes);
});

test("a resume after a failure and a fork keep the writes once", async () => {
  const { ran, ...book } = notebook();
  const runtime = createRuntime({ ...book, providers: scripted(noting("a"), new Error("Down."), "end") });
  const nodes = { work: agent({ next: "last" }), last: { type: "output", value: "{{ state.notes }}" } };
  const failed = await runtime.run(graphOf(nodes), "go");
  expect([failed.status, failed.state.notes]).toEqual(["failed", []]);
  expect((await runtime.resume(failed.id)).output).toEqual(["a"]);
  expect((await runtime.fork(failed.id, { from: "last" })).output).toEqual(["a"]);
  expect(ran).toEqual(["a"]);
});

test("a retry that makes a call again has its writes once, ahead of the handler's", async () => {
  const { ran, ...book } = notebook();
  const work = async (_, context) => {
    await context.tool("note", { text: "a" });
    context.update({ notes: "own" });
    if (ran.length === 1) throw new Error("Again.");
  };
  const nodes = { work: { type: "code", writes: "notes", retry: 1 } };
  const result = await run(graphOf(nodes), "go", { ...book, handlers: { work } });
  expect([ran, result.state.notes]).toEqual([
    ["a", "a"],
    ["a", "own"],
  ]);
});

test("the items of a map write through a child that shares the field", async () => {
  const nodes = { save: { type: "tool", tool: "note", with: { text: "{{ input.text }}" } } };
  const each = { type: "graph", share: "notes", with: { text: "{{ item }}" }, nodes };
  const result = await run(graphOf({ all: { type: "map", over: ["a", "b"], each } }), "go", {
    tools: notebook().tools,
  });
  expect(result.state.notes).toEqual(["a", "b"]);
});

test.each([
  [{ count: 1 }, 'not in its "writes"'],
  [{ notes: [1] }, "notes"],
])("the update %j fails the node, and a resume takes the mended tool's", async (patch, message) => {
  const patches = [patch, { notes: ["mended"] }];
  const runtime = createRuntime({
    tools: [tool("note", (_, { update }) => update(patches.shift()))],
    providers: [provider(({ messages }) => (messages.length === 1 ? noting("a") : "end"))],
  });
  const { id, error } = await runtime.run(graphOf({ work: agent({ tools: "note" }) }), "go");
  expect(error).toMatchObject({ code: "invalid-state", message: expect.stringContaining(message) });
  expect((await runtime.resume(id)).state.notes).toEqual(["mended"]);
});

test("a handler cannot call a tool whose writes the proof has not counted for its node", async () => {
  const { ran, ...book } = notebook();
  const handlers = { work: (_, context) => context.tool("note", { text: "a" }) };
  const { error } = await run(graphOf({ work: { type: "code" } }), "go", { ...book, handlers });
  expect([error.code, ran]).toEqual(["invalid-state", []]);
});

test("a mock scripts a tool node's writes, and a dry run makes none", async () => {
  const source = graphOf({ save: { type: "tool", tool: "note", with: { text: "a" } } });
  const { tools } = notebook();
  const mock = { save: { $value: 1, $update: { notes: "scripted" } } };
  expect((await run(source, "go", { tools, mock })).state.notes).toEqual(["scripted"]);
  expect(await run(source, "go", { tools, dryRun: true })).toMatchObject({ ok: true, state: { notes: [] } });
});

const bump = { type: "tool", tool: "bump" };
const fork = { type: "transform", value: 1, next: ["a", "b"] };
test.each([
  ["write-conflict", { fork, a: bump, b: agent() }],
  ["write-conflict", { fork, a: { type: "graph", share: "count", nodes: { bump } }, b: bump }],
  ["write-conflict", { all: { type: "map", over: [1, 2], each: bump } }],
  ["racy-read", { fork, a: bump, b: { type: "transform", value: "{{ state.count }}" } }],
  ["unknown-name", { child: { type: "graph", nodes: { bump } } }],
  ["unknown-name", { bump }, { bump: { writes: "cuont" } }],
  ["conflicting-keys", { bump }, { bump: { mcp: { command: "server" }, writes: "count" } }],
])("the checker reports %s (%#)", async (code, nodes, declared = tools) => {
  const { diagnostics } = await check(graphOf(nodes, { tools: declared }));
  expect(diagnostics.map((each) => each.code)).toContain(code);
});

const IN_A_STEP = {
  "a tool": (context) => context.tool("note", { text: "a" }),
  "a model's tool": (context) => context.model("Go"),
  "an update": (context) => context.update({ notes: ["a"] }),
  "an inner step": (context) => context.step("inner", () => context.update({ notes: ["a"] })),
};

test.each(
  Object.keys(IN_A_STEP).flatMap((name) => [
    [name, "retry"],
    [name, "resume"],
  ]),
)("what %s writes inside a step is kept, once, by a %s", async (name, occasion) => {
  let attempts = 0;
  const work = async (_, context) => {
    const step = context.step("once", async () => {
      await new Promise(setImmediate);
      await IN_A_STEP[name](context);
    });
    await Promise.resolve();
    context.update({ notes: ["beside"] });
    await step;
    if (++attempts === 1) throw new Error("Not yet.");
  };
  const node = { type: "code", writes: "notes", tools: "note", max_turns: 2 };
  const runtime = createRuntime({
    tools: notebook().tools,
    handlers: { work },
    providers: scripted(noting("a"), "end"),
  });
  const first = await runtime.run(graphOf({ work: { ...node, retry: occasion === "retry" ? 1 : 0 } }), "go");
  const result = await runtime.resume(first.id);
  expect([result.status, attempts, result.state.notes.toSorted()]).toEqual(["ok", 2, ["a", "beside"]]);
});

test("a call after a finished step is not taken for the equal one inside it", async () => {
  const { ran, tools } = notebook();
  let attempts = 0;
  const work = async (_, context) => {
    await context.step("once", () => context.tool("note", { text: "a" }));
    if (++attempts === 1) throw new Error("Not yet.");
    await context.tool("note", { text: "a" });
  };
  const runtime = createRuntime({ tools, handlers: { work } });
  const { id } = await runtime.run(graphOf({ work: { type: "code", writes: "notes" } }), "go");
  expect([(await runtime.resume(id)).state.notes, ran]).toEqual([
    ["a", "a"],
    ["a", "a"],
  ]);
});
