import { type Access, guardsOf, listenOn } from "@graph/http";
import { checkOptions } from "@graph/spec/errors";
import { getRequestListener } from "@hono/node-server";
import type { McpServer } from "@modelcontextprotocol/server";
import { type HandlerOptions, httpHandler } from "./http.ts";
import { refusal } from "./sessions.ts";

export interface ListenOptions extends HandlerOptions {
  /** What every request must send as `Authorization: Bearer <token>`. Default: one is made. `false` is none, on loopback alone. */
  token?: string | false;
  /** The folder in whose `.graph` a token that is made is kept. Default: the working folder. */
  dir?: string;
  /** Default 127.0.0.1. */
  host?: string;
  /** Default: any that is free. */
  port?: number;
}

export interface Listening extends Access {
  url: string;
  close(): Promise<void>;
}

const PATHS = ["/mcp", "/mcp/", "/"];

export async function listen(newServer: () => McpServer, options: ListenOptions): Promise<Listening> {
  checkOptions("listen()", options, ["host", "port", "token", "dir", "allowedHosts"]);
  const { access, allowedHosts, keptIn } = guardsOf("mcp", options);
  const handler = httpHandler(newServer, { token: access.token, allowedHosts }, keptIn);
  const route = (request: Request): Response | Promise<Response> =>
    PATHS.includes(new URL(request.url).pathname)
      ? handler.fetch(request)
      : refusal(404, "MCP is served at /mcp.");
  const { origin, close } = await listenOn(
    getRequestListener(route, { overrideGlobalObjects: false }),
    options,
  );
  return { url: `${origin}/mcp`, ...access, close: () => close(() => handler.close()) };
}
