import { createHash, timingSafeEqual } from "node:crypto";
import { GraphError } from "@graph/runtime";
import {
  createMcpHandler,
  isInitializeRequest,
  isLegacyRequest,
  localhostAllowedHostnames,
  type McpServer,
  validateHostHeader,
  validateOriginHeader,
} from "@modelcontextprotocol/server";
import { refusal, Sessions } from "./sessions.ts";

export interface HandlerOptions {
  /** If given, every request needs `Authorization: Bearer <token>`. */
  token?: string;
  /** The names, besides loopback's, that a request's Host and Origin may have. */
  allowedHosts?: readonly string[];
}

export interface McpHandler {
  fetch(request: Request): Promise<Response>;
  /** Ends the requests and sessions. Their runs go on. */
  close(): Promise<void>;
}

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** As a URL spells it: in lower case, with no port, and an IPv6 address in brackets. */
export function hostnameOf(host: string): string {
  const address = /^[\da-f.]*(:[\da-f.]*){2,}$/i.test(host) ? `[${host}]` : host;
  const url = address.includes("://") ? address : `http://${address}`;
  if (URL.canParse(url)) return new URL(url).hostname;
  throw new GraphError("invalid-call", `"${host}" is not a host's name or address.`);
}

/** Without these checks, any web page that the user visits could run their graphs. */
function guardOf({ token, allowedHosts = [] }: HandlerOptions): (request: Request) => Response | undefined {
  if (token !== undefined && !/^[!-~]+$/.test(token))
    throw new GraphError("invalid-call", "A token must be one or more ASCII characters, with no spaces.");
  const names = [...localhostAllowedHostnames(), ...allowedHosts.map(hostnameOf)];
  return ({ headers, url }) => {
    const checks = [
      validateHostHeader(headers.get("host") ?? new URL(url).host, names),
      validateOriginHeader(headers.get("origin"), names),
    ];
    for (const check of checks)
      if (!check.ok) return refusal(403, `${check.message}. It is not among this server's allowed hosts.`);
    const [, given = ""] = /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "") ?? [];
    if (token === undefined || timingSafeEqual(digest(given), digest(token))) return undefined;
    return refusal(401, 'Send the token as "Authorization: Bearer <token>".', {
      "WWW-Authenticate": "Bearer",
    });
  };
}

async function beginsSession(request: Request): Promise<boolean> {
  // The first test bounds the body's size.
  if (!(await isLegacyRequest(request))) return false;
  return request
    .clone()
    .json()
    .then(isInitializeRequest, () => false);
}

export function httpHandler(newServer: () => McpServer, options: HandlerOptions): McpHandler {
  const guard = guardOf(options);
  const stateless = createMcpHandler(newServer);
  const sessions = new Sessions(newServer);
  return {
    async fetch(request) {
      const refused = guard(request);
      if (refused) return refused;
      const session = request.headers.get("mcp-session-id");
      if (session !== null && (await isLegacyRequest(request))) return sessions.continue(session, request);
      return (await beginsSession(request)) ? sessions.begin(request) : stateless.fetch(request);
    },
    async close() {
      await Promise.all([stateless.close(), sessions.close()]);
    },
  };
}
