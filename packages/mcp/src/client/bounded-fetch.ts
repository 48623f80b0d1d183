import { LineMarker } from "./line-marker.ts";
import { MOST_MESSAGE_MB } from "./process-transport.ts";

const MOST_BYTES = MOST_MESSAGE_MB * 2 ** 20;

function through(response: Response, stream: TransformStream<Uint8Array, Uint8Array>): Response {
  return response.body ? new Response(response.body.pipeThrough(stream), response) : response;
}

/** Limits the size of an answer. The event stream that a GET opens lasts as long as the session, so it has no limit. */
export function boundedFetch(send: typeof fetch, onOverflow: (reason: string) => void): typeof fetch {
  return async (input, init) => {
    const response = await send(input, init);
    const isEndless =
      init?.method === "GET" &&
      response.ok &&
      /event-stream/.test(new Headers(init.headers).get("accept") ?? "");
    if (isEndless) return response;
    let size = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, controller): void {
        size += bytes.length;
        if (size > MOST_BYTES) {
          const reason = `it sent a response of more than ${MOST_MESSAGE_MB} MB`;
          onOverflow(reason);
          throw new Error(reason);
        }
        controller.enqueue(bytes);
      },
    });
    return through(response, counter);
  };
}

/** Marks the long numbers in an answer, so that parsing does not round them, and puts each line through `hide`. */
export function markingFetch(send: typeof fetch, hide: (line: string) => string): typeof fetch {
  return async (input, init) => {
    const marker = new LineMarker(MOST_BYTES, hide);
    const marking = new TransformStream<Uint8Array, Uint8Array>({
      transform: (bytes, controller) => controller.enqueue(marker.push(bytes)),
      flush: (controller) => controller.enqueue(marker.end()),
    });
    return through(await send(input, init), marking);
  };
}
