/** Proxies close a connection that stays silent. */
const PING_MS = 15_000;

export const message = (data: unknown, id?: number): string =>
  `${id === undefined ? "" : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;

/** Sends what `produce` yields, no faster than the client reads. Its signal says that the client has gone. */
export function eventStream(
  produce: (signal: AbortSignal) => AsyncIterator<string, void>,
  headers: Record<string, string> = {},
): Response {
  const gone = new AbortController();
  const source = produce(gone.signal);
  const encoder = new TextEncoder();
  let ping: NodeJS.Timeout | undefined;
  const body = new ReadableStream<Uint8Array>({
    start: (controller) => controller.enqueue(encoder.encode(": open\n\n")),
    async pull(controller) {
      ping = setInterval(() => controller.enqueue(encoder.encode(": ping\n\n")), PING_MS).unref();
      try {
        const { done, value } = await source.next();
        if (gone.signal.aborted) return;
        if (done) controller.close();
        else controller.enqueue(encoder.encode(value));
      } finally {
        clearInterval(ping);
      }
    },
    async cancel() {
      clearInterval(ping);
      gone.abort();
      await source.return?.();
    },
  });
  return new Response(body, {
    headers: { "Content-Type": "text/event-stream; charset=utf-8", "X-Accel-Buffering": "no", ...headers },
  });
}
