import { setTimeout as sleep } from "node:timers/promises";
import { allowedHostsOf } from "@graph/http";
import { serveGraphs } from "@graph/mcp/server";
import { createRuntime } from "@graph/runtime";
import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { accept, connect, eventually, folder, GENERATIONS, graph, runOf, textOf } from "./support.ts";

const GREET = graph(
  "Greet à tous",
  { say: { type: "output", value: { greeting: "{{ input.word }}, {{ input.who }}" } } },
  {
    description: "Greets.",
    input: { who: "string", word: { type: "string", default: "Hi" } },
    output: { greeting: "string" },
  },
);
const REFUND = graph(
  "refund",
  { pay: { type: "tool", tool: "pay", with: { amount: 120 } } },
  { tools: { pay: { approve: true } }, output: { paid: "number" } },
);
const SLOW = graph("slow", { work: { type: "code" } });
const asking = (form, rest = {}) => graph("ask", { ask: { type: "human", prompt: "Well?", form, ...rest } });

async function serve(graphs, options = {}, listening: object = { token: false }) {
  const pay = vi.fn(({ amount }) => ({ paid: amount }));
  let finish = (_value) => {};
  const finished = new Promise((resolve) => {
    finish = resolve;
  });
  const work = vi.fn(() => finished);
  const runtime = createRuntime({
    tools: [{ name: "pay", description: "", input: { type: "object" }, run: pay }],
    handlers: { work },
  });
  const server = await serveGraphs(graphs, { runtime, ...options });
  const { url, token, close } = await server.listen(listening);
  onTestFinished(() => close().then(() => runtime.close()));
  return { url, token, runtime, pay, work, finish };
}

describe.each(GENERATIONS)("a client of %s", (generation) => {
  test("sees a graph's name, description and schemas, and gets progress and its output", async () => {
    const { call, tools } = await connect(generation, (await serve([GREET])).url);
    expect(tools.map(({ name }) => name)).toEqual(["Greet_a_tous", "get_run", "cancel_run"]);
    expect(tools[0]).toMatchObject({
      title: "Greet à tous",
      description: "Greets.",
      inputSchema: { required: ["who"] },
      outputSchema: { properties: { greeting: { type: "string" } } },
    });
    const heard = [];
    const result = await call(
      "Greet_a_tous",
      { who: "Ada" },
      { onprogress: ({ message }) => heard.push(message) },
    );
    expect(result.structuredContent).toEqual({ greeting: "Hi, Ada" });
    expect(textOf(result)).toBe('{"greeting":"Hi, Ada"}');
    expect(heard[0]).toBe(`say: started (run ${runOf(result).id})`);
  });

  test("gets wrong arguments and a failure as results, and an unknown tool as an error", async () => {
    const failing = graph("failing", { stop: { type: "output", fail: "No stock." } });
    const { call } = await connect(generation, (await serve([GREET, failing])).url);
    const [wrong, failed] = [await call("Greet_a_tous", { who: 1 }), await call("failing")];
    expect([wrong.isError, failed.isError]).toEqual([true, true]);
    expect(textOf(wrong)).toContain('"who" must be of type string');
    expect(textOf(failed)).toContain('failed at "stop" (graph-failed): No stock.');
    await expect(call("absent")).rejects.toMatchObject({ code: -32602 });
  });

  test.each([
    [accept({ choice: "approve" }), "ok", 1],
    [accept({ choice: "reject", reason: "Too much" }), "failed", 0],
    [{ action: "decline" }, "failed", 0],
    [{ action: "cancel" }, "paused", 0],
    [accept({}), "paused", 0],
  ])("asks a person for an approval: %j", async (reply, status, payments) => {
    const { url, pay, runtime } = await serve([REFUND]);
    const person = vi.fn(() => reply);
    const result = await (await connect(generation, url, { person })).call("refund");
    expect(person.mock.calls[0][0].message).toMatch(/call pay\?\n{\n {2}"amount": 120/);
    expect(runOf(result).status).toBe(status);
    expect(pay).toHaveBeenCalledTimes(payments);
    expect(await runtime.list()).toHaveLength(1);
  });

  test("gets a flat form, and is asked again after a wrong answer", async () => {
    const { url } = await serve([
      asking({ sizes: ["integer"], "note?": "string" }, { next: { ship: [], hold: [] } }),
    ]);
    const person = vi.fn(({ message }) =>
      accept({ choice: "ship", note: "", sizes: message.startsWith("Well") ? "big" : "[1, 2]" }),
    );
    const result = await (await connect(generation, url, { person })).call("ask");
    const [[first], [second]] = person.mock.calls;
    expect(first.requestedSchema.properties).toMatchObject({
      choice: { enum: ["ship", "hold"] },
      sizes: { type: "string" },
    });
    expect(second.message).toContain('"sizes" must be of type array');
    expect(result.structuredContent).toEqual({ choice: "ship", sizes: [1, 2] });
  });

  test("gets choices with their titles", async () => {
    const sizes = [
      { const: "s", title: "Small" },
      { const: "l", title: "Large" },
    ];
    const { url } = await serve([
      asking({ one: { oneOf: sizes }, some: [{ anyOf: sizes }], colours: ["red|blue"] }),
    ]);
    const answer = { one: "s", some: ["s", "l"], colours: ["red"] };
    const person = vi.fn(() => accept(answer));
    expect((await (await connect(generation, url, { person })).call("ask")).structuredContent).toEqual(
      answer,
    );
    expect(person.mock.calls[0][0].requestedSchema.properties).toMatchObject({
      one: { oneOf: sizes },
      some: { type: "array", items: { anyOf: sizes } },
      colours: { type: "array", items: { enum: ["red", "blue"] } },
    });
  });

  test("without elicitation, learns how a person answers and cannot answer itself", async () => {
    const { url, pay, runtime } = await serve([REFUND], { howToAnswer: ({ id }) => `Visit /runs/${id}` });
    const { call } = await connect(generation, url);
    const paused = await call("refund");
    const { id } = runOf(paused);
    expect(paused.isError).toBe(true);
    expect(textOf(paused)).toContain(`Visit /runs/${id}`);
    expect(runOf(await call("get_run", { id, answer: "approve", choice: "approve" })).status).toBe("paused");
    expect(pay).not.toHaveBeenCalled();
    await runtime.resume(id, { answer: "approve" });
    expect((await call("get_run", { id })).structuredContent).toEqual({
      id,
      status: "ok",
      output: { paid: 120 },
    });
  });

  test("that times out and reconnects reads the result of the same run", async () => {
    const { url, work, finish } = await serve([SLOW]);
    const first = await connect(generation, url);
    let id: string;
    const onprogress = ({ message }) => {
      [id] = /mcp-[\w-]+/.exec(message);
    };
    await expect(first.call("slow", {}, { timeout: 2000, onprogress })).rejects.toThrow(/timed out/i);
    await eventually(() => expect(id).toBeDefined());
    await first.client.close();
    const fetching = (await connect(generation, url)).call("get_run", { id });
    finish("Worth the wait.");
    expect((await fetching).structuredContent.output).toBe("Worth the wait.");
    expect(work).toHaveBeenCalledOnce();
  });

  test("that cannot wait gets the run's id, and may cancel it", async () => {
    const { call } = await connect(generation, (await serve([SLOW], { waitSeconds: 0 })).url);
    const result = await call("slow");
    const { id } = runOf(result);
    expect(textOf(result)).toContain(`still running. You can call get_run with {"id":"${id}"}`);
    expect((await call("cancel_run", { id })).structuredContent.status).toBe("cancelled");
  });
});

test("a person's time does not count against an older client's timeout", async () => {
  const person = () => sleep(3000, accept({ choice: "approve" }));
  const { call } = await connect("2025", (await serve([REFUND])).url, { person });
  const result = await call("refund", {}, { timeout: 2500, resetTimeoutOnProgress: true, onprogress() {} });
  expect(result.structuredContent).toEqual({ paid: 120 });
});

test("a question's state is good once, unchanged, and for the tool that asked", async () => {
  const { url, pay } = await serve([REFUND]);
  const { client } = await connect("2026", url, { person() {} });
  const send = (params) =>
    client.callTool({ name: "refund", arguments: {}, ...params }, { allowInputRequired: true });
  const { requestState, inputRequests } = await send({});
  const inputResponses = { [Object.keys(inputRequests)[0]]: accept({ choice: "approve" }) };

  expect((await send({ inputResponses })).resultType).toBe("input_required");
  expect(textOf(await send({ inputResponses, requestState: `${requestState}A` }))).toContain("not used");
  expect(textOf(await send({ inputResponses, requestState, name: "get_run" }))).toContain("not used");
  expect(pay).not.toHaveBeenCalled();
  expect((await send({ inputResponses, requestState })).structuredContent).toEqual({ paid: 120 });
  expect(textOf(await send({ inputResponses, requestState }))).toContain("not used");
  expect(pay).toHaveBeenCalledOnce();
});

test("get_run releases no pause, and asks a client that can ask", async () => {
  const { url } = await serve([graph("held", { out: { type: "output", value: "Go.", pause: "before" } })]);
  const { call } = await connect("2026", url);
  const { id } = runOf(await call("held"));
  expect(runOf(await call("get_run", { id })).status).toBe("paused");
  const asked = await connect("2026", url, { person: () => accept({}) });
  expect((await asked.call("get_run", { id })).structuredContent.output).toBe("Go.");
});

test("a wait times out with no client looking", async () => {
  const { url, runtime } = await serve([
    asking(undefined, { next: { yes: [], no: [] }, timeout: 0.1, on_timeout: "no" }),
  ]);
  const { id } = runOf(await (await connect("2026", url)).call("ask"));
  await eventually(async () => expect((await runtime.get(id)).output).toMatchObject({ choice: "no" }));
});

test("no form asks for a secret", async () => {
  const person = vi.fn();
  const { call } = await connect("2026", (await serve([asking({ api_key: "string" })])).url, { person });
  expect(runOf(await call("ask")).status).toBe("paused");
  expect(person).not.toHaveBeenCalled();
});

test("clients reach no run that began elsewhere, or is of a graph that is not served", async () => {
  const { url, runtime } = await serve([GREET]);
  await runtime.run(GREET, "Ada", { id: "order-1" });
  await runtime.run(REFUND, {}, { id: "mcp-1" });
  const { call } = await connect("2026", url);
  for (const id of ["order-1", "mcp-1", undefined])
    for (const tool of ["get_run", "cancel_run"])
      expect(textOf(await call(tool, { id }))).toContain("no such run");
});

test.each([
  [{}, 200],
  [{ origin: "http://localhost:5173" }, 200],
  [{ host: "graphs.test:8001" }, 200],
  [{ host: "other.test" }, 403],
  [{ origin: "https://other.test" }, 403],
  [{ origin: "null" }, 403],
  [{ authorization: "Bearer wrong" }, 401],
  [{ authorization: "" }, 401],
  [{ "mcp-session-id": "ended" }, 404],
])("the handler answers a request with %j with %i", async (changed, status) => {
  const { fetch: handle } = (await serveGraphs([GREET])).handler({
    token: "s3cret",
    allowedHosts: ["Graphs.test"],
  });
  const types = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const headers = { ...types, authorization: "Bearer s3cret", ...changed };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" });
  expect((await handle(new Request("http://127.0.0.1/mcp", { method: "POST", headers, body }))).status).toBe(
    status,
  );
});

test("progress names a tool that is at work, and does not pass on what it says", async () => {
  let finish = (_value) => {};
  const run = (_, { progress }) => {
    progress({ message: "Checking the draft: 1234" });
    return new Promise((resolve) => {
      finish = resolve;
    });
  };
  const runtime = createRuntime({
    tools: [{ name: "check", description: "", input: { type: "object" }, run }],
  });
  onTestFinished(() => runtime.close());
  const checking = graph("checking", { use: { type: "tool", tool: "check" } }, { tools: { check: {} } });
  const { call } = await connect("2025", (await serve([checking], { runtime })).url);
  const heard = [];
  const onprogress = ({ message }) => heard.push(message) && /check/i.test(message) && finish("Done.");
  await call("checking", {}, { onprogress });
  expect(heard.join()).toContain("use: check is at work");
  expect(heard.join()).not.toContain("draft");
});

test("a listener that is given no token makes one, and has it again after a restart", async () => {
  const dir = folder()();
  const [first, second] = [await serve([GREET], {}, { dir }), await serve([GREET], {}, { dir })];
  await expect(connect("2025", first.url)).rejects.toThrow(".graph/mcp.token");
  const headers = { Authorization: `Bearer ${first.token}` };
  expect((await connect("2025", second.url, { headers })).tools).toHaveLength(3);
});

test("any name but loopback's needs a token", () => {
  for (const options of [
    { host: "0.0.0.0" },
    { host: "::" },
    { host: "127.0.0.1.test" },
    { allowedHosts: ["a.test"] },
  ])
    expect(() => allowedHostsOf({ ...options, token: false })).toThrow("needs a token");
  for (const host of ["localhost", "127.0.0.1", "::1"])
    expect(allowedHostsOf({ host, token: false })).toEqual([host]);
});

test("two graphs cannot be one tool", async () => {
  await expect(serveGraphs([GREET, { ...GREET, name: "Greet a tous" }])).rejects.toThrow(
    'tool "Greet_a_tous"',
  );
  await expect(serveGraphs([{ ...GREET, name: "get_run" }])).rejects.toThrow("the server has one");
});

test("graphs join the tools of a server that exists", async () => {
  const server = new McpServer({ name: "mine", version: "1" });
  server.registerTool("own", {}, () => ({ content: [] }));
  (await serveGraphs([GREET])).addTo(server);
  const client = new Client({ name: "test", version: "1" });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain("own");
  expect(textOf(await client.callTool({ name: "Greet_a_tous", arguments: { who: "Bo" } }))).toContain(
    "Hi, Bo",
  );
});
