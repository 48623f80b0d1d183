import { listenOn, namesOf } from "@graph/runtime/internal";
import { getRequestListener } from "@hono/node-server";
import type { McpServer } from "@modelcontextprotocol/server";
import { type HandlerOptions, httpHandler } from "./http.ts";
import { refusal } from "./sessions.ts";

export interface ListenOptions extends HandlerOptions {
  /** Default 127.0.0.1. Any but loopback needs a `token`. */
  host?: string;
  /** Default: any that is free. */
  port?: number;
}

export interface Listening {
  url: string;
  close(): Promise<void>;
}

const PATHS = ["/mcp", "/mcp/", "/"];

export async function listen(newServer: () => McpServer, options: ListenOptions): Promise<Listening> {
  const handler = httpHandler(newServer, { token: options.token, allowedHosts: namesOf(options) });
  const route = (request: Request): Response | Promise<Response> =>
    PATHS.includes(new URL(request.url).pathname)
      ? handler.fetch(request)
      : refusal(404, "MCP is served at /mcp.");
  const { origin, close } = await listenOn(
    getRequestListener(route, { overrideGlobalObjects: false }),
    options,
  );
  return { url: `${origin}/mcp`, close: () => close(() => handler.close()) };
}
