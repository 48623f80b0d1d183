import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { mcp } from "@graph/mcp";
import { serveGraphs } from "@graph/mcp/server";
import { run } from "@graph/runtime";
import { expect, onTestFinished, test } from "vitest";
import { connect, folder, GENERATIONS, graph, textOf } from "./support.ts";

const ID = "1234567890123456789";
const INTEGER = '{"type":"integer","maximum":9223372036854775807}';
const SCHEMA = `{"type":"object","properties":{"id":${INTEGER},"label":{"type":"string"}}}`;
/** As text, since JavaScript cannot print these numbers. */
const RESULTS = {
  initialize:
    '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"test","version":"1"}}',
  "tools/list": `{"tools":[{"name":"t","inputSchema":${SCHEMA},"outputSchema":${SCHEMA}}]}`,
  "tools/call": `{"content":[],"structuredContent":{"id":${ID},"label":"${ID}","size":1e21,"é":1.5}}`,
};

function reply(results, { id, method }) {
  const rest = results[method] ? `"result":${results[method]}` : '"error":{"code":-32601,"message":"No"}';
  return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${rest}}`;
}

async function serverAt(type) {
  if (type === "stdio") {
    const source = `import { createInterface } from "node:readline";
      for await (const line of createInterface({ input: process.stdin }))
        if ("id" in JSON.parse(line)) console.log((${reply})(${JSON.stringify(RESULTS)}, JSON.parse(line)));`;
    return { command: process.execPath, args: [folder({ "server.mjs": source })("server.mjs")] };
  }
  const server = createServer(async (request, response) => {
    const message = request.method === "POST" ? await json(request) : {};
    if (message.id === undefined) return response.writeHead(message.method ? 202 : 405).end();
    const text = reply(RESULTS, message);
    response.writeHead(200, { "content-type": type });
    // A byte at a time, so that numbers and letters are split.
    for (const byte of Buffer.from(type === "application/json" ? text : `id: ${ID}\r\ndata: ${text}\r\n\r\n`))
      await new Promise((resolve) => response.write(Buffer.of(byte), resolve));
    return response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}` };
}

test.each(["stdio", "application/json", "text/event-stream"])(
  "a long id in a result over %s keeps its digits",
  async (type) => {
    const nodes = { call: { type: "tool", tool: "s.t", with: { id: 1 } } };
    const source = graph("g", nodes, { tools: { s: { mcp: await serverAt(type) } } });
    const { output, error } = await run(source, {}, { toolSources: [mcp()] });
    expect(error ?? output).toEqual({ id: ID, label: ID, size: 1e21, é: 1.5 });
  },
);

test.each(GENERATIONS)("a client of %s is told to send one as text", async (generation) => {
  const echo = graph(
    "echo",
    { say: { type: "output", value: "id {{ input.id }}" } },
    { input: { id: "any" } },
  );
  const { url, close } = await (await serveGraphs([echo])).listen({ token: false });
  onTestFinished(close);
  const { call } = await connect(generation, url);
  const refused = await call("echo", { id: Number(ID) });
  expect([refused.isError, textOf(refused)]).toEqual([
    true,
    expect.stringContaining('at "id" may have more digits'),
  ]);
  expect(textOf(await call("echo", { id: ID }))).toBe(`id ${ID}`);
  expect((await call("echo", { id: Number("1000000000000000001") })).isError).toBe(true);
  expect(textOf(await call("echo", { id: 1e21 }))).toBe("id 1e+21");
});
