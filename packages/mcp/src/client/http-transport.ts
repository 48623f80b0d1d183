import {
  INTERNAL_ERROR,
  isJSONRPCRequest,
  type JSONRPCMessage,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { boundedFetch, markingFetch } from "./bounded-fetch.ts";

export interface Remote {
  url: URL;
  headers: Record<string, string> | undefined;
  timeoutMs: number;
  fetch: typeof fetch;
  /** Takes credentials out of what the server sends. */
  hide(text: string): string;
}

type SendOptions = Parameters<StreamableHTTPClientTransport["send"]>[1];

const BROKEN = "the connection broke before it had answered, so the request may have been carried out";

export function addressOf(url: string): URL {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new Error('its "url" must start with http:// or https://');
  return new URL(url);
}

/** The SDK's transport, with an end to each wait that it leaves open. */
export class HttpTransport extends StreamableHTTPClientTransport {
  /** Why it can no longer be used, unless it was closed from here. */
  failure: string | undefined;
  readonly #timeoutMs: number;

  constructor({ url, headers, timeoutMs, fetch, hide }: Remote) {
    const onOverflow = (reason: string): void => {
      this.failure = reason;
      // A call whose stream breaks would otherwise wait for its timeout.
      void this.close();
    };
    super(url, { requestInit: { headers }, fetch: markingFetch(boundedFetch(fetch, onOverflow), hide) });
    this.#timeoutMs = timeoutMs;
  }

  override async send(message: JSONRPCMessage, options?: SendOptions): Promise<void> {
    // Only requests have a timeout in the SDK, and its handshake waits for a notification to be taken.
    if (!isJSONRPCRequest(message))
      return super.send(message, { requestSignal: AbortSignal.timeout(this.#timeoutMs), ...options });
    if (message.method !== "tools/call") return super.send(message, options);
    // It comes after an answer too, and then the SDK drops this second one.
    const onRequestStreamEnd = (): void =>
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error: { code: INTERNAL_ERROR, message: BROKEN } });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}
