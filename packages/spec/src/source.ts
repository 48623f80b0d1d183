import type { Location } from "./diagnostics.ts";
import { plainText } from "./text.ts";

/** The text of a file, the same whichever editor saved it. */
export class SourceText {
  readonly file: string;
  readonly text: string;
  #lineStarts: number[] | undefined;

  constructor(file: string, text: string) {
    this.file = file;
    this.text = plainText(text);
  }

  /** The place of `start` to `end`, narrowed to each of `words` in turn where it is found in there. */
  locate(start: number, end: number, words: readonly string[] = []): Location {
    for (const word of words) {
      const offset = findWord(this.text.slice(start, end), word);
      if (offset >= 0 && word !== "") [start, end] = [start + offset, start + offset + word.length];
    }
    this.#lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), (match) => match.index + 1)];
    const line = lastAtOrBefore(this.#lineStarts, start);
    const lineStart = this.#lineStarts[line] ?? 0;
    const lineEnd = (this.#lineStarts[line + 1] ?? this.text.length + 1) - 1;
    return {
      file: this.file,
      line: line + 1,
      column: start - lineStart + 1,
      sourceLine: this.text.slice(lineStart, lineEnd),
      length: Math.max(1, Math.min(end, lineEnd) - start),
    };
  }
}

/** Prefers a place where the word stands alone: `task` is also part of `input.task` and of `tasks`. */
function findWord(text: string, word: string): number {
  for (let at = text.indexOf(word); at >= 0 && word !== ""; at = text.indexOf(word, at + 1)) {
    const continues = /^\w/.test(word) && /[\w.]/.test(text[at - 1] ?? "");
    const goesOn = /\w$/.test(word) && /\w/.test(text[at + word.length] ?? "");
    if (!continues && !goesOn) return at;
  }
  return text.indexOf(word);
}

function lastAtOrBefore(ascending: readonly number[], value: number): number {
  let [low, high] = [0, ascending.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((ascending[middle] as number) <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
