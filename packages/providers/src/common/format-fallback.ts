import type { Endpoint } from "./endpoint.ts";
import { requestError } from "./errors.ts";
import { failureOf } from "./failure.ts";

/** Remembers which servers and models refuse schema-constrained output. Each provider instance has its own. */
export class FormatFallback {
  readonly #refused = new Set<string>();

  /** Sends with the format and, if that is refused, without. `scope` says what a refusal holds for. */
  async send<T>(endpoint: Endpoint, scope: unknown[], send: (withFormat: boolean) => Promise<T>): Promise<T> {
    const key = JSON.stringify([endpoint.baseUrl, ...scope]);
    if (!this.#refused.has(key)) {
      try {
        return await send(true);
      } catch (thrown) {
        if (!mayBeAboutFormat(thrown, endpoint)) throw thrown;
      }
    }
    const response = await send(false);
    // Only success without the format shows that the format was the trouble.
    this.#refused.add(key);
    return response;
  }
}

/** Servers word their refusals as they like, and a refused request is free, so any one is worth a second try. */
function mayBeAboutFormat(thrown: unknown, endpoint: Endpoint): boolean {
  const { code, unbilled } = requestError(thrown, endpoint);
  const namesFormat = /response_format|schema|grammar/i.test(failureOf(thrown)?.message ?? "");
  return unbilled && (code === "bad-request" || (code === "server-error" && namesFormat));
}
