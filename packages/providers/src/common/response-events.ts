import { isObject, type JsonObject } from "@graph/spec/json";
import { BodyParser, type Piece } from "./body-parser.ts";

/** What it takes to find one protocol's events in a response. */
export interface ReplyShape<Event> {
  /** The protocol's last event has come, if it has one other than `[DONE]`. */
  readonly isOver?: boolean;
  /** The events that stand for a reply which came as one JSON object, from a server that did not stream. */
  eventsOf(reply: JsonObject): Iterable<Event>;
}

/** How long a server gets to end its response after the reply's last event. */
const CLOSING_MS = 1000;

/** The events in a response's body, up to the reply's last. */
export class ResponseEvents<Event> {
  saidDone = false;
  readonly #parser = new BodyParser();
  readonly #response: Response;
  readonly #shape: ReplyShape<Event>;

  constructor(response: Response, shape: ReplyShape<Event>) {
    this.#response = response;
    this.#shape = shape;
  }

  get stray(): string {
    return this.#parser.stray.trim();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Iterable<Event>> {
    const body = this.#response.body?.getReader();
    if (!body) return;
    const cancel = (): void => void body.cancel().catch(() => {});
    let timer: ReturnType<typeof setTimeout> | undefined;
    try {
      while (!this.saidDone && !this.#shape.isOver) {
        const { done, value } = await body.read();
        yield this.#events(done ? this.#parser.end() : this.#parser.feed(value));
        if (done) return;
      }
      // Only a response that was read to its end leaves its connection for the next request.
      timer = setTimeout(cancel, CLOSING_MS);
      await readToEnd(body);
    } finally {
      clearTimeout(timer);
      cancel();
    }
  }

  *#events(pieces: Iterable<Piece>): Generator<Event> {
    for (const piece of pieces) {
      this.saidDone = !("event" in piece);
      if ("event" in piece && isObject(piece.event)) yield piece.event as Event;
      if ("whole" in piece && isObject(piece.whole)) yield* this.#shape.eventsOf(piece.whole);
      if (this.saidDone || this.#shape.isOver) return;
    }
  }
}

async function readToEnd(body: ReadableStreamDefaultReader<Uint8Array>): Promise<void> {
  try {
    let bytes = 0;
    while (bytes < 2 ** 16) bytes += (await body.read()).value?.length ?? Infinity;
  } catch {
    // The reply is whole, whatever becomes of the connection.
  }
}
