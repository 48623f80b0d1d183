import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { chat } from "./chat.ts";
import { messages } from "./messages.ts";
import { type Books, must, type Protocol, type Reply, type Wire } from "./protocol.ts";
import { responses } from "./responses.ts";
import { VENDOR_PROTOCOLS } from "./vendors/index.ts";

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: Wire;
  /** Settles when the response has ended or its connection has closed. */
  closed: Promise<unknown>;
}

export interface StrictServer {
  /** The base URL for Anthropic, Ollama and Groq. The others take this with `/v1`. */
  url: string;
  requests: Received[];
  /** Why each refused request got its 400. */
  refusals: string[];
  books: Books;
}

/** One reply per accepted request, the last repeating; or a function of the request. */
export type Script = Reply | Reply[] | ((request: Received) => Reply | Promise<Reply>);

const PROTOCOLS: Record<string, Protocol> = {
  "/v1/responses": responses,
  "/v1/messages": messages,
  "/v1/chat/completions": chat,
  ...VENDOR_PROTOCOLS,
};

const protocolAt = (path = ""): Protocol | undefined => PROTOCOLS[path.split("?")[0] as string];

/** A loopback server for every vendor's API, which refuses what the vendor would. It stops with the test. */
export async function strictServer(script: Script = { text: "Hello." }): Promise<StrictServer> {
  const requests: Received[] = [];
  const refusals: string[] = [];
  const books: Books = { cached: new Set(), bill: 0 };
  const replies = typeof script === "function" ? [] : [script].flat();
  const next =
    typeof script === "function" ? script : () => (replies.length > 1 ? replies.shift() : replies[0]) ?? {};

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url: path = "", headers } = incoming;
    if (path === "/v1/models") return sendJson(response, { status: 200, body: { data: [] } });
    const request: Received = { path, headers, closed: once(response, "close"), body: await json(incoming) };
    requests.push(request);
    const protocol = protocolAt(path);
    if (protocol) protocol.check(request.body, request);
    else checkEmbeddings(request);
    const reply = await next(request);
    if (reply.cut === "request") response.destroy();
    else if (reply.http) sendJson(response, reply.http);
    else if (protocol) sendStream(response, protocol, reply, request.body, books);
    else sendJson(response, { status: 200, body: embeddings(request.body.input, reply) });
  }

  const server = createServer((incoming, response) => {
    handle(incoming, response).catch(({ message }: Error) => {
      refusals.push(message);
      const body = { type: "error", error: { type: "invalid_request_error", message } };
      sendJson(response, protocolAt(incoming.url)?.refusal?.(message) ?? { status: 400, body });
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, refusals, books };
}

function sendJson(response: ServerResponse, { status, body, headers }: NonNullable<Reply["http"]>): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

function sendStream(
  response: ServerResponse,
  protocol: Protocol,
  reply: Reply,
  body: Wire,
  books: Books,
): void {
  const all = reply.events ?? protocol.events(reply, body, books);
  const terminal = all.findIndex(protocol.isTerminal);
  const events = reply.cut && terminal >= 0 ? all.slice(0, terminal) : all;
  const lines = events.map(
    (event) => `${protocol.namesEvents ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
  );
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.write(`: ping\n\n${lines.join("")}`, () => {
    if (reply.cut === "socket") response.destroy();
    else if (reply.cut !== "hang") response.end(protocol.namesEvents || reply.cut ? "" : "data: [DONE]\n\n");
  });
}

function checkEmbeddings({ path, body }: Received): void {
  must(protocolAt(path.replace("/embeddings", "/chat/completions")), `Unknown path: ${path}`);
  must(body.input.length > 0 && body.input.length <= 2048, "input must hold 1 to 2048 texts");
  must(!body.input.includes(""), "input cannot be an empty string");
  must(Buffer.byteLength(body.input.join("")) <= 300_000, "input may exceed 300000 tokens");
}

/** Each text's vector is `[its length]`, at one token a text. They come last first, as the API allows. */
function embeddings(texts: string[], { inOrder }: Reply): Wire {
  const data = texts.map((text, index) => ({ index, embedding: [text.length] }));
  return { data: inOrder ? data : data.reverse(), usage: { prompt_tokens: texts.length } };
}
