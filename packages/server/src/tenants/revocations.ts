import type { Store } from "@graph/runtime";
import { HttpError } from "../http/errors.ts";
import { isRevoked } from "./tokens.ts";

const CHECK_MS = 1000;

export const badToken = (): HttpError =>
  new HttpError(
    "unauthorized",
    "This token is unknown, or has been revoked. Ask whoever runs this server for another.",
    {},
    { "WWW-Authenticate": "Bearer" },
  );

/** Ends the requests that are still open when their token is revoked, in whichever process that was. */
export class Revocations {
  readonly #store: Store;
  /** By the token's id, what ends each of its requests. */
  readonly #open = new Map<string, Set<() => void>>();

  constructor(store: Store) {
    this.#store = store;
  }

  async during(token: string, respond: (revoked: AbortSignal) => Promise<Response>): Promise<Response> {
    const revoked = new AbortController();
    const work = respond(revoked.signal);
    const stop = this.#watch(token, () => revoked.abort(badToken()));
    const refused = new Promise<never>((_, reject) =>
      revoked.signal.addEventListener("abort", () => {
        reject(revoked.signal.reason);
        work.then(({ body }) => body?.cancel()).catch(() => {});
      }),
    );
    const response = await Promise.race([work, refused]).finally(stop);
    const { body, headers } = response;
    if (!body || !headers.get("content-type")?.startsWith("text/event-stream")) return response;
    return new Response(this.#untilRevoked(token, body), response);
  }

  #untilRevoked(token: string, body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
    const reader = body.getReader();
    const cancel = (): Promise<void> => {
      stop();
      return reader.cancel().catch(() => {});
    };
    const stop = this.#watch(token, cancel);
    let isCancelled = false;
    return new ReadableStream({
      async pull(stream) {
        const { done, value } = await reader.read();
        if (done) stop();
        if (isCancelled) return;
        if (done) stream.close();
        else stream.enqueue(value);
      },
      cancel() {
        isCancelled = true;
        return cancel();
      },
    });
  }

  /** However many requests a token has open, the store is asked once a second. Gives the function that stops it. */
  #watch(token: string, end: () => void): () => void {
    const ends = this.#open.get(token) ?? new Set();
    const check = async (): Promise<void> => {
      // While the store is down, no request gets anything from it either.
      if (ends.size > 0 && (await isRevoked(this.#store, token).catch(() => false)))
        for (const each of ends) each();
      if (ends.size > 0) setTimeout(check, CHECK_MS).unref();
      else this.#open.delete(token);
    };
    if (!this.#open.has(token)) setTimeout(check, CHECK_MS).unref();
    this.#open.set(token, ends.add(end));
    return () => void ends.delete(end);
  }
}
