/** Where the end of a growing text is, in Markdown's terms. It reads each character once. */
export class TextPosition {
  /** Only blank text has come. */
  isAtStart: boolean;
  isAtLineStart = true;
  isInFence = false;
  last = "";
  #lastVisible = "";
  /** The quotation mark or backtick that is open in this line. */
  #quote = "";
  #backticks = 0;

  constructor(followsText = false) {
    this.isAtStart = !followsText;
  }

  get isQuoted(): boolean {
    return this.#quote !== "";
  }

  get isAfterSentence(): boolean {
    return /[.!?}。]/.test(this.#lastVisible);
  }

  advance(text: string): void {
    for (const character of text) {
      this.#backticks = character === "`" ? this.#backticks + 1 : 0;
      if (this.#backticks === 3) [this.isInFence, this.#quote] = [!this.isInFence, ""];
      else if ((character === '"' && this.last !== "\\") || character === "`")
        this.#quote = this.#quote === character ? "" : this.#quote || character;
      if (character === "\n") [this.isAtLineStart, this.#quote] = [true, ""];
      else if (character > " ")
        [this.isAtStart, this.isAtLineStart, this.#lastVisible] = [false, false, character];
      this.last = character;
    }
  }
}
