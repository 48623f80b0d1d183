/** A JSON body with one field, whose list is written item by item as the client reads, since it may not fit one string. */
export class JsonList {
  readonly #field: string;
  readonly #items: Iterator<unknown>;

  constructor(field: string, items: Iterator<unknown>) {
    this.#field = field;
    this.#items = items;
  }

  respond(): Response {
    let separator = "";
    const body = new ReadableStream<Uint8Array>({
      start: (stream) => stream.enqueue(Buffer.from(`{${JSON.stringify(this.#field)}:[`)),
      pull: (stream) => {
        const { done, value } = this.#items.next();
        stream.enqueue(Buffer.from(done ? "]}" : separator + JSON.stringify(value)));
        separator = ",";
        if (done) stream.close();
      },
    });
    return new Response(body, { headers: { "Content-Type": "application/json" } });
  }
}
