import { LineMarker } from "./line-marker.ts";
import { MOST_MESSAGE_MB } from "./process-transport.ts";

/**
 * A `fetch` that limits the size of the answer to a POST. The stream that a GET opens lasts as long as the session, so
 * it has no total limit. In both, long numbers are marked, so that parsing does not round them.
 */
export function boundedFetch(onOverflow: (reason: string) => void): typeof fetch {
  return async (input, init) => {
    const response = await fetch(input, init);
    if (!response.body) return response;
    const most = MOST_MESSAGE_MB * 2 ** 20;
    const marker = new LineMarker(most);
    let size = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, controller): void {
        size += bytes.length;
        if (size > most && init?.method === "POST") {
          const reason = `it sent a response of more than ${MOST_MESSAGE_MB} MB`;
          onOverflow(reason);
          throw new Error(reason);
        }
        controller.enqueue(marker.push(bytes));
      },
      flush: (controller) => controller.enqueue(marker.end()),
    });
    return new Response(response.body.pipeThrough(counter), response);
  };
}
