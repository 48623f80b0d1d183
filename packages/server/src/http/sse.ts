import type { Context } from "hono";
import { streamSSE } from "hono/streaming";

/** Proxies close a connection that stays silent. */
const PING_MS = 15_000;

export const message = (data: unknown, id?: number): string =>
  `${id === undefined ? "" : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;

/** Yields messages. Its signal says that the client has gone. */
type Source = (signal: AbortSignal) => AsyncIterable<string>;

/** Server-sent events. The source is asked for more only when the client has read what it gave before. */
export class EventStream {
  readonly #source: Source;
  readonly #headers: Record<string, string>;

  constructor(source: Source, headers: Record<string, string> = {}) {
    this.#source = source;
    this.#headers = headers;
  }

  respond(context: Context): Response {
    const response = streamSSE(context, async (stream) => {
      // Hono drops the body of an answer to HEAD without cancelling it, so the source would never end.
      if (context.req.method === "HEAD") return;
      const gone = new AbortController();
      stream.onAbort(() => gone.abort());
      let unread = 0;
      const send = async (text: string): Promise<void> => {
        unread++;
        await stream.write(text);
        unread--;
      };
      const ping = setInterval(() => unread === 0 && send(": ping\n\n"), PING_MS).unref();
      try {
        void send(": open\n\n");
        for await (const text of this.#source(gone.signal)) {
          await send(text);
          if (stream.aborted) break;
        }
      } finally {
        clearInterval(ping);
      }
    });
    const headers = {
      "Content-Type": "text/event-stream; charset=utf-8",
      "Cache-Control": "no-store",
      "X-Accel-Buffering": "no",
      ...this.#headers,
    };
    for (const [name, value] of Object.entries(headers)) response.headers.set(name, value);
    return response;
  }
}
