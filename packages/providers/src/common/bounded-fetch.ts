import { withinOrigin } from "./redirects.ts";

const MOST_MB = 128;
const LONGEST_LINE_MB = 4;
const LINE_FEED = 10;

/** A `fetch` with a limit on the response's size. The SDKs would buffer for as long as the server goes on sending. */
export function boundedFetch(given?: typeof fetch): typeof fetch {
  return async (input, init) => {
    const response = await withinOrigin(given)(input, init);
    if (!response.body) return response;
    const isStream = response.headers.get("content-type")?.startsWith("text/event-stream");
    let [size, line] = [0, 0];
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, controller): void {
        size += bytes.length;
        line = bytes.includes(LINE_FEED) ? 0 : line + bytes.length;
        if (size > MOST_MB * 2 ** 20) throw new Error(`it went past ${MOST_MB} MB`);
        if (isStream && line > LONGEST_LINE_MB * 2 ** 20)
          throw new Error(`a line of it went past ${LONGEST_LINE_MB} MB`);
        controller.enqueue(bytes);
      },
    });
    return new Response(response.body.pipeThrough(counter), response);
  };
}
