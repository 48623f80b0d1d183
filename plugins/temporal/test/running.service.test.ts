import { memoryStore } from "@graph/runtime";
import { expect, test, vi } from "vitest";
import {
  calls,
  folder,
  graph,
  latch,
  onTestModel,
  provider,
  recorder,
  sleep,
  tool,
  untilAborted,
} from "../../../packages/runtime/test/support.ts";
import { openStore, usePostgres } from "../../postgres/test/support.ts";
import { eventually, useTemporal } from "./support.ts";

const [postgres, { cluster, historiesOf }] = [usePostgres(), useTemporal()];
const ASK = {
  ask: { type: "human", prompt: "Ship?", next: { yes: "ship", no: [] } },
  ship: { type: "code" },
};
const mapOf = (count, each, more = {}) => ({
  all: {
    type: "map",
    over: `{{ ${JSON.stringify([...Array(count).keys()])} }}`,
    max_items: count,
    each,
    ...more,
  },
});

test("a map's items are spread over the workers, and keep their order", async () => {
  const { runtime, addWorker } = await cluster({}, { count: 0, slots: 2 });
  const seen = new Set();
  const bothWork = latch();
  for (const name of ["one", "two"]) {
    const all = async (_, { item }) => {
      if (seen.add(name).size === 2) bothWork.open();
      await bothWork.opened;
      return item;
    };
    await addWorker({ handlers: { all } });
  }
  expect((await runtime.run(graph(mapOf(8, { type: "code" })), "go")).output).toEqual([
    0, 1, 2, 3, 4, 5, 6, 7,
  ]);
});

test("the caller hears the journal in order, and a model's tokens", async () => {
  const rest = latch();
  const model = provider([
    async function* () {
      yield { type: "text", text: "Hel" };
      await rest.opened;
      yield { type: "finish", reason: "stop" };
    },
  ]);
  const { runtime } = await cluster({ providers: [model], store: openStore(postgres.server.url()) });
  const heard = recorder();
  const running = runtime.run(graph({ a: { type: "agent", prompt: "Hi" } }, onTestModel), "go", heard);
  expect(await heard.until("token")).toMatchObject({ text: "Hel" });
  rest.open();
  const { id } = await running;
  expect(heard.events.filter(({ event }) => event !== "token")).toEqual(await runtime.events(id));
});

test("of two answers one counts, and a paused run needs no worker", async () => {
  let shipped = 0;
  const { runtime, workers, addWorker, workflowOf } = await cluster({ handlers: { ship: () => ++shipped } });
  const { id, status } = await runtime.run(graph(ASK), "go");
  expect(status).toBe("paused");
  await Promise.all(workers.map((worker) => worker.close()));
  const answers = [1, 2].map(() =>
    runtime.resume(id, { answer: "yes" }).then(
      ({ status }) => status,
      ({ code }) => code,
    ),
  );
  await addWorker();
  expect([(await Promise.all(answers)).sort(), shipped]).toEqual([["already-answered", "ok"], 1]);
  await (await workflowOf(id)).result();
});

test("approvals in one turn have ids of their own, hold no slot, and repeat no call", async () => {
  const model = provider([calls(["pay", { to: "a" }], ["pay", { to: "b" }]), "Paid."]);
  const paid = [];
  const tools = [tool("pay", ({ to }) => paid.push(to))];
  const { runtime } = await cluster({ providers: [model], tools }, { count: 1, slots: 1 });
  const source = graph(
    { a: { type: "agent", prompt: "Go", tools: "pay" } },
    { ...onTestModel, tools: { pay: { approve: true } } },
  );
  const { id, waiting } = await runtime.run(source, "go");
  const [a, b] = waiting.map((wait) => wait.id);
  expect(await runtime.resume(id, { answers: { [b]: "approve" } })).toMatchObject({ waiting: [{ id: a }] });
  expect(await runtime.resume(id, { answers: { [a]: "reject" } })).toMatchObject({ output: "Paid." });
  expect([paid, model.requests.length]).toEqual([["b"], 2]);
});

test("a graph that is a tool runs while its caller holds no slot", async () => {
  const model = provider(({ tools, messages }) =>
    tools.length === 0
      ? "inner"
      : messages.length === 1
        ? calls(["helper", { task: "x" }])
        : messages.at(-1).content,
  );
  const file = folder({
    "main.graph.yaml": graph(
      { a: { type: "agent", prompt: "Go", tools: "helper" } },
      { ...onTestModel, tools: { helper: { graph: "./h.graph.yaml" } } },
    ),
    "h.graph.yaml": graph(
      { b: { type: "agent", prompt: "{{ input.task }}" } },
      { ...onTestModel, name: "helper", description: "Helps." },
    ),
  })("main.graph.yaml");
  const { runtime } = await cluster({ providers: [model] }, { count: 1, slots: 1 });
  expect(await runtime.run(file, "go")).toMatchObject({ output: "inner", usage: { modelCalls: 3 } });
});

test("a long delay and a question's timeout end by themselves, with no caller", async () => {
  const { runtime } = await cluster({ maxSleepSeconds: 0, handlers: { ship: () => "shipped" } });
  const nodes = {
    ask: { ...ASK.ask, timeout: "1s", on_timeout: "yes" },
    ship: { type: "code", delay: "1s" },
  };
  const { id, status } = await runtime.run(graph(nodes), "go");
  expect(status).toBe("paused");
  await eventually(async () => expect(await runtime.get(id)).toMatchObject({ output: "shipped" }));
});

test("a timeout stops the call, and the retry gets the mock's next answer on any worker", async () => {
  const { runtime } = await cluster();
  const nodes = { a: { type: "agent", prompt: "Go", timeout: "3s", retry: 1 } };
  const mock = { a: [{ $delay_ms: 60_000, $value: "slow" }, "quick"] };
  expect(await runtime.run(graph(nodes), "go", { mock })).toMatchObject({ output: "quick" });
});

test.each(["runtime", "signal", "Temporal"])(
  "a cancel through the %s reaches the call, and finally runs",
  async (way) => {
    const [began, order] = [latch(), []];
    const handlers = {
      a: (_, { signal }) => {
        began.open();
        return untilAborted(signal).finally(() => order.push("stopped"));
      },
      finally: () => order.push("finally"),
    };
    const { runtime, workflowOf } = await cluster({ handlers });
    const stop = new AbortController();
    const source = graph({ a: { type: "code" } }, { finally: { type: "code" } });
    const running = runtime.run(source, "go", { id: "r", signal: stop.signal });
    await began.opened;
    if (way === "signal") stop.abort();
    else await (way === "runtime" ? runtime.cancel("r") : (await workflowOf("r")).cancel());
    expect([(await running).status, order.sort()]).toEqual(["cancelled", ["finally", "stopped"]]);
  },
);

test("a paused run can be cancelled and pruned, and its id used again", async () => {
  const { runtime } = await cluster({ handlers: { ship: () => "shipped" } });
  await runtime.run(graph(ASK), "go", { id: "r" });
  expect(await runtime.cancel("r")).toMatchObject({ status: "cancelled" });
  await eventually(async () => expect(await runtime.prune()).toEqual(["r"]));
  expect(await runtime.run(graph({ ship: ASK.ship }), "go", { id: "r" })).toMatchObject({
    output: "shipped",
  });
});

test("a failed run resumes with a patch, a fork keeps earlier results, and threads and memory carry over", async () => {
  let firsts = 0;
  const handlers = {
    first: () => ++firsts,
    second: (_, { state, memory }) =>
      state.fixed ? [state.log, memory.seen] : Promise.reject(new Error("Broken.")),
  };
  const { runtime } = await cluster({ handlers });
  const source = graph(
    {
      first: {
        type: "code",
        set: { log: "{{ result }}" },
        remember: { key: "seen", append: true },
        next: "second",
      },
      second: { type: "code" },
    },
    {
      state: {
        fixed: { type: "boolean", default: false, scope: "thread" },
        log: { type: ["integer"], reduce: "append", scope: "thread" },
      },
    },
  );
  const { id, error } = await runtime.run(source, "go", { thread: "t" });
  expect(error).toMatchObject({ node: "second", message: "Broken." });
  expect(await runtime.resume(id, { set: { fixed: true } })).toMatchObject({ output: [[1], [1]] });
  expect(await runtime.fork(id, { from: "second" })).toMatchObject({ results: { first: 1 } });
  expect(await runtime.run(source, "go", { thread: "t" })).toMatchObject({
    output: [
      [1, 2],
      [1, 2],
    ],
  });
});

test("a failed turn keeps its message and its call on the thread, and a resume doubles neither", async () => {
  let isDown = true;
  const handlers = { check: () => (isDown ? Promise.reject(new Error("Down.")) : 0) };
  const tools = [{ name: "refund", description: "Pays.", input: { type: "object" }, run: () => "R-1" }];
  const { runtime } = await cluster({ handlers, tools, providers: [provider(["Done."])] });
  const source = graph(
    {
      pay: { type: "tool", tool: "refund", next: "check" },
      check: { type: "code", next: "reply" },
      reply: { type: "agent", history: "chat", prompt: "{{ input.task }}" },
    },
    { ...onTestModel, tools: { refund: {} }, state: { chat: { reduce: "messages", scope: "thread" } } },
  );
  const { id } = await runtime.run(source, "Refund me.", { thread: "t", messageId: "m1" });
  const question = { id: "m1", content: "Refund me." };
  expect((await runtime.threads.get("t")).messages).toMatchObject([
    question,
    { status: "failed", steps: [{ calls: [{ tool: "refund", result: "R-1" }] }] },
  ]);
  isDown = false;
  await runtime.resume(id);
  expect((await runtime.threads.get("t")).messages).toMatchObject([question, { content: "Done." }]);
});

test.each([
  [{ max_model_calls: 5 }, 5],
  [{ max_tokens: 5900 }, 5],
])("the limit %o is hard across workers", async (limits, most) => {
  const model = provider(() => sleep(100).then(() => "ok"), { inputTokens: 0, outputTokens: 1000 });
  const { runtime } = await cluster({ providers: [model] }, { count: 3, slots: 3 });
  const source = graph(mapOf(20, { type: "agent", prompt: "x", max_tokens: 1000 }), {
    ...onTestModel,
    limits,
  });
  expect((await runtime.run(source, "go")).error).toMatchObject({ code: "budget-exceeded" });
  expect(model.requests.length).toBeLessThanOrEqual(most);
});

test("max_parallel counts the calls of all workers", async () => {
  let [now, most] = [0, 0];
  const slow = tool("slow", async () => {
    most = Math.max(most, ++now);
    await sleep(400);
    now--;
  });
  const all = (_, context) => Promise.all([1, 2].map((n) => context.tool("slow", { n })));
  const { runtime } = await cluster({ tools: [slow], handlers: { all } }, { count: 3, slots: 2 });
  expect(
    await runtime.run(graph(mapOf(6, { type: "code" }), { limits: { max_parallel: 3 } }), "go"),
  ).toMatchObject({ ok: true });
  expect(most).toBe(3);
});

test("patterns match in the workflow, and a reducer may be in TypeScript beside a handler", async () => {
  const nodes = {
    a: { type: "code", run: "./code.ts#separator", set: { text: "{{ result }}" }, next: "b" },
    b: { type: "transform", value: "{{ state.text.matches('^<.>$') }}", set: { text: "b" } },
  };
  const state = { text: { type: "string", default: "", reduce: "./code.ts#wrap" } };
  const file = folder({
    "main.graph.yaml": graph(nodes, { state }),
    "code.ts":
      'import { sep } from "node:path";\nexport const separator = () => sep;\nexport const wrap = (a: string, b: string) => a + "<" + b + ">";',
  })("main.graph.yaml");
  expect(await (await cluster()).runtime.run(file, "go")).toMatchObject({
    output: true,
    state: { text: "</><b>" },
  });
});

test("a result of 5 MB goes by reference", async () => {
  const big = "é".repeat(2_500_000);
  const handlers = {
    make: (_, { step }) => step("big", () => big),
    measure: (_, { state }) => state.text === big,
  };
  const { runtime, workflowOf } = await cluster({ handlers, store: openStore(postgres.server.url()) });
  const nodes = {
    make: { type: "code", set: { text: "{{ result }}" }, next: "measure" },
    measure: { type: "code" },
  };
  const { id, output, results } = await runtime.run(graph(nodes, { state: { text: "string" } }), "go");
  expect([output, results.make === big]).toEqual([true, true]);
  expect((await (await workflowOf(id)).describe()).historySize).toBeLessThan(50_000);
});

test("a worker's listeners hear each stretch of a run once", async () => {
  const heard = recorder();
  const { runtime } = await cluster({ listeners: [heard.onEvent], handlers: { ship: () => 1 } });
  const { id } = await runtime.run(graph(ASK), "go");
  await heard.until("run_pause");
  await runtime.resume(id, { answer: "yes" });
  await heard.until("run_end");
  expect(heard.events).toEqual(await runtime.events(id));
});

test("a caller is told that no worker is there, or that the workers have another store", async () => {
  const { runtime, addWorker } = await cluster({}, { count: 0 });
  const heard = recorder();
  const running = runtime.run(graph(ASK), "go", heard);
  expect((await heard.until("warning")).message).toContain("No worker serves");
  await addWorker({ store: memoryStore() });
  await expect(running).rejects.toMatchObject({
    code: "workflow-ended",
    message: expect.stringContaining("same store"),
  });
  expect((await runtime.cancel((await runtime.list())[0].id)).status).toBe("cancelled");
});

test("a run that no worker can reach can be cancelled, and stays so when one comes", async () => {
  const { runtime, addWorker, workflowOf } = await cluster({}, { count: 0 });
  const heard = recorder();
  const running = runtime.run(graph(ASK), "go", { id: "r", ...heard });
  await heard.until("run_start");
  expect([(await runtime.cancel("r")).status, (await running).status]).toEqual(["cancelled", "cancelled"]);
  const journal = await runtime.events("r");
  await addWorker();
  await (await workflowOf("r")).result();
  expect(await runtime.events("r")).toEqual(journal);
});

test("a run whose workflow was terminated goes on from its journal", async () => {
  const [began, made] = [latch(), []];
  const handlers = {
    a: () => made.push("a"),
    b: (_, { signal, key }) => {
      if (made.push(key) > 2) return "done";
      began.open();
      return untilAborted(signal);
    },
  };
  const { runtime, workflowOf } = await cluster({ handlers });
  const running = runtime.run(graph({ a: { type: "code", next: "b" }, b: { type: "code" } }), "go", {
    id: "r",
  });
  await began.opened;
  await (await workflowOf("r")).terminate();
  await expect(running).rejects.toMatchObject({ code: "workflow-ended" });
  expect(await runtime.resume("r")).toMatchObject({ output: "done" });
  expect(made).toEqual(["a", "r:2", "r:2"]);
});

test("one visit with more calls than a workflow may take updates goes on in the next", {
  timeout: 300_000,
}, async () => {
  let made = 0;
  const a = async (_, context) => {
    for (let n = 0; n < 700; n++) await context.tool("count", { n });
  };
  const { runtime, workflowOf } = await cluster({ handlers: { a }, tools: [tool("count", () => ++made)] });
  const { id, ok } = await runtime.run(graph({ a: { type: "code" } }), "go");
  expect([ok, made, (await historiesOf(await workflowOf(id))).length]).toEqual([true, 700, 2]);
});

test("messages interrupt and queue behind runs on workers, and deleting their thread ends its workflow", async () => {
  const model = provider(({ messages }, signal) => {
    const { content } = messages.at(-1);
    if (content.endsWith("Slow")) return untilAborted(signal);
    return content.endsWith("Pay") ? calls(["pay"]) : "Done.";
  });
  const { runtime, workflowOf } = await cluster(
    { providers: [model], tools: [tool("pay", () => "paid")] },
    { count: 1 },
  );
  const chat = graph(
    { reply: { type: "agent", history: "talk", prompt: "{{ input.task }}", tools: ["pay"] } },
    {
      ...onTestModel,
      tools: { pay: { approve: true } },
      state: { talk: { reduce: "messages", scope: "thread" } },
    },
  );
  const say = (text, onBusy?, more = {}) => runtime.run(chat, text, { thread: "t", onBusy, ...more });
  const { id } = await say("Pay");
  const sent = await Promise.all([say("Slow", "interrupt"), say("Stop", "interrupt"), say("Then", "queue")]);
  expect(sent.map(({ status }) => status)).toEqual(["cancelled", "ok", "ok"]);
  expect(await runtime.events(id)).toContainEqual(
    expect.objectContaining({ event: "answer", isInterrupt: true }),
  );
  expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(/Pay.*rejected this call.*Slow.*Stop.*Then/);

  const heard = recorder();
  const live = say("Slow", "queue", { id: "live", ...heard }).catch((error) => error);
  await heard.until("model_call");
  const workflow = await workflowOf("live");
  await runtime.threads.delete("t");
  await live;
  expect(await runtime.list()).toEqual([]);
  await eventually(async () => expect((await workflow.describe()).status.name).not.toBe("RUNNING"));
});

test("deleting a thread ends the workflow of a run that no worker has taken", async () => {
  const { runtime, workflowOf } = await cluster({}, { count: 0 });
  const waiting = runtime.run(graph(ASK), "go", { id: "unserved", thread: "t" }).catch((error) => error);
  const workflow = await eventually(async () => {
    const found = await workflowOf("unserved");
    expect((await found.describe()).status.name).toBe("RUNNING");
    return found;
  });
  await runtime.threads.delete("t");
  await waiting;
  expect((await workflow.describe()).status.name).toBe("TERMINATED");
});

test("erasing a namespace ends its workflows, paused or at work, and leaves the others", async () => {
  const handlers = { ship: (_, { signal }) => untilAborted(signal) };
  const { runtime, workflowOf } = await cluster({ handlers });
  await runtime.run(graph(ASK), "go", { id: "bob", namespace: "bob" });
  await runtime.run(graph(ASK), "go", { id: "paused", namespace: "ada" });
  const working = runtime
    .run(graph({ ship: ASK.ship }), "go", { id: "working", namespace: "ada" })
    .catch(() => {});
  await eventually(async () => expect((await runtime.events("working")).at(-1)?.event).toBe("start"));
  const workflows = await Promise.all(["paused", "working"].map((id) => workflowOf(id)));
  expect(await runtime.erase({ namespace: "ada" })).toMatchObject({ runs: 2, unreached: [] });
  await working;
  expect(await runtime.list()).toMatchObject([{ id: "bob", status: "paused" }]);
  for (const workflow of workflows)
    await eventually(async () => expect((await workflow.describe()).status.name).not.toBe("RUNNING"));
});

test("workers share a namespace's budget, and a run that met it goes on when it is raised", async () => {
  const model = provider(["fine"], { inputTokens: 1, outputTokens: 2 });
  const { runtime } = await cluster({ providers: [model] });
  const each = { type: "agent", prompt: "Go.", model: "dear", max_tokens: 10 };
  const models = { dear: { model: "test/model", price: { input: 0, output: 1e6 } } };
  await runtime.budgets.set("acme", { maxCost: 25 });
  const run = () => runtime.run(graph({ each }, { models }), "go", { namespace: "acme" });
  const failed = (await Promise.all(Array.from({ length: 10 }, run))).filter(({ ok }) => !ok);
  expect(failed.map(({ error }) => error.code)).toEqual(["budget-exceeded", "budget-exceeded"]);
  expect(await runtime.budgets.set("acme", { maxCost: 50 })).toMatchObject({ spent: 16, reserved: 0 });
  for (const { id } of failed) expect((await runtime.resume(id)).ok).toBe(true);
  expect(model.requests).toHaveLength(10);
});

test("a namespace at its limit of runs takes no start or answer, and a run whose time has come waits", async () => {
  const gate = latch();
  const { runtime, store } = await cluster({ handlers: { ship: () => gate.opened } });
  const [acme, heard] = [{ namespace: "acme" }, recorder()];
  await runtime.budgets.set("acme", { maxRuns: 1 });
  for (const id of ["first", "second"]) await runtime.run(graph(ASK), "go", { ...acme, id });
  const timed = { ask: { type: "human", prompt: "Go?", timeout: 2, on_failure: "skip" } };
  await runtime.run(graph(timed), "go", { ...acme, id: "due" });
  const first = runtime.resume("first", { answer: "yes", ...heard });
  await heard.until("start", "ship");
  const asked = vi.spyOn(store, "acquire");
  for (const call of [
    () => runtime.run(graph(ASK), "go", acme),
    () => runtime.resume("second", { answer: "yes" }),
  ])
    await expect(call()).rejects.toMatchObject({ code: "too-many-runs" });
  await eventually(async () =>
    expect(asked.mock.calls.flat().includes("due") || (await store.get("due")).status === "ok").toBe(true),
  );
  expect(await runtime.list({ status: "running" })).toMatchObject([{ id: "first" }]);
  gate.open("done");
  await first;
  await eventually(async () => expect((await store.get("due")).status).toBe("ok"));
  expect((await runtime.resume("second", { answer: "yes" })).ok).toBe(true);
});

test("a worker's tools are told the namespace, and a resume lowers the limits", async () => {
  const { runtime } = await cluster({ tools: [tool("who", (_, { run }) => run.namespace)] });
  const nodes = {
    first: { type: "transform", value: "{{ run.namespace }}", next: "who" },
    who: { type: "tool", tool: "who", pause: "before", next: "last" },
    last: { type: "output" },
  };
  const { id } = await runtime.run(graph(nodes, { tools: { who: {} } }), "go", { namespace: "acme" });
  expect(await runtime.resume(id, { limits: { max_steps: 2 } })).toMatchObject({
    results: { first: "acme", who: "acme" },
    error: { code: "budget-exceeded" },
  });
});

test("a video is paid for once, though its worker stops and its node is retried, and another node hears it", async () => {
  const [asked, looking] = [[], latch()];
  const studio = {
    apiVersion: 1 as const,
    name: "studio",
    async generate({ job }, { signal }) {
      asked.push(job ?? "start");
      if (!job) return { job: "j1" };
      if (asked.length === 2) {
        looking.open();
        await untilAborted(signal);
      }
      if (asked.length === 3) throw new Error("Not now.");
      return { bytes: new TextEncoder().encode("rain"), mediaType: "video/mp4" };
    },
    transcribe: async ({ audio }) => ({ text: new TextDecoder().decode(audio.bytes) }),
  };
  const { runtime, workers, addWorker } = await cluster({ providers: [studio] }, { count: 1 });
  const nodes = {
    film: {
      type: "generate",
      make: "video",
      prompt: "Rain",
      model: "m",
      retry: { count: 1, delay: 0 },
      next: "hear",
    },
    hear: { type: "transcribe", model: "free" },
  };
  const models = {
    m: { model: "studio/one", price: { per_second: 0.1 } },
    free: { model: "studio/two", price: { per_second: 0 } },
  };
  const running = runtime.run(graph(nodes, { models, limits: { max_cost: 0.4 } }), "go");
  await looking.opened;
  await addWorker();
  await workers[0].close();
  expect(await running).toMatchObject({ output: "rain", usage: { cost: 0.4, modelCalls: 2 } });
  expect(asked).toEqual(["start", "j1", "j1", "j1"]);
});
