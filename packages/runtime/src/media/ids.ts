import { isMediaId } from "@graph/spec/plan";

/** A frozen value with more parts than this is searched only once. */
const MANY_PARTS = 64;

/** Finds the ids of media in the values that one run stores. */
export class MediaIds {
  #searched: WeakSet<object> | undefined;
  #known: Set<string> | undefined;
  #added: string[] | undefined;

  /** Gives the number of parts that it looked at. */
  search(value: unknown): number {
    if (typeof value !== "object" || value === null) {
      if (isMediaId(value) && !this.#known?.has(value)) {
        this.#known = (this.#known ?? new Set()).add(value);
        this.#added ??= [];
        this.#added.push(value);
      }
      return 1;
    }
    if (this.#searched?.has(value)) return 1;
    let parts = 1;
    for (const part of Array.isArray(value) ? value : Object.values(value)) parts += this.search(part);
    if (parts > MANY_PARTS && Object.isFrozen(value))
      this.#searched = (this.#searched ?? new WeakSet()).add(value);
    return parts;
  }

  /** Those that are new since the last call. */
  take(): string[] | undefined {
    const added = this.#added;
    this.#added = undefined;
    return added;
  }
}

export function mediaIdsIn(value: unknown): string[] {
  const ids = new MediaIds();
  ids.search(value);
  return ids.take() ?? [];
}
