import { on } from "node:events";
import type { Readable } from "node:stream";

/** Lines that end in LF or CRLF. `readline` also breaks at U+2028 on Node 24, which JSON leaves unescaped. */
export async function* linesIn(stream: Readable): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let begun = "";
  for await (const [bytes] of on(stream, "data", { close: ["end", "close"] })) {
    const [first, ...others] = decoder.decode(bytes, { stream: true }).split("\n");
    begun += first;
    for (const next of others) {
      yield begun.replace(/\r$/, "");
      begun = next;
    }
  }
  begun += decoder.decode();
  if (begun !== "") yield begun;
}
