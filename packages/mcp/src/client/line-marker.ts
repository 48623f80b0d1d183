import { markLongNumbers } from "@graph/spec/json";

const LINE_ENDS = [10, 13];
/** Lines of a server-sent event that are left unmarked, since an id must go back as it came. */
const NOT_JSON = /^(id|event|retry):/;

/** Marks the long numbers in what a server sends before the SDK parses it. No JSON string spans two lines. */
export class LineMarker {
  readonly #longestLine: number;
  readonly #hide: (line: string) => string;
  #held: Uint8Array[] = [];
  #heldBytes = 0;

  constructor(longestLine: number, hide: (line: string) => string = String) {
    this.#hide = hide;
    this.#longestLine = longestLine;
  }

  /** The lines that these bytes complete. Throws if one is too long. */
  push(bytes: Uint8Array): Buffer {
    const whole = Math.max(...LINE_ENDS.map((end) => bytes.lastIndexOf(end))) + 1;
    const lines = whole === 0 ? Buffer.alloc(0) : this.end(bytes.subarray(0, whole));
    this.#heldBytes += bytes.length - whole;
    if (this.#heldBytes > this.#longestLine) throw new Error("it sent a line that is too long");
    this.#held.push(bytes.subarray(whole));
    return lines;
  }

  /** Returns the unfinished last line, followed by `last`. */
  end(last: Uint8Array = new Uint8Array()): Buffer {
    const text = Buffer.concat([...this.#held, last]).toString();
    [this.#held, this.#heldBytes] = [[], 0];
    return Buffer.from(
      text.replace(/[^\r\n]+/g, (line) => (NOT_JSON.test(line) ? line : markLongNumbers(this.#hide(line)))),
    );
  }
}
