import { expect, test } from "vitest";
import { cluster } from "./hosts.ts";
import { calls, graph, latch, onTestModel, provider, tool, untilAborted } from "./support.ts";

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
