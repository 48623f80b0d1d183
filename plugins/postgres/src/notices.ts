import type { Announced, Lease } from "@graph/runtime";
import type { Database } from "./database.ts";
import { addressOf } from "./keys.ts";
import type { Query } from "./query.ts";
import { Session } from "./session.ts";

/** A payload must be under 8,000 bytes, and JSON may spell one character with six. */
const MOST_TOKEN_CHARACTERS = 1000;
const MOST_PAYLOAD_BYTES = 7900;
/** NOTIFY makes commits take turns. So it is sent apart from the writes, for many of them at once. */
const GATHER_MS = 15;
/** While the server is away. Past this, notices are dropped. */
const MOST_UNSENT = 10_000;

type Hear = (live?: Announced) => void;

/** LISTEN and NOTIFY. None of it is needed for a right result, only for a prompt one. */
export class Notices {
  readonly session: Session;
  /** The one channel for posts. Each run has its own for the rest, so that only its followers get it. */
  readonly inboxChannel: string;
  readonly #database: Database;
  readonly #watched = new Map<string, { token: string; notify(): void }>();
  readonly #followers = new Map<string, Set<Hear>>();
  #unsent = new Map<string, Announced[]>();
  #unsentCount = 0;
  #timer: NodeJS.Timeout | undefined;
  #sending: Promise<void> | undefined;

  constructor(database: Database, onRenewal: (watched: string[]) => void) {
    this.#database = database;
    this.inboxChannel = this.#channelOf();
    this.session = new Session(database.settings, {
      hear: (channel, payload) => this.#hear(channel, payload),
      opened: (query) => this.#listenToAll(query),
      renewed: () => onRenewal([...this.#watched.keys()]),
    });
  }

  watch({ id, token }: Lease, notify: () => void): void {
    this.#watched.set(id, { token, notify });
  }

  unwatch({ id, token }: Lease): void {
    if (this.#watched.get(id)?.token === token) this.#watched.delete(id);
  }

  posted(id: string): void {
    this.#watched.get(id)?.notify();
  }

  follow(id: string, hear: Hear): () => void {
    const channel = this.#channelOf(id);
    const followers = this.#followers.get(channel) ?? new Set();
    this.#followers.set(channel, followers.add(hear));
    if (followers.size === 1)
      this.#database
        .attempt(() => this.session.query(`LISTEN ${channel}`))
        .then(
          // Something may have come while that was on its way.
          () => this.#hear(channel, "[0]"),
          () => {},
        );
    return () => {
      if (!followers.delete(hear) || followers.size > 0) return;
      this.#followers.delete(channel);
      this.session.query(`UNLISTEN ${channel}`).catch(() => {});
    };
  }

  /** Without `live`, it says that the journal has grown. */
  send(id: string, live?: Announced): void {
    if (this.#unsentCount >= MOST_UNSENT) return;
    const unsent = this.#unsent.get(id) ?? [];
    this.#unsent.set(id, unsent);
    for (const piece of live ? piecesOf(live) : []) unsent.push(piece);
    this.#unsentCount++;
    this.#timer ??= setTimeout(() => this.flush(), GATHER_MS).unref();
  }

  async close(): Promise<void> {
    this.#watched.clear();
    this.#followers.clear();
    await this.session.close();
  }

  async flush(): Promise<void> {
    clearTimeout(this.#timer);
    while (this.#sending) await this.#sending;
    const rows = [...this.#unsent].flatMap(([id, unsent]) =>
      payloadsOf(unsent).map((payload) => [this.#channelOf(id), payload]),
    );
    this.#unsent = new Map();
    this.#unsentCount = 0;
    this.#timer = undefined;
    if (rows.length === 0) return;
    const sql =
      "SELECT pg_notify(channel, payload) FROM unnest($1::text[], $2::text[]) AS t (channel, payload)";
    const send = (query: Query): Promise<unknown> =>
      query(sql, ...[0, 1].map((column) => rows.map((row) => row[column]))).catch(() => {});
    const done = (): void => {
      this.#sending = undefined;
    };
    this.#sending = this.#database.attempt(send).then(done, done);
    await this.#sending;
  }

  #channelOf(...id: string[]): string {
    return `graph_${addressOf(this.#database.settings.schema, ...id).toString("hex", 0, 16)}`;
  }

  async #listenToAll(query: Query): Promise<void> {
    await query([this.inboxChannel, ...this.#followers.keys()].map((name) => `LISTEN ${name}`).join(";"));
    for (const { notify } of this.#watched.values()) notify();
    for (const channel of this.#followers.keys()) this.#hear(channel, "[0]");
  }

  #hear(channel: string, payload: string): void {
    try {
      const parsed = JSON.parse(payload);
      if (channel === this.inboxChannel) this.posted(parsed);
      for (const hear of this.#followers.get(channel) ?? []) {
        for (const live of parsed.slice(1)) hear(live);
        hear();
      }
    } catch {
      // Anyone who can connect can notify.
    }
  }
}

function piecesOf(live: Announced): Announced[] {
  const { event } = live;
  if (event.event !== "token" || event.text.length <= MOST_TOKEN_CHARACTERS) return [live];
  const texts = event.text.match(new RegExp(`.{1,${MOST_TOKEN_CHARACTERS}}`, "gsu")) ?? [];
  return texts.map((text) => ({ ...live, event: { ...event, text } }));
}

/** Lists that each begin with their number, since equal notices in one transaction are delivered once. */
function payloadsOf(unsent: readonly Announced[]): string[] {
  const lists: string[][] = [[]];
  let bytes = 0;
  for (const json of unsent.map((live) => JSON.stringify(live))) {
    const size = Buffer.byteLength(json) + 1;
    if (size > MOST_PAYLOAD_BYTES) continue;
    bytes += size;
    if (bytes > MOST_PAYLOAD_BYTES) {
      lists.push([]);
      bytes = size;
    }
    lists.at(-1)?.push(json);
  }
  return lists.map((list, number) => `[${[number, ...list].join()}]`);
}
