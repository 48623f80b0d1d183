import { SHORTEST_SECRET } from "./credentials.ts";
import { MARK, type Reference } from "./references.ts";

/** Enough of a credential to know it by, where a message has cut it short. */
const RECOGNISED_LENGTH = 16;

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** A word or a number is also found inside other words and numbers, where it is no credential. */
function patternFor(secret: string): string {
  return /^([A-Za-z][a-z]{0,14}|\d{1,15})$/.test(secret) ? `\\b${secret}\\b` : escaped(secret);
}

/** Finds the values of a run's credentials in text. */
export class Secrets {
  readonly #references: Map<string, Reference>;
  readonly #pattern: RegExp;

  /** Of two for one text, the later stands. */
  constructor(references: readonly [string, Reference][]) {
    this.#references = new Map(references.filter(([text]) => text.length >= SHORTEST_SECRET));
    const longestFirst = [...this.#references.keys()].sort((a, b) => b.length - a.length);
    this.#pattern = new RegExp([...longestFirst.map(patternFor), MARK].join("|"), "g");
  }

  hide(text: string): string {
    return this.#isClean(text)
      ? text
      : text.replace(this.#pattern, (found) => this.#references.get(found)?.shown ?? MARK);
  }

  conceal(text: string): string {
    if (this.#isClean(text)) return text;
    return text.replace(this.#pattern, (found) => this.#references.get(found)?.stored ?? MARK + MARK);
  }

  /** As `hide`, and also the start of a credential whose end is missing. */
  hideCut(message: string): string {
    let text = this.hide(message);
    for (const [secret, { shown }] of this.#references) {
      const start = secret.slice(0, RECOGNISED_LENGTH);
      // The start of a URL is no secret.
      if (start === secret || start.includes("://") || !text.includes(start)) continue;
      const [before, ...rest] = text.split(start);
      const afterSecret = (part: string): string => {
        let length = 0;
        while (length < part.length && part[length] === secret[start.length + length]) length++;
        return part.slice(length);
      };
      text = [before, ...rest.map(afterSecret)].join(shown);
    }
    return text;
  }

  /** Whether more text could complete a credential at the end of this one. */
  mayGoOn(text: string): boolean {
    const last = text.at(-1) ?? "";
    for (const secret of this.#references.keys()) {
      for (
        let at = secret.indexOf(last);
        at >= 0 && at < secret.length - 1;
        at = secret.indexOf(last, at + 1)
      )
        if (text.endsWith(secret.slice(0, at + 1))) return true;
    }
    return false;
  }

  #isClean(text: string): boolean {
    return text.search(this.#pattern) < 0;
  }
}
