import { load } from "@graph/runtime";
import { describe, expect, test, vi } from "vitest";
import { cluster } from "./hosts.ts";
import { calls, graph, latch, onTestModel, provider, recorder, tool, untilAborted } from "./support.ts";

const state = {
  chat: { type: "array", reduce: "messages", scope: "thread" },
  turns: { type: "integer", reduce: "sum", scope: "thread" },
  plan: { type: "string", default: "free", scope: "thread" },
  scratch: { type: "string" },
};
const reply = { type: "agent", history: "chat", prompt: "{{ input.task }}", set: { turns: 1 } };
const chat = (node = {}, rest = {}) =>
  graph({ reply: { ...reply, ...node } }, { ...onTestModel, state, ...rest });
const echo = () => provider(({ messages }) => `Re: ${messages.at(-1).content}`);
const said = ({ messages }) => messages.map(({ content }) => content);

test("get gives the messages with their ids, runs and steps, and the thread's state", async () => {
  const model = provider([calls(["look", { order: 7 }]), "Shipped.", "Welcome."]);
  const runtime = cluster().runtimeWith({ providers: [model], tools: [tool("look", () => "sent")] });
  const support = chat({ tools: ["look"] });
  await runtime.run(support, "Where is it?", { thread: "t", id: "first" });
  const before = await runtime.threads.get("t");
  await runtime.run(support, "Thanks", { thread: "t", id: "second" });

  const thread = await runtime.threads.get("t");
  expect(thread).toMatchObject({ id: "t", namespace: "default", graph: "test" });
  expect(thread.messages).toMatchObject([
    { role: "user", content: "Where is it?", run: "first" },
    { content: "Shipped.", run: "first", steps: [{ calls: [{ tool: "look", result: "sent" }] }] },
    { role: "user", content: "Thanks", run: "second" },
    { role: "assistant", content: "Welcome.", run: "second" },
  ]);
  expect(thread.messages.slice(0, 2)).toEqual(before.messages);
  expect(new Set(thread.messages.map(({ id }) => id)).size).toBe(4);
  expect(thread.state).toEqual({ chat: expect.any(Array), turns: 2, plan: "free" });
  expect(thread.run).toBeUndefined();

  await runtime.prune();
  expect((await runtime.threads.get("t")).messages).toEqual(thread.messages);
});

test("list pages from the latest, and keeps namespaces, graphs and mock threads apart", async () => {
  const { runtimeWith } = cluster();
  const [runtime, mocked] = [runtimeWith({ providers: [echo()] }), runtimeWith({ mock: {} })];
  for (const thread of "abcde") await runtime.run(chat(), "Hi", { thread });
  await runtime.run(chat({}, { name: "other" }), "Real", { thread: "a", namespace: "acme" });
  await mocked.run(chat(), "Mock", { thread: "a", namespace: "acme" });

  const all = await runtime.threads.list();
  expect(all.map(({ id }) => id).sort()).toEqual([..."abcde"]);
  expect(all.map(({ updatedAt }) => updatedAt)).toEqual(
    all
      .map(({ updatedAt }) => updatedAt)
      .sort()
      .reverse(),
  );
  const pages = [];
  for (const _ of "123") pages.push(...(await runtime.threads.list({ limit: 2, after: pages.at(-1) })));
  expect(pages).toEqual(all);

  const namespace = "acme";
  expect(await runtime.threads.list({ namespace, graph: "test" })).toEqual([]);
  expect(await runtime.threads.list({ namespace })).toMatchObject([{ id: "a", namespace, graph: "other" }]);
  expect(await mocked.threads.list({ namespace })).toMatchObject([{ id: "a", namespace, graph: "test" }]);
  expect(said(await runtime.threads.get("a", { namespace, mock: true }))[0]).toBe("Mock");
  await mocked.threads.delete("a", { namespace, mock: false });
  expect(said(await runtime.threads.get("a", { namespace }))[0]).toBe("Real");
  await expect(mocked.threads.get("b")).rejects.toMatchObject({ code: "unknown-thread" });
});

test("a thread shows the name of a credential, and never its value", async () => {
  const runtime = cluster().runtimeWith({ providers: [echo()] });
  const env = { SHOP_API_KEY: "sk-0123456789abcdef" };
  await runtime.run(chat(), `Use ${env.SHOP_API_KEY}`, { thread: "t", env });
  const text = JSON.stringify(await runtime.threads.get("t"));
  expect(text).toContain("Use ${SHOP_API_KEY}");
  expect(text).not.toContain(env.SHOP_API_KEY);
});

test("delete stops the run that another runtime holds, and the name then begins anew", async () => {
  const { runtimeWith } = cluster();
  const began = latch();
  const model = provider(({ messages }, signal) => {
    if (messages.at(-1).content !== "Slow") return "Noted.";
    began.open();
    return untilAborted(signal);
  });
  const [holder, other] = [runtimeWith({ providers: [model] }), runtimeWith()];
  await holder.run(chat(), "A secret", { thread: "t" });
  await holder.run(chat(), "Stays", { thread: "u", id: "kept" });
  const running = holder.run(chat(), "Slow", { thread: "t", id: "live" });
  await began.opened;
  expect((await other.threads.get("t")).run).toEqual({ id: "live", status: "running" });

  await other.threads.delete("t");
  expect(await running).toMatchObject({ status: "cancelled" });
  expect(await other.list()).toMatchObject([{ id: "kept" }]);
  await expect(other.threads.delete("t")).rejects.toMatchObject({ code: "unknown-thread" });
  await holder.run(chat(), "Anew", { thread: "t" });
  expect(model.requests.at(-1).messages).toHaveLength(1);
  expect(said(await holder.threads.get("t"))).toEqual(["Anew", "Noted."]);
});

test.each([
  ["list", [{ namespce: "x" }], /namespace/],
  ["list", [{ limit: -1 }], /"limit"/],
  ["list", [{ after: "a" }], /"after"/],
  ["get", [undefined], /"thread" must be one line/],
  ["delete", [undefined], /"thread" must be one line/],
  ["delete", ["t", { namespace: "" }], /"namespace"/],
])("threads.%s refuses %j", async (method, args, message) => {
  await expect(
    cluster()
      .runtimeWith()
      .threads[method](...args),
  ).rejects.toThrow(message);
});

test("delete removes the forks of a thread's runs, mock ones too, and refuses the messages that wait", async () => {
  const { store, runtimeWith } = cluster();
  const options = { providers: [provider(["Noted."])] };
  const [runtime, other, mocked] = [runtimeWith(options), runtimeWith(options), runtimeWith({ mock: {} })];
  const { id } = await runtime.run(chat(), "A secret", { thread: "t" });
  for (const each of [runtime, mocked]) await each.fork(id, { from: "reply" });
  await mocked.run(chat(), "A mock's own", { thread: "t", id: "own" });
  await mocked.fork("own", { from: "reply", id: "own fork" });
  await runtime.run(chat({ pause: "before" }), "Paused", { thread: "t" });
  const waiting = other.run(chat(), "Waits", { thread: "t", onBusy: "queue" }).catch((error) => error);
  await untilInLine(store, 1);

  await runtime.threads.delete("t");
  expect(await waiting).toMatchObject({
    code: "unknown-thread",
    message: expect.stringMatching(/was deleted/),
  });
  expect((await runtime.list()).map((run) => run.id)).toEqual(["own fork", "own"]);
  expect(await runtime.threads.list()).toEqual([]);
});

async function untilInLine(store, count) {
  const tickets = () =>
    store.records({ kind: "thread-line/1", now: Date.now() }).flatMap(({ value }) => value);
  await vi.waitFor(() => expect(tickets()).toHaveLength(count), { interval: 2, timeout: 5000 });
}

describe("onBusy", () => {
  const [queue, interrupt] = ["queue", "interrupt"].map((onBusy) => ({ thread: "t", onBusy }));
  const users = ({ messages }) => said({ messages: messages.filter(({ role }) => role === "user") });
  const paying = chat({ tools: ["pay"] }, { tools: { pay: { approve: true } } });
  /** A model that pays when it is told to, and never answers "Slow". */
  function shop(pay = vi.fn(() => "paid")) {
    const model = provider(({ messages }, signal) => {
      const { content } = messages.at(-1);
      if (content.startsWith("Slow")) return untilAborted(signal);
      return content === "Pay" ? calls(["pay"]) : `Re: ${content}`;
    });
    return { model, pay, options: { providers: [model], tools: [tool("pay", pay)] }, ...cluster() };
  }

  test("queued messages wait out a pause, and go in the order in which they came, from any runtime", async () => {
    const { store, runtimeWith, options } = shop();
    const runtimes = [runtimeWith(options), runtimeWith(options)];
    const { id } = await runtimes[0].run(paying, "Pay", { thread: "t" });
    await expect(runtimes[1].run(paying, "No", { thread: "t" })).rejects.toMatchObject({
      code: "thread-busy",
    });
    const sent = [];
    for (const runtime of [...runtimes, ...runtimes]) {
      for (const _ of "abc") sent.push(runtime.run(paying, `${sent.length}`, queue));
      await untilInLine(store, sent.length);
    }
    await runtimes[0].resume(id, { answer: "approve" });
    const numbers = sent.map((_, at) => `${at}`);
    expect((await Promise.all(sent)).map(({ output }) => output)).toEqual(numbers.map((at) => `Re: ${at}`));
    expect(users(await runtimes[0].threads.get("t"))).toEqual(["Pay", ...numbers]);
    await untilInLine(store, 0);
  });

  test("a wait ends with its signal or its runtime, and the hundred and first is refused", async () => {
    const { store, runtimeWith, options } = shop();
    const runtime = runtimeWith(options);
    const { id } = await runtime.run(paying, "Pay", { thread: "t" });
    const loaded = await load(paying);
    const stop = new AbortController();
    const send = (signal?) => runtime.run(loaded, "Hi", { ...queue, signal }).catch((error) => error);
    const [first, ...others] = Array.from({ length: 100 }, (_, at) =>
      send(at === 0 ? stop.signal : undefined),
    );
    expect(await send()).toMatchObject({ code: "queue-full" });
    stop.abort("enough");
    expect(await first).toBe("enough");
    await untilInLine(store, 99);
    await runtime.close();
    expect(new Set((await Promise.all(others)).map(({ code }) => code))).toEqual(new Set(["closed"]));
    await untilInLine(store, 0);
    expect(store.list()).toMatchObject([{ id, status: "paused" }]);
  });

  test("a queued message finishes the run whose holder has died, and then has its turn", async () => {
    const { runtimeWith, options } = shop();
    const [dying, heard] = [runtimeWith(options), recorder()];
    const lost = dying.run(chat(), "Slow", { thread: "t", ...heard }).catch(() => {});
    await heard.until("model_call");
    await dying.close();
    await lost;
    const runtime = runtimeWith({ providers: [echo()] });
    await runtime.run(chat(), "Next", queue);
    expect(said(await runtime.threads.get("t"))).toEqual(["Slow", "Re: Slow", "Next", "Re: Next"]);
  });

  test("a queued message is told if the run without a holder cannot go on here", async () => {
    const { runtimeWith, options } = shop();
    const [dying, heard] = [runtimeWith(options), recorder()];
    const lost = dying.run(paying, "Slow", { thread: "t", ...heard }).catch(() => {});
    await heard.until("model_call");
    await dying.close();
    await lost;
    await expect(runtimeWith({ providers: [echo()] }).run(chat(), "Next", queue)).rejects.toMatchObject({
      code: "thread-busy",
      message: expect.stringMatching(/cannot go on here.*pay/),
    });
  });

  test("the place of a process that has died expires", async () => {
    const { store, runtimeWith, options } = shop();
    const runtime = runtimeWith(options);
    const { id } = await runtime.run(paying, "Pay", { thread: "t" });
    // Its clock is nearly ten seconds slow, and it never writes again.
    let writes = 0;
    const dying = runtimeWith(options, {
      swapRecord: (record, ...rest) =>
        writes++ > 0 ||
        store.swapRecord({ ...record, value: [{ ...record.value[0], until: Date.now() + 100 }] }, ...rest),
    });
    dying.run(paying, "Lost", queue).catch(() => {});
    await untilInLine(store, 1);
    await dying.close();
    await runtime.cancel(id);
    expect(await runtime.run(paying, "Next", queue)).toMatchObject({ output: "Re: Next" });
  });

  test("an interrupt rejects the open approval, in the journal and to the model", async () => {
    const { runtimeWith, options, model, pay } = shop();
    const runtime = runtimeWith(options);
    const { id, waiting } = await runtime.run(paying, "Pay", { thread: "t" });
    expect(await runtimeWith(options).run(paying, "Stop", interrupt)).toMatchObject({ output: "Re: Stop" });
    expect(
      (await runtime.events(id)).filter(({ event }) => /answer|tool_result|run_end/.test(event)),
    ).toMatchObject([
      { event: "answer", id: waiting[0].id, value: { choice: "reject" } },
      { event: "tool_result", tool: "pay", error: { code: "rejected" } },
      { event: "run_end", status: "cancelled" },
    ]);
    expect((await runtime.get(id)).incomplete).toBeUndefined();
    await expect(runtime.resume(id, { answer: "approve" })).rejects.toMatchObject({ code: "wait-closed" });
    expect(pay).not.toHaveBeenCalled();
    expect(model.requests.at(-1).messages).toContainEqual(
      expect.objectContaining({ role: "tool", content: expect.stringMatching(/rejected this call/) }),
    );
  });

  test("an interrupt lets a tool that is in flight finish, and the model is told its result", async () => {
    const [began, paid] = [latch(), latch()];
    const { store, runtimeWith, options, model } = shop(() => {
      began.open();
      return paid.opened;
    });
    const looks = vi.fn((...args) => store.events(...args));
    const first = runtimeWith(options).run(chat({ tools: ["pay"] }), "Pay", { thread: "t" });
    await began.opened;
    const second = runtimeWith(options, { events: looks }).run(chat({ tools: ["pay"] }), "Well?", interrupt);
    await vi.waitFor(() => expect(looks.mock.calls.length).toBeGreaterThan(2));
    paid.open("Slow receipt");
    expect(await Promise.all([first, second])).toMatchObject([{ status: "cancelled" }, { status: "ok" }]);
    expect(model.requests.at(-1).messages).toContainEqual(
      expect.objectContaining({ role: "tool", content: "Slow receipt" }),
    );
  });

  test("of several that interrupt, and one queued among them, each message is kept and the last answers", async () => {
    const { runtimeWith, options, model } = shop();
    const runtime = runtimeWith(options);
    const texts = ["Slow 1", "Slow 2", "Slow 3", "Slow 4", "Last"];
    const results = await Promise.all(
      texts.map((text, at) => runtime.run(chat(), text, at === 2 ? queue : interrupt)),
    );
    expect(results.map(({ status }) => status)).toEqual([...Array(4).fill("cancelled"), "ok"]);
    expect(users(await runtime.threads.get("t"))).toEqual(texts);
    expect(JSON.stringify(model.requests.at(-1).messages)).toMatch(new RegExp(texts.join(".*")));
  });

  test("a call that is refused or repeated, or a dry run, interrupts nothing", async () => {
    const { runtimeWith, options } = shop();
    const runtime = runtimeWith(options);
    await runtime.run(paying, "Hi", { thread: "t", id: "old" });
    const again = () => runtime.run(paying, "Pay", { ...interrupt, id: "a", idempotent: true });
    expect(await Promise.all([again(), again()])).toMatchObject([{ id: "a" }, { id: "a" }]);
    const codeOf = (...args) => runtime.run(paying, ...args).catch(({ code }) => code);
    expect(await codeOf({ task: {} }, interrupt)).toBe("invalid-input");
    expect(await codeOf("Hi", { ...interrupt, id: "old" })).toBe("run-exists");
    expect(await codeOf("Hi", { thread: "t", onBusy: "wait" })).toBe("invalid-call");
    expect(await codeOf("Hi", { ...interrupt, dryRun: true })).toMatchObject({ ok: true });
    expect(await runtime.get("a")).toMatchObject({ status: "paused" });
  });
});
