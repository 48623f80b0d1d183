/** A write for each item would cost more than the item. */
const CHUNK_CHARACTERS = 65_536;

/** A JSON body with one field, whose list is written in chunks as the client reads, since it may not fit one string. */
export class JsonList {
  readonly #field: string;
  readonly #items: Iterator<unknown>;

  constructor(field: string, items: Iterator<unknown>) {
    this.#field = field;
    this.#items = items;
  }

  respond(): Response {
    const init = { headers: { "Content-Type": "application/json" } };
    let [separator, isDone] = ["", false];
    const nextChunk = (): string => {
      let text = "";
      while (!isDone && text.length < CHUNK_CHARACTERS) {
        const { done = false, value } = this.#items.next();
        text += done ? "]}" : separator + JSON.stringify(value);
        [separator, isDone] = [",", done];
      }
      return text;
    };
    const first = `{${JSON.stringify(this.#field)}:[${nextChunk()}`;
    if (isDone) return new Response(first, init);
    const body = new ReadableStream<Uint8Array>({
      start: (stream) => stream.enqueue(Buffer.from(first)),
      pull(stream) {
        stream.enqueue(Buffer.from(nextChunk()));
        if (isDone) stream.close();
      },
    });
    return new Response(body, init);
  }
}
