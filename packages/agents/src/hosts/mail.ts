import { GraphError } from "@graph/spec/errors";
import * as v from "valibot";
import { type Link, nextKey } from "./link.ts";

/** Room for the largest command that the socket takes, and for the files that it names. */
const MOST_BYTES = 96 * 2 ** 20;
/** Only so that none stays for good. It is long, because clocks may differ. */
const KEPT_MS = 3_600_000;
/** How long a new leader leaves the messages for the one before it. */
const LEFT_MS = 60_000;

const LABEL = v.object({
  from: v.object({ host: v.string(), leader: v.string() }),
  /** A message is for one leader, and never for the next one on that host. */
  to: v.string(),
  size: v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(MOST_BYTES)),
  hash: v.string(),
  data: v.optional(v.string()),
});

export type Address = { host: string; leader: string };

/** Messages between leaders. Each is read at most once. */
export class Mail {
  readonly #link: Link;
  readonly #self: Address;
  /** When each was read, the earliest first. A store that repeats a write may bring one back. */
  readonly #read = new Map<string, number>();
  readonly #since = performance.now();
  #lastKey = "";

  constructor(link: Link, self: Address) {
    this.#link = link;
    this.#self = self;
  }

  /** Gives the function that takes it back, which says whether it was still unread. */
  async send({ host, leader }: Address, message: object): Promise<() => Promise<boolean>> {
    const [link, shelf, bytes] = [
      this.#link,
      `messages ${host}` as const,
      Buffer.from(JSON.stringify(message)),
    ];
    if (bytes.length > MOST_BYTES)
      throw new GraphError("too-large", "A command for another host may have at most 96 MB, with its files.");
    const key = nextKey(this.#lastKey);
    this.#lastKey = key;
    const value = await link.put(shelf, key, { from: this.#self, to: leader }, bytes, Date.now() + KEPT_MS);
    link.ring(shelf);
    return () => link.swap(shelf, key, value);
  }

  async receive(hear: (message: unknown, from: Address) => void): Promise<void> {
    const [link, shelf] = [this.#link, `messages ${this.#self.host}` as const];
    for (const [key, at] of this.#read) {
      if (performance.now() - at < KEPT_MS) break;
      this.#read.delete(key);
    }
    for await (const { key, value } of link.list(shelf)) {
      const { success, output: label } = v.safeParse(LABEL, value);
      // Its sender can still take it back, and then knows that nothing was done.
      if (success && label.to !== this.#self.leader && performance.now() - this.#since < LEFT_MS) continue;
      const isNew = success && label.to === this.#self.leader && !this.#read.has(key);
      const bytes = isNew ? await link.read(shelf, key, label) : undefined;
      // Whoever removes the record has the message: this leader, or a sender that takes it back.
      const isTaken = await link.swap(shelf, key, value);
      if (success && bytes && isTaken) {
        this.#read.set(key, performance.now());
        hear(JSON.parse(bytes.toString()), label.from);
      }
      if (success) await link.removeParts(shelf, key, label.size, bytes);
    }
  }
}
