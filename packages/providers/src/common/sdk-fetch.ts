import { patientFetch } from "@graph/runtime/internal/fetch";
import { NoResponse } from "./network.ts";
import { withinOrigin } from "./redirects.ts";

export const MOST_MB = 128;

/** What both SDKs get, since the runtime does the retrying and the timing. The timeout is the longest that a timer takes. */
export function sdkSettings(given?: typeof fetch): { fetch: typeof fetch; maxRetries: 0; timeout: number } {
  const send = withinOrigin(patientFetch(given));
  const request: typeof fetch = (input, init) =>
    send(input, { ...init, body: wellFormed(init?.body) }).then(bounded, (thrown) => {
      throw init?.signal?.aborted ? thrown : new NoResponse(thrown);
    });
  return {
    // Before an upload, OpenAI's SDK would otherwise fetch a data: URL to find this class.
    fetch: Object.assign(request, { Response }),
    maxRetries: 0,
    timeout: 2 ** 31 - 1,
  };
}

/** Vendors refuse half a character, as text that was cut may end in. `JSON.stringify` escapes only such halves. */
function wellFormed(body: RequestInit["body"]): RequestInit["body"] {
  if (typeof body !== "string" || !body.includes("\\ud")) return body;
  return body.replace(/\\\\|\\ud[89a-f][\da-f]{2}/g, (found) => (found === "\\\\" ? found : "\\ufffd"));
}

/** A response that is read in one piece would be buffered for as long as the server sends. A stream's parser has the same limit. */
function bounded(response: Response): Response {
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
}
