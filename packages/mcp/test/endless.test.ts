import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { mcp } from "@graph/mcp";
import { run } from "@graph/runtime";
import { expect, onTestFinished, test } from "vitest";

const SLOW = { type: "object", properties: { word: { type: "string", pattern: "^(a+)+$" } } };
const WORD = { word: `${"a".repeat(100)}!` };

function* endless() {
  for (;;) yield "a".repeat(2 ** 20);
}

/** Calls the one tool of a server, which answers a call with `answer`. */
async function errorOf(tool, answer) {
  const server = createServer(async (request, response) => {
    const { id, method, params } = request.method === "POST" ? ((await json(request)) as never) : {};
    const send = (body) =>
      response
        .writeHead(200, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
    const serverInfo = { name: "test", version: "1" };
    if (id === undefined) response.writeHead(method ? 202 : 405).end();
    else if (method === "initialize")
      send({ result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
    else if (method === "tools/list")
      send({ result: { tools: [{ name: "t", inputSchema: { type: "object" }, ...tool }] } });
    else if (method === "tools/call") answer(response, send);
    else send({ error: { code: -32601, message: "Unknown method" } });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const tools = { s: { mcp: { url: `http://127.0.0.1:${server.address().port}` } } };
  const graph = { graph: 1, tools, nodes: { call: { type: "tool", tool: "s.t", with: WORD } } };
  return (await run(graph, "go", { toolSources: [mcp()] })).error?.message;
}

test.each(["application/json", "text/event-stream"])("an endless %s response is cut off", async (type) => {
  const answer = (response) =>
    Readable.from(endless()).pipe(response.writeHead(200, { "content-type": type }));
  expect(await errorOf({}, answer)).toContain("more than 16 MB");
});

test.each(["inputSchema", "outputSchema"])("a pattern in a server's %s does not backtrack", async (key) => {
  const answer = (_, send) => send({ result: { content: [], structuredContent: WORD } });
  expect(await errorOf({ [key]: SLOW }, answer)).toContain("does not match the pattern");
});
