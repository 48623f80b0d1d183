import { createRuntime, memoryStore } from "@graph/runtime";
import { describe, expect, test, vi } from "vitest";
import { calls, graph, latch, onTestModel, provider, recorder, sleep, tool } from "./support.ts";

const yesOrNo = (yes = [], keys = {}) => ({
  type: "human",
  prompt: "Go on?",
  next: { yes, no: [] },
  ...keys,
});

describe("a human node", () => {
  const form = { amount: "integer", "note?": "string" };

  test("pauses the run, checks its answer, and goes on", async () => {
    const runtime = createRuntime();
    const paused = await runtime.run(
      graph({ ask: yesOrNo("done", { form }), done: { type: "output" } }),
      "go",
    );
    expect(paused).toMatchObject({
      status: "paused",
      ok: false,
      waiting: [
        { node: "ask", prompt: "Go on?", choices: ["yes", "no"], form: { required: ["amount", "choice"] } },
      ],
    });
    const before = await runtime.events(paused.id);
    const answer = (value, id = paused.waiting[0].id) =>
      runtime.resume(paused.id, { answers: { [id]: value } });

    await expect(answer({ choice: "maybe", amount: 1 })).rejects.toMatchObject({
      code: "invalid-answer",
      message: expect.stringContaining("yes, no"),
    });
    await expect(answer("yes")).rejects.toThrow('"amount" is missing');
    await expect(answer("yes", "other")).rejects.toMatchObject({ code: "unknown-wait" });
    expect(await runtime.events(paused.id)).toEqual(before);
    expect((await runtime.resume(paused.id)).waiting).toEqual(paused.waiting);

    expect((await answer({ choice: "yes", amount: 3 })).output).toEqual({ choice: "yes", amount: 3 });
    await expect(answer({ choice: "no", amount: 3 })).rejects.toMatchObject({ code: "already-answered" });
    expect((await runtime.resume(paused.id)).output).toEqual({ choice: "yes", amount: 3 });
  });

  test("in a map has an answer per item, and one without an id is refused", async () => {
    const runtime = createRuntime();
    const each = { type: "human", prompt: "{{ item }}?", form: { text: "string" } };
    const { id, waiting } = await runtime.run(
      graph({ all: { type: "map", over: ["a", "b", "c"], each } }),
      "go",
    );
    await expect(runtime.resume(id, { answer: "all" })).rejects.toMatchObject({ code: "ambiguous-answer" });
    expect((await runtime.resume(id, { answers: { [waiting[1].id]: "B" } })).waiting).toEqual([
      waiting[0],
      waiting[2],
    ]);
    const { output } = await runtime.resume(id, { answers: { [waiting[2].id]: "C", [waiting[0].id]: "A" } });
    expect(output.map(({ text }) => text)).toEqual(["A", "B", "C"]);
  });

  test("in a loop asks anew each time, under a new id", async () => {
    const store = memoryStore();
    let result = await createRuntime({ store }).run(
      graph({ ask: yesOrNo("ask", { on_exhausted: "no" }) }),
      "go",
    );
    const ids = new Set();
    while (result.status === "paused") {
      ids.add(result.waiting[0].id);
      result = await createRuntime({ store }).resume(result.id, { answer: "yes" });
    }
    expect([ids.size, result.visits.ask]).toEqual([3, 4]);
  });

  test("can be answered while another branch runs", async () => {
    const held = latch();
    const seen = recorder();
    const nodes = {
      slow: { type: "code", next: "join" },
      first: yesOrNo("second"),
      second: yesOrNo("join"),
      join: { type: "output", value: "{{ received }}" },
    };
    const runtime = createRuntime({ handlers: { slow: () => held.opened } });
    const running = runtime.run(graph(nodes, { start: ["slow", "first"] }), "go", { id: "r", ...seen });
    for (const node of ["first", "second"]) {
      const { id } = await seen.until("wait", node);
      expect((await runtime.resume("r", { answers: { [id]: "yes" } })).status).toBe("running");
    }
    await expect(runtime.resume("r")).rejects.toMatchObject({ code: "run-busy" });
    held.open("A");
    expect(await running).toMatchObject({
      output: { slow: "A", second: { choice: "yes" } },
      visits: { join: 1 },
    });
  });

  test("answered twice at once runs what follows once", async () => {
    const effect = vi.fn();
    const runtime = createRuntime({ handlers: { effect } });
    const { id, waiting } = await runtime.run(
      graph({ ask: yesOrNo("effect"), effect: { type: "code" } }),
      "go",
    );
    const outcomes = await Promise.allSettled(
      [1, 2].map(() => runtime.resume(id, { answers: { [waiting[0].id]: "yes" } })),
    );
    expect(outcomes.map(({ value, reason }) => value?.status ?? reason.code).sort()).toEqual([
      "already-answered",
      "ok",
    ]);
    expect(effect).toHaveBeenCalledTimes(1);
  });

  test("takes on_timeout once its time has passed, whatever comes later", async () => {
    const runtime = createRuntime();
    const start = (keys) => runtime.run(graph({ ask: yesOrNo([], { timeout: 0.3, ...keys }) }), "go");
    const [withChoice, without] = await Promise.all([start({ on_timeout: "no" }), start({})]);
    await sleep(Math.max(withChoice.wakeAt, without.wakeAt) - Date.now() + 5);
    const answerLate = () => runtime.resume(withChoice.id, { answer: "yes" });
    await expect(answerLate()).rejects.toMatchObject({ code: "wait-closed" });
    expect(await runtime.get(withChoice.id)).toEqual(withChoice);
    expect((await runtime.resume(withChoice.id)).output).toEqual({ choice: "no" });
    await expect(answerLate()).rejects.toMatchObject({ code: "wait-closed" });
    expect((await runtime.resume(without.id)).error.code).toBe("timeout");
  });

  test("refuses a late answer in the same way while a process holds the run", async () => {
    const [seen, slow] = [recorder(), latch()];
    const runtime = createRuntime({ handlers: { slow: () => slow.opened } });
    const nodes = { ask: yesOrNo([], { timeout: 0.01, on_timeout: "no" }), slow: { type: "code" } };
    const running = runtime.run(graph(nodes, { start: ["ask", "slow"] }), "go", { id: "r", ...seen });
    await seen.until("done", "ask");
    for (const late of [{ answer: "yes" }, { answers: { "ask@1": "yes" } }])
      await expect(runtime.resume("r", late)).rejects.toMatchObject({ code: "wait-closed" });
    slow.open();
    expect((await running).results.ask).toEqual({ choice: "no" });
  });
});

describe("approval of tools", () => {
  const agent = (tools, keys = {}) =>
    graph(
      { it: { type: "agent", prompt: "x", tools: Object.keys(tools), ...keys } },
      { ...onTestModel, tools },
    );

  test("repeats neither the tool nor the model call before it", async () => {
    const [charge, email] = [vi.fn(() => "paid"), vi.fn(() => "sent")];
    const model = provider([calls(["charge"]), calls(["email", { to: "a" }]), "done"]);
    const options = {
      store: memoryStore(),
      providers: [model],
      tools: [tool("charge", charge), tool("email", email)],
    };
    const { id, waiting } = await createRuntime(options).run(
      agent({ charge: {}, email: { approve: true } }),
      "go",
    );
    expect(waiting).toMatchObject([
      { node: "it", tool: "email", args: { to: "a" }, choices: ["approve", "reject"] },
    ]);
    expect(email).not.toHaveBeenCalled();
    expect((await createRuntime(options).resume(id, { answer: "approve" })).output).toBe("done");
    expect([charge.mock.calls.length, email.mock.calls.length, model.requests.length]).toEqual([1, 1, 3]);
  });

  test("gives parallel calls their own ids and answers, and tells the model of a rejection", async () => {
    const paid = [];
    const model = provider([calls(...[5, 200, 300, 400].map((amount) => ["pay", { amount }])), "done"]);
    const runtime = createRuntime({
      providers: [model],
      tools: [tool("pay", ({ amount }) => paid.push(amount) && amount)],
    });
    const { id, waiting } = await runtime.run(agent({ pay: { approve: "args.amount > 100" } }), "go");
    expect([paid, waiting.map(({ args }) => args.amount)]).toEqual([[5], [200, 300, 400]]);
    const answers = ["approve", { choice: "reject", reason: "too much" }, "approve"];
    for (const at of [2, 1, 0]) await runtime.resume(id, { answers: { [waiting[at].id]: answers[at] } });
    expect(paid).toEqual([5, 400, 200]);
    expect(model.requests[1].messages.slice(2).map(({ content }) => content)).toEqual([
      "5",
      "200",
      "A person rejected this call: too much",
      "400",
    ]);
  });

  test("cannot be swallowed by a handler's catch, nor mixed up when its calls come in another order", async () => {
    const caught = vi.fn((code) => code);
    let runs = 0;
    const work = (_, context) => {
      const order = ++runs === 1 ? ["a", "b"] : ["b", "a"];
      return Promise.all(
        order.map((to) => context.tool("send", { to }).catch(({ code }) => caught(code))),
      ).then((got) => Object.fromEntries(order.map((to, at) => [to, got[at]])));
    };
    const runtime = createRuntime({ handlers: { work }, tools: [tool("send", ({ to }) => `sent ${to}`)] });
    const { id, waiting } = await runtime.run(
      graph({ work: { type: "code" } }, { tools: { send: { approve: true } } }),
      "go",
    );
    expect(caught).not.toHaveBeenCalled();
    const answers = Object.fromEntries(
      waiting.map(({ id, args }) => [id, args.to === "a" ? "approve" : "reject"]),
    );
    expect((await runtime.resume(id, { answers })).output).toEqual({ a: "sent a", b: "rejected" });
  });

  test("does not count against the timeout of the node or of what is around it", async () => {
    const child = {
      type: "graph",
      timeout: 0.5,
      nodes: { send: { type: "tool", tool: "send", timeout: 0.5 } },
    };
    const runtime = createRuntime({
      tools: [tool("send", () => "sent")],
      handlers: { other: () => sleep(600) },
    });
    const { id } = await runtime.run(
      graph(
        { other: { type: "code" }, child },
        { start: ["other", "child"], tools: { send: { approve: true } } },
      ),
      "go",
    );
    expect((await runtime.resume(id, { answer: "approve" })).output).toBe("sent");
  });
});

describe("pause and delay", () => {
  test("pause stops before or after a node, and a patch reaches what follows", async () => {
    const nodes = {
      a: { type: "transform", value: 1, pause: "after", set: { n: 1 }, next: "b" },
      b: { type: "output", pause: "before", value: "{{ state.n }}" },
    };
    const runtime = createRuntime();
    const first = await runtime.run(graph(nodes, { state: { n: "integer" } }), "go");
    expect(first).toMatchObject({
      state: { n: 1 },
      results: { a: 1 },
      waiting: [{ node: "a", kind: "pause" }],
    });
    await expect(runtime.resume(first.id, { set: { n: "x" } })).rejects.toMatchObject({
      code: "invalid-state",
    });
    await expect(runtime.resume(first.id, { set: { nn: 1 } })).rejects.toThrow('no state field "nn"');
    expect((await runtime.resume(first.id, { answers: {} })).waiting).toEqual(first.waiting);
    expect((await runtime.resume(first.id)).waiting).toMatchObject([{ node: "b" }]);
    expect((await runtime.resume(first.id, { set: { n: 5 } })).output).toBe(5);
  });

  test("a long delay pauses the run until its time, which an early resume does not move", async () => {
    const runtime = createRuntime({ maxSleepSeconds: 0 });
    const { id, wakeAt, waiting } = await runtime.run(
      graph({ later: { type: "transform", value: 1, delay: "3d" } }),
      "go",
    );
    expect([Math.round((wakeAt - Date.now()) / 3_600_000), waiting]).toEqual([72, []]);
    expect(await runtime.resume(id)).toMatchObject({ status: "paused", wakeAt });
    expect((await runtime.list({ status: "paused" }))[0].wakeAt).toBe(wakeAt);
    vi.setSystemTime(wakeAt);
    expect((await runtime.resume(id).finally(vi.useRealTimers)).output).toBe(1);
  });

  test("cancelling a paused run runs its finally, and closes its waits", async () => {
    const cleanUp = vi.fn();
    const runtime = createRuntime({ handlers: { finally: cleanUp } });
    const { id, waiting } = await runtime.run(graph({ ask: yesOrNo() }, { finally: { type: "code" } }), "go");
    expect(await runtime.cancel(id)).toMatchObject({ status: "cancelled", waiting: [] });
    await expect(runtime.resume(id, { answers: { [waiting[0].id]: "yes" } })).rejects.toMatchObject({
      code: "wait-closed",
    });
    expect(cleanUp).toHaveBeenCalledTimes(1);
  });

  test("a run that waits in its finally can be cancelled, and keeps its outcome", async () => {
    const runtime = createRuntime();
    const { id, status } = await runtime.run(
      graph({ a: { type: "transform", value: 1 } }, { finally: { type: "human" } }),
      "go",
    );
    expect([status, (await runtime.cancel(id)).status]).toEqual(["paused", "ok"]);
  });
});
