import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { hostname, networkInterfaces } from "node:os";
import { type ListenerKind, tokenFileOf } from "@graph/runtime/internal";
import { GraphError, messageOf } from "@graph/spec/errors";
import { hostnameOf } from "./guards.ts";
import { keptToken } from "./token-file.ts";

export interface Address {
  /** Default 127.0.0.1. */
  host?: string;
  /** Default: any that is free. */
  port?: number;
}

const DEFAULT_HOST = "127.0.0.1";
/** Node's 511 would turn some of a burst of connections away. */
const BACKLOG = 4096;

const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostnameOf(host));

/** The names by which the server may be reached. Throws if that would open it to others without a token. */
export function allowedHostsOf(options: {
  host?: string;
  token?: string | false;
  allowedHosts?: readonly string[];
}): string[] {
  const { host = DEFAULT_HOST, token, allowedHosts = [] } = options;
  const names = [host, ...allowedHosts];
  const outside = names.find((name) => !isLoopback(name));
  if (outside !== undefined && token === false)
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

export interface Access {
  /** What clients must send. Absent with `token: false`. */
  token?: string;
  /** Where it is kept, if it was not given. */
  tokenFile?: string;
}

/** What guards a listener: the names that it answers to, and a token, which is made if none is given. */
export function guardsOf(
  kind: ListenerKind,
  options: Parameters<typeof allowedHostsOf>[0] & { dir?: string },
): { allowedHosts: string[]; access: Access; keptIn?: string } {
  const { token, dir = "." } = options;
  const allowedHosts = allowedHostsOf(options);
  if (token === undefined) return { allowedHosts, access: keptToken(dir, kind), keptIn: tokenFileOf(kind) };
  return { allowedHosts, access: token === false ? {} : { token } };
}

/** `close` takes no more connections, lets `drain` end the requests in progress, and cuts off what is left. */
export async function listenOn(
  listener: RequestListener,
  { host = DEFAULT_HOST, port = 0 }: Address,
): Promise<{ origin: string; close(drain?: () => Promise<unknown>): Promise<void> }> {
  const server = createServer(listener);
  const name = hostnameOf(host);
  try {
    await once(server.listen(port, name.replace(/^\[|\]$/g, ""), BACKLOG), "listening");
  } catch (error) {
    const isTaken = (error as NodeJS.ErrnoException).code === "EADDRINUSE";
    const reason = isTaken ? "another program has that port. Choose another" : messageOf(error);
    throw new GraphError("cannot-listen", `Cannot listen on ${name}:${port}: ${reason}.`);
  }
  return {
    origin: `http://${name}:${(server.address() as AddressInfo).port}`,
    async close(drain) {
      const closed = new Promise((resolve) => server.close(resolve));
      await drain?.();
      server.closeAllConnections();
      await closed;
    },
  };
}
