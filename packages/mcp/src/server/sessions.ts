import {
  type McpServer,
  WebStandardStreamableHTTPServerTransport as Transport,
} from "@modelcontextprotocol/server";

/** Few clients end their sessions, so past this the one that was used longest ago goes. */
const MOST_SESSIONS = 1000;

export function refusal(status: number, message: string, headers?: Record<string, string>): Response {
  return Response.json({ jsonrpc: "2.0", id: null, error: { code: -32000, message } }, { status, headers });
}

/** For clients of the 2025 protocol, who can be asked a question only within a session. */
export class Sessions {
  readonly #newServer: () => McpServer;
  readonly #open = new Map<string, Transport>();

  constructor(newServer: () => McpServer) {
    this.#newServer = newServer;
  }

  async begin(request: Request): Promise<Response> {
    const transport: Transport = new Transport({
      sessionIdGenerator: () => crypto.randomUUID(),
      onsessioninitialized: async (id) => {
        this.#open.set(id, transport);
        if (this.#open.size > MOST_SESSIONS) await this.#open.values().next().value?.close();
      },
    });
    transport.onclose = () => this.#open.delete(transport.sessionId ?? "");
    await this.#newServer().connect(transport);
    return transport.handleRequest(request);
  }

  async continue(id: string, request: Request): Promise<Response> {
    const transport = this.#open.get(id);
    if (!transport) return refusal(404, "That session has ended. Initialize a new one.");
    this.#open.delete(id);
    this.#open.set(id, transport);
    return transport.handleRequest(request);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.values()].map((transport) => transport.close()));
  }
}
