/** Keeps the start and the end of a stream's text, where a program says what it does and how it went. */
export class Clipped {
  readonly #half: number;
  readonly #decoder = new TextDecoder();
  #head = "";
  #tail = "";
  #length = 0;

  constructor(maxChars: number) {
    this.#half = Math.floor(maxChars / 2);
  }

  add(bytes?: Uint8Array): void {
    const text = this.#decoder.decode(bytes, { stream: bytes !== undefined });
    const room = this.#half - this.#head.length;
    this.#length += text.length;
    this.#head += text.slice(0, room);
    this.#tail = (this.#tail + text.slice(room)).slice(-this.#half);
  }

  /** The kept text, without a final newline. */
  finish(): string {
    this.add();
    const lost = this.#length - this.#head.length - this.#tail.length;
    const gap = lost > 0 ? `\n[${lost} characters left out]\n` : "";
    // Through UTF-8 and back, which mends a surrogate pair that was cut.
    return Buffer.from(this.#head + gap + this.#tail)
      .toString()
      .replace(/\r?\n$/, "");
  }
}
