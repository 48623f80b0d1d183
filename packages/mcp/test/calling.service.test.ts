import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { mcp } from "@graph/mcp";
import { serveGraphs } from "@graph/mcp/server";
import { createRuntime, run } from "@graph/runtime";
import { getRequestListener } from "@hono/node-server";
import { McpServer as OldServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport as OldTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { eventually, FIXTURE, folder, GENERATIONS, graph, model } from "./support.ts";

const toolSources = [mcp()];
const text = (words) => ({ type: "text", text: words });
const IMAGE = { type: "image", mimeType: "image/png", data: "QUJD" };

const calling = (server, tool, rest = {}) =>
  graph(
    "caller",
    { call: { type: "tool", tool: `shop.${tool}`, ...rest } },
    { tools: { shop: { mcp: server } } },
  );

/** An official server of either generation. Each tool gets `{ signal, progress }`. */
async function serve(generation, tools) {
  const sessions = new Map();
  const fill = (server) => {
    for (const [name, work] of Object.entries(tools)) {
      server.registerTool(name, {}, (context) => {
        const { signal, _meta, notify = context.sendNotification } = context.mcpReq ?? context;
        const progress = (update) =>
          notify({
            method: "notifications/progress",
            params: { ...update, progressToken: _meta.progressToken },
          });
        return work({ signal, progress });
      });
    }
    return server;
  };
  const identity = { name: "shop", version: "1" };
  const handleOld = async (request) => {
    const id = request.headers.get("mcp-session-id");
    if (id) return sessions.get(id)?.handleRequest(request) ?? new Response(null, { status: 404 });
    const transport = new OldTransport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: (made) => sessions.set(made, transport),
      onsessionclosed: (ended) => sessions.delete(ended),
    });
    await fill(new OldServer(identity)).connect(transport);
    return transport.handleRequest(request);
  };
  const handle =
    generation === "2025"
      ? handleOld
      : createMcpHandler(() => fill(new McpServer(identity)), { legacy: "reject" }).fetch;
  const http = createServer(
    getRequestListener((request) => handle(request), { overrideGlobalObjects: false }),
  );
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => http.close().closeAllConnections());
  return { url: `http://127.0.0.1:${http.address().port}/mcp`, sessions };
}

describe.each(GENERATIONS)("an HTTP server of %s", (generation) => {
  test("shows a model its text, images and errors, under names that vendors accept", async () => {
    const { url, sessions } = await serve(generation, {
      "shelf.photo": () => ({ content: [text("Aisle 3."), IMAGE], structuredContent: { copy: IMAGE.data } }),
      order: () => ({ content: [text("Sold out.")], isError: true }),
      close_down: () => ({ content: [] }),
    });
    const provider = model(["shop__shelf__photo"], ["shop__order"]);
    const agent = { type: "agent", model: "test/model", prompt: "Look.", tools: ["shop"] };
    const tools = { shop: { mcp: { url }, only: ["shelf.photo", "order"] } };
    const result = await run(
      graph("agent", { agent }, { tools }),
      {},
      { toolSources, providers: [provider] },
    );
    expect(result.output).toBe("Done.");
    expect(provider.requests[0].tools.map(({ name }) => name)).toEqual(["shop__shelf__photo", "shop__order"]);
    expect(provider.requests[1].messages.slice(2)).toMatchObject([
      { content: "Aisle 3.", attachments: [{ mediaType: "image/png", data: "QUJD" }] },
      { content: "Sold out.", isError: true },
    ]);
    expect(sessions.size).toBe(0);
  });

  test("is told when its call is cancelled", async () => {
    const cancel = new AbortController();
    const stopped = vi.fn();
    const wait = ({ signal }) => {
      signal.addEventListener("abort", stopped);
      cancel.abort();
      return new Promise(() => {});
    };
    const { url } = await serve(generation, { wait });
    expect((await run(calling({ url }, "wait"), {}, { toolSources, signal: cancel.signal })).status).toBe(
      "cancelled",
    );
    await eventually(() => expect(stopped).toHaveBeenCalled());
  });
});

test.each([
  [{ content: [text("a"), text("b")] }, "a\nb"],
  [{ content: [text("Three.")], structuredContent: { count: 3 } }, { count: 3 }],
  [
    { content: [text("A shelf."), IMAGE] },
    {
      text: "A shelf.",
      attachments: ["data:image/png;base64,QUJD"],
      media: [expect.objectContaining({ size: 3 })],
    },
  ],
  [{ content: [{ type: "resource", resource: { uri: "x:a", mimeType: "text/plain", blob: "w6k=" } }] }, "é"],
  [{ content: [{ type: "resource_link", uri: "x:a", name: "Prices" }] }, "Prices <x:a>"],
])("a node gets %j as %j", async (reply, value) => {
  const { url } = await serve("2026", { look: () => reply });
  expect((await run(calling({ url }, "look"), {}, { toolSources })).output).toEqual(value);
});

test("progress is an event, and keeps a call going up to the longest allowed", async () => {
  const count = async ({ progress, signal }) => {
    for (let done = 1; !signal.aborted; done++)
      await sleep(50, progress({ progress: done, message: "Counting" }));
    return { content: [] };
  };
  const { url } = await serve("2026", { count });
  const heard = [];
  const options = { toolSources: [mcp({ maxCallSeconds: 2.5 })], onEvent: (event) => heard.push(event) };
  const { error } = await run(calling({ url, timeout: "2s" }, "count"), {}, options);
  expect(error).toMatchObject({
    code: "timeout",
    message: expect.stringContaining("not finished after 2.5 s"),
  });
  const progress = heard.find(({ event }) => event === "tool_progress");
  expect(progress).toMatchObject({ node: "call", tool: "shop.count", progress: 1, message: "Counting" });
});

test("a name in only that the server lacks is an error", async () => {
  const { url } = await serve("2026", { search: () => ({ content: [] }) });
  const source = calling({ url }, "search");
  source.tools.shop.only = ["serach"];
  expect((await run(source, {}, { toolSources })).error.message).toMatch(/no tool "serach".*"search"/);
});

test("a session that the server has forgotten is begun again", async () => {
  const { url, sessions } = await serve("2025", { look: () => ({ content: [text("Here.")] }) });
  const source = calling({ url }, "look");
  source.nodes = { first: { ...source.nodes.call, next: "call" }, ...source.nodes };
  const onEvent = ({ event, node }) => event === "tool_result" && node === "first" && sessions.clear();
  expect((await run(source, {}, { toolSources, onEvent })).output).toBe("Here.");
});

test("one graph calls another with a token, and is told when that is wrong", async () => {
  const served = await serveGraphs([graph("hours", { out: { type: "output", value: "Nine to five." } })]);
  const { url, close } = await served.listen({ token: "opensesame" });
  const source = calling({ url, headers: { Authorization: "Bearer $" + "{SHOP_TOKEN}" } }, "hours");
  const runWith = (SHOP_TOKEN) => run(source, {}, { toolSources, env: { SHOP_TOKEN } });
  expect((await runWith("opensesame")).output).toBe("Nine to five.");
  expect((await runWith("opensalami")).error.message).toContain('Check its "headers"');
  await close();
  expect((await runWith("opensesame")).error.message).toMatch(/"shop" failed: .*(ECONNREFUSED|closed)/);
});

describe("a program", () => {
  const polite = {
    command: process.execPath,
    args: [FIXTURE, "polite"],
    env: { SHOP_TOKEN: "$" + "{SHOP_TOKEN}", MODE: "test" },
  };
  const env = { SHOP_TOKEN: "opensesame", OTHER: "private" };

  test("gets only the variables that the graph gives it, and a few harmless ones", async () => {
    const { output } = await run(
      folder({ "g.json": calling(polite, "env") })("g.json"),
      {},
      { toolSources, env },
    );
    expect(output).toMatchObject({ MODE: "test", PATH: process.env.PATH });
    expect(Object.keys(output).filter((name) => /OTHER|VITEST/.test(name))).toEqual([]);
  });

  test("that crashes is quoted without its secrets, and started again for the next call", async () => {
    const source = calling(polite, "crash", { on_failure: { next: "again" } });
    source.nodes.again = { type: "tool", tool: "shop.fail" };
    const runtime = createRuntime({ toolSources });
    const { id, error } = await runtime.run(folder({ "g.json": source })("g.json"), {}, { env });
    expect(error).toMatchObject({ node: "again", message: "No." });
    const journal = JSON.stringify(await runtime.events(id));
    expect(journal).toContain("exited with code 7. It printed:\\nOut of memory with $");
    expect(journal).not.toContain("opensesame");
  });

  test.each([
    [{ command: "no-such-server" }, 'no program "no-such-server". Install it'],
    [{ command: "no-such-server --flag" }, 'Put its arguments in "args"'],
    [
      {
        command: process.execPath,
        args: ["-e", "console.error('Set ' + process.env.A); process.exit(2)"],
        env: { A: "$" + "{SHOP_TOKEN}" },
      },
      "code 2. It printed:\nSet $",
    ],
    [{ command: import.meta.filename }, "chmod +x"],
    [{ command: `${import.meta.filename}/server` }, "no program"],
    [{ url: "localhost/mcp" }, "must start with http"],
  ])("%j cannot start, and the error says why", async (server, words) => {
    expect((await run(calling(server, "any"), {}, { toolSources, env })).error.message).toContain(words);
  });
});
