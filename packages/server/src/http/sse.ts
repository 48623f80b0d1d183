import type { Context } from "hono";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";

/** Proxies close a connection that stays silent. */
const PING_MS = 15_000;
/** A write costs more than making a token's message, so the messages of this long a time go in one. */
const GATHER_MS = 5;
const MOST_GATHERED = 16_384;

/** As text and not through `writeSSE`, so that several can go in one write. */
export const message = (data: unknown, id?: number): string =>
  `${id === undefined ? "" : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;

/** Yields messages. Its signal says that the client has gone. */
type Source = (signal: AbortSignal) => AsyncIterable<string>;

/** The source is asked for more only when the last write has been taken, so a slow client holds it back. */
async function send(source: Source, stream: SSEStreamingApi): Promise<void> {
  const gone = new AbortController();
  stream.onAbort(() => gone.abort());
  let gathered = "";
  let timer: NodeJS.Timeout | undefined;
  let writing: Promise<unknown> | undefined;
  const flush = (): void => {
    clearTimeout(timer);
    const write = stream.write(gathered).then(() => {
      if (writing === write) writing = undefined;
    });
    [writing, gathered, timer] = [write, "", undefined];
  };
  const add = (text: string): void => {
    gathered += text;
    if (gathered.length >= MOST_GATHERED) flush();
    else timer ??= setTimeout(flush, GATHER_MS);
  };

  add(": open\n\n");
  const ping = setInterval(() => writing ?? add(": ping\n\n"), PING_MS).unref();
  try {
    for await (const text of source(gone.signal)) {
      add(text);
      await writing;
      if (stream.aborted) break;
    }
  } finally {
    clearInterval(ping);
    if (gathered !== "") flush();
  }
}

/** A route's answer as server-sent events. */
export class EventStream {
  readonly #source: Source;
  readonly #headers: Record<string, string>;

  constructor(source: Source, headers: Record<string, string> = {}) {
    this.#source = source;
    this.#headers = headers;
  }

  respond(context: Context): Response {
    // Hono drops the body of an answer to HEAD without cancelling it, so the source would never end.
    const isHead = context.req.method === "HEAD";
    const response = streamSSE(context, async (stream) => (isHead ? undefined : send(this.#source, stream)));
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
