import { withinOrigin } from "./redirects.ts";

export const MOST_MB = 128;

/**
 * A `fetch` with a limit on the size of a response that is read in one piece, which would otherwise be buffered for as
 * long as the server goes on sending. The parser of event streams keeps the same limit.
 */
export function boundedFetch(given?: typeof fetch): typeof fetch {
  return async (input, init) => {
    const response = await withinOrigin(given)(input, init);
    if (!response.body) return response;
    if (response.ok && response.headers.get("content-type")?.startsWith("text/event-stream")) return response;
    let size = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, controller): void {
        size += bytes.length;
        if (size > MOST_MB * 2 ** 20) throw new Error(`it went past ${MOST_MB} MB`);
        controller.enqueue(bytes);
      },
    });
    return new Response(response.body.pipeThrough(counter), response);
  };
}
