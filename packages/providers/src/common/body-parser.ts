import { isObject, type Json } from "@graph/spec/json";
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { parsedOrText, ReportedError } from "./failure.ts";
import { MOST_MB } from "./sdk-fetch.ts";

const LONGEST_EVENT_MB = 4;
const MOST_STRAY_CHARACTERS = 20_000;
const KEEP_ALIVE = /^(ping|keep.?alive|heartbeat)$/;

/** A piece of a response's body: one event of a stream, the `[DONE]` that closes some streams, or a whole reply. */
export type Piece = { event: Json } | { done: true } | { whole: Json };

/**
 * Takes a response's body apart as it arrives, and throws what the server reports as an error in it.
 * The first character tells a stream from one JSON value, since servers and gateways mislabel both.
 */
export class BodyParser {
  readonly #decoder = new TextDecoder();
  readonly #messages: EventSourceMessage[] = [];
  readonly #parser = createParser({
    maxBufferSize: LONGEST_EVENT_MB * 2 ** 20,
    onEvent: (message) => this.#messages.push(message),
    onError: ({ type, line = "" }) => {
      if (type === "max-buffer-size-exceeded")
        throw new Error(`a line of it went past ${LONGEST_EVENT_MB} MB`);
      if (this.#stray.length < MOST_STRAY_CHARACTERS) this.#stray += `${line}\n`;
    },
  });
  #isStream: boolean | undefined;
  #size = 0;
  #json = "";
  /** Lines that are no part of an event. Gemini and older llama.cpp report a late failure in these. */
  #stray = "";

  /** What the body held besides events: one JSON value, or other text such as a gateway's page. */
  get stray(): string {
    return this.#json || this.#stray;
  }

  *feed(bytes: Uint8Array): Generator<Piece> {
    this.#size += bytes.length;
    if (this.#size > MOST_MB * 2 ** 20) throw new Error(`it went past ${MOST_MB} MB`);
    let text = this.#decoder.decode(bytes, { stream: true });
    if (this.#isStream === undefined) {
      text = text.trimStart();
      if (!text) return;
      this.#isStream = !/^[{[]/.test(text);
    }
    if (this.#isStream) yield* this.#events(text);
    else this.#json += text;
  }

  *end(): Generator<Piece> {
    if (this.#isStream === false) yield { whole: checked(JSON.parse(this.#json)) };
    // Some servers leave out the blank line after their last event.
    else yield* this.#events("\n\n");
    this.#checkStray();
  }

  #checkStray(): void {
    checked(parsedOrText(this.#stray.replace(/^error:(.*)/, '{"error":$1}')));
  }

  *#events(text: string): Generator<Piece> {
    this.#parser.feed(text);
    for (const { event, data } of this.#messages.splice(0)) {
      if (event === "error") throw new ReportedError(parsedOrText(data));
      if (event && KEEP_ALIVE.test(event)) continue;
      for (const value of valuesIn(data)) {
        if (value.startsWith("[DONE]")) {
          this.#checkStray();
          yield { done: true };
          // A gateway may pass on its upstream's comments as data.
        } else if (/^\s*[^:\s]/.test(value)) yield { event: checked(JSON.parse(value)) };
      }
    }
  }
}

/** Data of several lines is one value, unless the server left out the blank lines between its events. */
function valuesIn(data: string): string[] {
  return data.includes("\n") && parsedOrText(data) === data ? data.split("\n") : [data];
}

function checked(value: Json): Json {
  const first = Array.isArray(value) ? value[0] : value;
  if (!isObject(first)) return value;
  const hasError = isObject(first.error) ? Object.values(first.error).some(Boolean) : first.error;
  if (hasError || first.object === "error") throw new ReportedError(first);
  return value;
}
