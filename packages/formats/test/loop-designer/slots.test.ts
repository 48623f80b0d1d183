import { loopDesigner, PRESETS } from "@graph/formats/loop-designer";
import { createRuntime, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { act, contents, doc, node, play, prompt, provider, research } from "./support.ts";

const hello = doc({ a: prompt(), b: act("Go") }, "a>b");
const withModel = { preset: "offline", executor: "default" };
const lookup = (run) => ({ name: "lookup", description: "Looks up.", input: { type: "object" }, run });

function chat(answer = ["unused"], options = {}) {
  const designer = loopDesigner({ tools: {}, model: "test/model", ...options });
  const model = provider(answer);
  const runtime = createRuntime({ formats: [designer], providers: [model] });
  const say = async (components, input = "Hi", active?, thread?) => {
    const { graph, vars } = await designer.turn(components, active);
    return runtime.run(graph, input, { vars, thread });
  };
  return { designer, requests: model.requests, say };
}

test.each([
  [1, 6, 1],
  [0, 11, 3],
  [6, 11, 3],
  [40, 15, 9],
])(
  "a budget of %i allows %i rounds of tools, with a warning after round %i",
  async (budget, rounds, warned) => {
    const model = provider(({ tools }) => (tools.length > 0 ? { call: "lookup" } : "Forced."));
    const tools = [lookup(() => Promise.reject(new Error("Broken.")))];
    const options = { providers: [model], tools, designer: { tools: { lookup: {} } }, vars: withModel };
    expect((await play(doc({ a: research("x", { budget }) }), options)).answer).toBe("Forced.");
    const endings = model.requests.map(({ messages }) => messages.at(-1));
    expect(endings.flatMap(({ role }, round) => (role === "user" ? round : []))).toEqual([0, warned, rounds]);
    expect(endings[2]).toMatchObject({ role: "tool", content: expect.stringContaining("Broken.") });
  },
);

test("the default preset resolves the goal from the history, and each task sees all before it", async () => {
  const model = provider([{ intent: "Explain tides", constraints: ["No maths"] }, "Found.", "Done."]);
  const conversation = [
    { role: "user", content: "Tides?" },
    { role: "agent", content: "Shall I explain?" },
  ];
  const graph = doc({ a: research("Look"), b: act("Write") }, "a>b");
  const ran = await play(graph, { providers: [model], vars: {}, input: { message: "Yes", conversation } });
  expect(ran.answer).toBe("Done.");
  expect(contents(model.requests[0].messages)).toEqual(["Tides?", "Shall I explain?", "Yes"]);
  const banner = "Goal: Explain tides\nIn the user's words: Yes\nConstraints:\n- No maths";
  expect(contents(model.requests[2].messages)).toEqual([
    "Tides?",
    "Shall I explain?",
    banner,
    "Look",
    "Found.",
    "Write",
  ]);
  expect(model.requests[2].messages[1].role).toBe("assistant");
});

test("trimmed memory keeps the system message and the last 20, and no tool result without its call", async () => {
  const model = provider(["Done."]);
  const conversation = Array.from({ length: 30 }, (_, turn) => ({ role: "user", content: `m${turn}` }));
  await play(hello, {
    providers: [model],
    vars: { ...withModel, memory: "trimmed" },
    input: { message: "Hi", conversation },
  });
  const [{ system, messages }] = model.requests;
  expect([system.length > 0, messages.length, messages[0].content]).toEqual([true, 20, "m13"]);

  const executor = () => ({
    text: "",
    messages: [{ role: "tool", callId: "1", name: "t", content: "r" }, ...conversation.slice(0, 18)],
  });
  const ran = await play(doc({ a: research("x"), b: act("y") }, "a>b"), {
    executor,
    vars: { preset: "offline", executor: "spy", memory: "trimmed" },
  });
  expect(ran.tasks[1].conversation[0].content).toBe("m0");
});

test("a chat turn runs under each loop", async () => {
  const { say } = chat();
  const under = async (loop) => (await say({ ...PRESETS.offline, loop }, " Hi ", hello)).output;
  expect(await Promise.all(["direct", "plan_execute", "graph"].map(under))).toEqual([
    "ECHO[direct]: Goal: Hi",
    "ECHO[t1]: Goal: Hi",
    "ECHO[b]: Go",
  ]);
  await expect(say({ ...PRESETS.offline, loop: "graph" })).rejects.toMatchObject({ code: "no-active-graph" });
});

test("a thread stands in for a client's history", async () => {
  const { say, requests } = chat(["One.", "Two."]);
  for (const message of ["First", "Second"])
    await say({ ...PRESETS.offline, executor: "default" }, message, undefined, "t");
  expect(contents(requests[1].messages).slice(0, 3)).toEqual(["First", "One.", "Goal: Second"]);
});

test("plan_execute stops at a task whose result has its criteria, or at the end of the plan", async () => {
  const tasks = (criteria) =>
    JSON.stringify(["A", "B", "C"].map((description) => ({ description, success_criteria: criteria })));
  const components = { ...PRESETS.default, goal_resolver: "passthrough", executor: "echo" };
  expect((await chat([tasks(": b")]).say(components)).output).toBe("ECHO[t2]: B");
  expect((await chat([tasks("never")]).say(components)).output).toBe("ECHO[t3]: C");
});

test("replanning is bounded, and the direct loop ignores the evaluator", async () => {
  const { designer, say } = chat(undefined, { maxReplans: 2 });
  let evaluations = 0;
  designer.register("evaluator", "restless", () => ++evaluations && "replan");
  const components = { ...PRESETS.offline, evaluator: "restless" };
  expect(await say({ ...components, loop: "plan_execute" })).toMatchObject({
    ok: true,
    visits: { plan: 3, execute: 3 },
  });
  expect([(await say(components)).ok, evaluations]).toEqual([true, 4]);
});

test("every slot takes a registered alias, and an activation changes only what it names", async () => {
  const { designer, say } = chat();
  designer.register("goal_resolver", "mine", ({ message }) => ({ intent: message.toUpperCase() }), {
    description: "Shouts.",
  });
  designer.register("planner", "mine", ({ goal }) => [{ description: goal.intent }]);
  designer.register("memory", "mine", (messages) => messages.slice(-1));
  designer.register("executor", "mine", ({ conversation }) => JSON.stringify(contents(conversation)));
  designer.register("loop", "mine", {
    graph: 1,
    input: { message: "string" },
    nodes: { out: { type: "output" } },
  });
  let components = designer.activate(PRESETS.offline, { preset: "fast" });
  for (const slot of ["goal_resolver", "planner", "memory", "executor"])
    components = designer.activate(components, { slot, alias: "mine" });

  expect((await say(components)).output).toBe('["HI"]');
  expect((await say({ ...components, loop: "mine" })).output).toBe("Hi");
  expect(designer.slots(components).goal_resolver).toMatchObject({
    active: "mine",
    available: [{}, {}, { alias: "mine", description: "Shouts." }],
  });
  expect(loopDesigner().slots(PRESETS.default).planner.available).toHaveLength(2);
  expect(() => designer.activate(components, { slot: "planner", alias: "x" })).toThrow(
    "(available: default, trivial, mine)",
  );
  expect(() => designer.activate(components, { preset: "constructor" })).toThrow("unknown preset");
  expect(() => designer.register("executor", "echo", () => "")).toThrow("Choose a new one");
});

test("an unknown alias is refused before a run is made, and a slot's wrong result is named", async () => {
  await expect(play(hello, { vars: { executor: "nope" } })).rejects.toMatchObject({
    code: "unknown-component",
    message: "unknown executor 'nope' (available: default, echo, spy)",
  });
  expect((await play(hello, { executor: () => 7 })).error).toContain("the executor must give text");
});

test.each([
  ["direct", "direct"],
  ["plan_execute", "t1"],
  ["sample-hello", "answer"],
])("%s runs by its name", async (name, task) => {
  const runtime = createRuntime({ formats: [loopDesigner()] });
  const { output } = await runtime.run(name, "Hi", { vars: { preset: "offline" } });
  expect(output).toContain(`ECHO[${task}]`);
});

test("a resume in another runtime keeps the run's components, and does not pay twice", async () => {
  const store = memoryStore();
  const graph = doc({ a: research("x"), judge: node("critic") }, "a>judge", { budget: 6 });
  const failing = await play(graph, { store, providers: [provider([new Error("Down.")])], vars: withModel });
  const model = provider(["Found.", { decision: "pass" }]);
  const resumed = await createRuntime({ store, formats: [loopDesigner()], providers: [model] }).resume(
    failing.result.id,
  );
  expect([failing.status, resumed.output, model.requests.length]).toEqual(["failed", "Found.", 2]);
});

test("a long result is cut for the model, in its own task and in the next", async () => {
  const model = provider([{ call: "lookup" }, "Found.", "Done."]);
  const tools = [lookup(() => "x".repeat(200_000))];
  const options = { providers: [model], tools, designer: { tools: { lookup: {} } }, vars: withModel };
  expect((await play(doc({ a: research("Look"), b: act("Write") }, "a>b"), options)).answer).toBe("Done.");
  const results = model.requests.flatMap(({ messages }) => messages.filter(({ role }) => role === "tool"));
  expect(contents(results)).toEqual(
    Array(2).fill(expect.stringContaining("of 200,000 characters are left out")),
  );
});
