import { createRuntime, memoryStore } from "@graph/runtime";
import { expect, test } from "vitest";
import { eventually, graphOf, heldModel, type Loose, serve } from "./support.ts";

const chat = (reply: object = {}) =>
  graphOf(
    { reply: { type: "agent", model: "test/any", history: "talk", prompt: "Q: {{ input.text }}", ...reply } },
    { input: { text: "string" }, state: { talk: { reduce: "messages", scope: "thread" } } },
  );
const FILES = {
  "chat.graph.json": chat(),
  "paused.graph.json": chat({ pause: "before" }),
  "plain.graph.json": graphOf(
    { a: { type: "output", value: "Re: {{ input.text }}" } },
    { input: { text: "string" } },
  ),
};

async function served(isHeld = false) {
  const model = heldModel();
  if (!isHeld) model.release();
  const server = await serve(FILES, { runtime: { providers: model.providers } });
  const say = (input: string, more: object = {}, graph = "chat") =>
    server.ok("POST api/runs", { path: `${graph}.graph.json`, input, thread: "t", ...more });
  return { ...server, ...model, say };
}

test("threads are listed in pages, read, rewound and deleted", async () => {
  const { ok, send, say } = await served();
  const thread = "a/b?ü";
  const url = `api/threads/${encodeURIComponent(thread)}`;
  await say("Other", {}, "plain");
  await say("Apart", { thread, namespace: "acme" });
  await say("Mock", { thread, mode: "mock" });
  for (const text of ["One", "Two", "Three"]) await say(text, { thread });

  const first = await ok("GET api/threads?limit=1");
  expect(first.threads).toMatchObject([{ id: thread, graph: "chat", preview: "Three" }]);
  expect(await ok(`GET api/threads?cursor=${first.next}`)).toMatchObject({
    threads: [{ id: "t" }],
    next: null,
  });
  expect((await ok("GET api/threads?namespace=acme")).threads).toMatchObject([{ preview: "Apart" }]);
  expect((await ok(`GET ${url}/turns?mock=true`)).turns).toMatchObject([{ message: "Mock", mode: "mock" }]);
  expect((await ok("GET api/threads/t/turns")).turns).toMatchObject([
    { message: "Other", answer: "Re: Other" },
  ]);

  const { messages } = await ok(`GET ${url}`);
  expect((await ok(`POST ${url}/rewind`, { messageId: messages[2].id })).messages).toEqual(
    messages.slice(0, 2),
  );
  await say("Edited", { thread });
  const last = await ok(`GET ${url}/turns?limit=1`);
  expect(last.turns).toMatchObject([{ message: "Edited", answer: "<Q: Edited>", path: "chat.graph.json" }]);
  expect(await ok(`GET ${url}/turns?cursor=${last.next}`)).toMatchObject({
    turns: [{ message: "One" }],
    next: null,
  });

  for (const [line, body, status] of [
    [`POST ${url}/rewind`, { messageId: "none" }, 404],
    [`POST ${url}/rewind`, {}, 422],
    [`DELETE ${url}?namespce=acme`, undefined, 422],
    [`GET ${url}/turns?cursor=x`, undefined, 422],
    [`DELETE ${url}`, undefined, 200],
    [`GET ${url}`, undefined, 404],
  ] as const)
    expect([line, (await send(line, body)).status]).toEqual([line, status]);
  expect((await ok("GET api/runs")).runs).toHaveLength(3);
});

test("a thread whose runs were pruned still has its turns", async () => {
  const { providers, release } = heldModel();
  release();
  const { ok } = await serve(FILES, { runtime: { providers, store: memoryStore({ keep: 1 }) } });
  for (const input of ["One", "Two"])
    await ok("POST api/runs", { path: "chat.graph.json", input, thread: "t" });
  expect((await ok("GET api/threads/t/turns")).turns).toEqual([
    { message: "Q: One", answer: "<Q: One>" },
    expect.objectContaining({ message: "Two", run: expect.any(String) }),
  ]);
});

test("a start is refused or queued, and a client that hangs up leaves the queue but not its run", async () => {
  const { ok, send, say, server, prompts, release } = await served(true);
  const start = { path: "chat.graph.json", thread: "t" };
  const queued = (input: string) => {
    const client = new AbortController();
    const body = JSON.stringify({ ...start, input, id: input, onBusy: "queue" });
    const request = new Request("http://localhost:8000/api/runs", {
      method: "POST",
      body,
      signal: client.signal,
    });
    const response = server.fetch(request);
    return () => {
      client.abort();
      return response.finally(() => request);
    };
  };
  const leaveFirst = queued("First");
  await eventually(() => expect(prompts).toHaveLength(1));
  expect((await send("POST api/runs", { ...start, input: "Refused" })).status).toBe(409);
  await queued("Gone")();
  await leaveFirst();
  const last = say("Last", { onBusy: "queue" });
  release();
  await last;
  expect((await ok("GET api/runs")).runs.map(({ status }: Loose) => status)).toEqual(["ok", "ok"]);
});

test("the chat endpoints interrupt", async () => {
  const { ok, say } = await served();
  await ok("POST api/components/activate", { loop: "graph", graph_id: "chat" });
  for (const [line, body] of [
    [
      "POST v1/chat/completions",
      { model: "chat", messages: [{ role: "user", content: "Hi" }], metadata: { thread: "t" } },
    ],
    ["POST api/chat", { message: "Hi", thread: "t" }],
  ] as const) {
    const { id } = await say("Waits", {}, "paused");
    expect(JSON.stringify(await ok(line, body))).toContain("<Q: Hi>");
    expect(await ok(`GET api/runs/${id}`)).toMatchObject({ status: "cancelled" });
  }
});

test("Studio's turns are those of a page, also after an edit and a prune", async () => {
  const { providers, release } = heldModel();
  release();
  const store = memoryStore({ keep: 1 });
  const { ok, send } = await serve(FILES, { runtime: { providers, store } });
  const say = (id: string, text: string, more = {}) =>
    send("POST api/ui/chat", {
      id: "t",
      message: { id, role: "user", parts: [{ type: "text", text }] },
      ...more,
    });
  await say("a", "One");
  await say("b", "Two");
  await say("b", "Edited", { messageId: "b" });
  const { turns } = await ok("GET api/threads/t/turns");
  const texts = turns.flatMap(({ message, answer }: Loose) => [message, answer]);
  expect(texts).toEqual(["One", "<Q: One>", "Edited", "<Q: Edited>"]);
  expect((await ok("GET api/ui/chat/t/messages")).map(({ parts }: Loose) => parts.at(-1).text)).toEqual(
    texts,
  );
  await createRuntime({ store }).prune({ before: Date.now() + 1000 });
  expect((await ok("GET api/runs")).runs).toEqual([]);
  expect((await ok("GET api/threads")).threads).toMatchObject([{ preview: "Edited" }]);
});

test("a chat turn can name its graph, which activates nothing", async () => {
  const { ok, send } = await served();
  const before = await ok("GET api/components");
  expect(await ok("POST api/chat", { message: "Hi", graph_id: "plain" })).toEqual({ answer: "Re: Hi" });
  expect((await send("POST api/chat", { message: "Hi", graph_id: "none" })).status).toBe(404);
  expect(await ok("GET api/components")).toEqual(before);
});
