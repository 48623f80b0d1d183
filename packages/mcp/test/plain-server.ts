import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export const tool = (name, rest = {}) => ({ name, inputSchema: { type: "object" }, ...rest });

/**
 * A server written by hand, for what no SDK would send. `pages` are its lists of tools. `intercept` sees each message
 * first, and returns true if it has dealt with it.
 */
export async function plainServer({
  generation = "2025",
  pages = [[tool("look")]],
  intercept = (_) => false,
}) {
  const isNew = generation === "2026";
  const seen = { calls: [], sessions: 0 };
  const server = createServer(async (request, response) => {
    const { id, method, params } = request.method === "POST" ? ((await json(request)) as never) : {};
    const send = (body, status = 200, headers = {}) =>
      response
        .writeHead(status, { "content-type": "application/json", ...headers })
        .end(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
    const answer = (result) =>
      send({
        result: { ...(isNew && { resultType: "complete", ttlMs: 0, cacheScope: "private" }), ...result },
      });
    const session = request.headers["mcp-session-id"];
    if (intercept({ method, params, session, send, answer, response })) return;
    const about = { capabilities: { tools: {} }, serverInfo: { name: "test", version: "1" } };
    const page = Number(params?.cursor ?? 0);
    if (id === undefined) response.writeHead(method ? 202 : 405).end();
    else if (method === "server/discover" && isNew) answer({ ...about, supportedVersions: ["2026-07-28"] });
    else if (method === "initialize") {
      const result = { ...about, protocolVersion: params.protocolVersion };
      send({ result }, 200, { "mcp-session-id": `s${++seen.sessions}` });
    } else if (method === "tools/list")
      answer({ tools: pages[page], nextCursor: pages[page + 1] ? String(page + 1) : null });
    else if (method === "tools/call") {
      seen.calls.push(params.name);
      answer({ content: [{ type: "text", text: `Did ${params.name}.` }] });
    } else if (method === "ping") answer({});
    else send({ error: { code: -32601, message: "Unknown method" } });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, seen };
}
