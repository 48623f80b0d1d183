import type { Endpoint } from "./endpoint.ts";

/** Remembers which servers refuse a part of a request that it can do without. Each provider instance has its own. */
export class Fallback {
  readonly #refused = new Set<string>();
  readonly #mayBeAboutIt: (thrown: unknown, endpoint: Endpoint) => boolean;

  constructor(mayBeAboutIt: (thrown: unknown, endpoint: Endpoint) => boolean) {
    this.#mayBeAboutIt = mayBeAboutIt;
  }

  /** Sends with that part and, if that is refused, without. `scope` says what a refusal holds for. */
  async send<T>(endpoint: Endpoint, scope: unknown[], send: (withIt: boolean) => Promise<T>): Promise<T> {
    const key = JSON.stringify([endpoint.baseUrl, ...scope]);
    if (!this.#refused.has(key)) {
      try {
        return await send(true);
      } catch (thrown) {
        if (!this.#mayBeAboutIt(thrown, endpoint)) throw thrown;
      }
    }
    const response = await send(false);
    // Only success without it shows that it was the trouble.
    this.#refused.add(key);
    return response;
  }
}
