/** The idempotency keys that have had their effect. A call that is made again takes one of these before any other. */
export class UsedKeys {
  readonly #byStem = new Map<string, string[]>();
  readonly #all = new Set<string>();

  add(stem: string, key: string): void {
    if (this.#all.has(key)) return;
    this.#all.add(key);
    if (!this.#byStem.get(stem)?.push(key)) this.#byStem.set(stem, [key]);
  }

  under(stem: string): readonly string[] {
    return this.#byStem.get(stem) ?? [];
  }
}
