import { patientFetch } from "@graph/runtime/internal/fetch";
import { withinOrigin } from "./redirects.ts";

export const MOST_MB = 128;

/** What both SDKs get, since the runtime does the retrying and the timing. The timeout is the longest that a timer takes. */
export function sdkSettings(given?: typeof fetch): { fetch: typeof fetch; maxRetries: 0; timeout: number } {
  return { fetch: boundedFetch(given), maxRetries: 0, timeout: 2 ** 31 - 1 };
}

/**
 * A `fetch` with a limit on the size of a response that is read in one piece, which would otherwise be buffered for as
 * long as the server goes on sending. The parser of event streams keeps the same limit.
 */
function boundedFetch(given?: typeof fetch): typeof fetch {
  return async (input, init) => {
    const response = await withinOrigin(patientFetch(given))(input, init);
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
