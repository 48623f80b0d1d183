import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { GraphError } from "@graph/runtime";
import { messageOf } from "@graph/spec/plan";
import { getRequestListener } from "@hono/node-server";
import type { McpServer } from "@modelcontextprotocol/server";
import { type HandlerOptions, hostnameOf, httpHandler } from "./http.ts";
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

const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostnameOf(host));

/** The names by which the server may be reached. Throws if that would open it to others without a token. */
export function namesOf({ host = "127.0.0.1", token, allowedHosts = [] }: ListenOptions): string[] {
  const names = [host, ...allowedHosts];
  const outside = names.find((name) => !isLoopback(name));
  if (outside !== undefined && token === undefined)
    throw new GraphError(
      "missing-token",
      `Anyone who can reach ${outside} could run these graphs, so it needs a token.`,
    );
  if (isLoopback(host)) return names;
  const addresses = Object.values(networkInterfaces()).flatMap((list = []) =>
    list.map(({ address }) => address),
  );
  return [...names, ...addresses, hostname()];
}

export async function listen(newServer: () => McpServer, options: ListenOptions): Promise<Listening> {
  const { host = "127.0.0.1", port = 0, token } = options;
  const handler = httpHandler(newServer, { token, allowedHosts: namesOf(options) });
  const route = (request: Request): Response | Promise<Response> =>
    PATHS.includes(new URL(request.url).pathname)
      ? handler.fetch(request)
      : refusal(404, "MCP is served at /mcp.");
  const server = createServer(getRequestListener(route, { overrideGlobalObjects: false }));
  const name = hostnameOf(host);
  try {
    await once(server.listen(port, name.replace(/^\[|\]$/g, "")), "listening");
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    const reason = isTaken ? "another program has that port. Choose another" : messageOf(error);
    throw new GraphError("cannot-listen", `Cannot listen on ${name}:${port}: ${reason}.`);
  }
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}/mcp`,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      await handler.close();
      server.closeAllConnections();
      await closed;
    },
  };
}
