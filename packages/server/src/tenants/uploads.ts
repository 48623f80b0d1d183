import { createHash } from "node:crypto";
import type { Store } from "@graph/runtime";
import { HttpError } from "../http/errors.ts";

const KIND = "uploads/1";
const DAY_MS = 86_400_000;
/** What the smallest upload counts as, so that their number is bounded too. */
const LEAST_BYTES = 16 * 1024;

type Tally = { bytes: number; until: number };

/**
 * What each tenant may upload in a day, on all servers that have the store. An upload that no run takes goes after a
 * day, so this also bounds what such uploads hold.
 */
export class UploadAllowance {
  readonly #store: Store;
  readonly #perDay: number;

  constructor(store: Store, bytesPerDay: number) {
    this.#store = store;
    this.#perDay = bytesPerDay;
  }

  /**
   * Counts from `least` to `most` bytes, as there is room, before `upload` reads that many. So uploads that overlap
   * cannot pass the allowance together. Afterwards it counts only what was stored.
   */
  async spend<T extends { size: number }>(
    namespace: string,
    { least, most }: { least: number; most: number },
    upload: (most: number) => Promise<T>,
  ): Promise<T> {
    const needed = Math.max(least, LEAST_BYTES);
    let reserved = 0;
    const { until } = await this.#change(namespace, (tally) => {
      reserved = Math.min(Math.max(most, needed), this.#perDay - tally.bytes);
      if (reserved < needed) throw this.#refusal(tally, needed);
      return tally.bytes + reserved;
    });
    let spare = reserved;
    try {
      const stored = await upload(Math.min(reserved, most));
      spare -= Math.max(stored.size, LEAST_BYTES);
      return stored;
    } finally {
      if (spare > 0)
        await this.#change(namespace, (tally) => tally.bytes - (tally.until === until ? spare : 0)).catch(
          () => {},
        );
    }
  }

  #refusal({ bytes, until }: Tally, wanted: number): HttpError {
    if (wanted > this.#perDay)
      return new HttpError(
        "body-too-large",
        `A tenant may upload ${this.#perDay} bytes a day, and this upload counts as ${wanted}.`,
      );
    return new HttpError(
      "too-many-uploads",
      `A tenant may upload ${this.#perDay} bytes a day. This upload counts as ${wanted}, and ${Math.max(this.#perDay - bytes, 0)} are left until ${new Date(until).toISOString()}.`,
      {},
      { "Retry-After": String(Math.ceil((until - Date.now()) / 1000)) },
    );
  }

  /** Erasing keeps the record, so that it gives no new allowance. That is why it has a hash in place of the name. */
  async #change(namespace: string, bytesAfter: (tally: Tally) => number): Promise<Tally> {
    const name = { kind: KIND, key: createHash("sha256").update(namespace).digest("hex") };
    for (;;) {
      const now = Date.now();
      const [stored] = await this.#store.records({ ...name, now });
      const before = (stored?.value as Tally | undefined) ?? { bytes: 0, until: now + DAY_MS };
      const value = { ...before, bytes: bytesAfter(before) };
      if (await this.#store.swapRecord({ ...name, value, expiresAt: value.until }, stored?.value, now))
        return value;
    }
  }
}
