import { hostGuard, tokenGuard } from "@graph/http";
import {
  createMcpHandler,
  isInitializeRequest,
  isLegacyRequest,
  type McpServer,
} from "@modelcontextprotocol/server";
import { refusal, Sessions } from "./sessions.ts";

export interface HandlerOptions {
  /** If given, every request needs `Authorization: Bearer <token>`. */
  token?: string | false;
  /** The names, besides loopback's, that a request's Host and Origin may have. */
  allowedHosts?: readonly string[];
}

export interface McpHandler {
  fetch(request: Request): Promise<Response>;
  /** Ends the requests and sessions. Their runs go on. */
  close(): Promise<void>;
}

function guardOf(
  { token, allowedHosts }: HandlerOptions,
  keptIn?: string,
): (request: Request) => Response | undefined {
  const [isForeign, lacksToken] = [hostGuard(allowedHosts), tokenGuard(token, keptIn)];
  return (request) => {
    const refused = isForeign(request) ?? lacksToken(request);
    return refused && refusal(refused.status, refused.message, refused.headers);
  };
}

async function beginsSession(request: Request): Promise<boolean> {
  // This check comes first, since it limits the size of the body.
  if (!(await isLegacyRequest(request))) return false;
  return request
    .clone()
    .json()
    .then(isInitializeRequest, () => false);
}

export function httpHandler(
  newServer: () => McpServer,
  options: HandlerOptions,
  keptIn?: string,
): McpHandler {
  const guard = guardOf(options, keptIn);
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
