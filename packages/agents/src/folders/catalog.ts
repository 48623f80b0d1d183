import { dirname, relative, resolve } from "node:path";
import type { ToolCall } from "@graph/runtime";
import { Database } from "../database.ts";
import { RoutedTexts } from "../routes/routed-texts.ts";
import { Marks } from "./marks.ts";
import { PassedOver } from "./passed-over.ts";
import { MIGRATIONS } from "./schema.ts";
import { Transfers } from "./transfers.ts";

export type Role = "user" | "assistant" | "tool";

/** A file that is part of an agent's history. */
export interface Row {
  id: number;
  role: Role;
  path: string;
  /** The file's size and modification time, which show whether it has changed. */
  stamp: string;
  hash: string;
  /**
   * Rows are ordered by `place`, then `id`. An answer has its question's place, so it comes before input that arrived
   * meanwhile.
   */
  place: number;
  /** For a file that an agent wrote: the outside input that set off the chain of turns. Cycles are counted by it. */
  origin: string | null;
  call?: ToolCall;
  state: (typeof STATES)[number];
  /** For an input that is set aside, or is being tried again. */
  failure?: Failure;
}

export interface Failure {
  code: string;
  message: string;
  /** The turn that failed, if it had a run. */
  turn?: Turn;
  /** The tool results that the next try must be told of. */
  tools?: number[];
}

/** A turn that has begun, and whose files are not all written. */
export interface Turn {
  run: string;
  /** The timestamp in the names of its files. */
  time: number;
  inputs: number[];
  place: number;
  origin: string;
  /** The id of the last text from `load_into_context` that it was given. */
  loaded: number;
  /** The output's name, with `{timestamp}` and `{turn}` in it. */
  pattern: string;
  /**
   * The output's final name, set once the hidden file is complete. If the hidden file is gone, the rename has happened.
   */
  staged?: string;
  /** The names of its pictures and other files, set once their hidden files are complete. */
  media?: string[];
  /** The tool results that it was sent, and that no answered turn has had. */
  untried?: number[];
  /** Its run has failed before, and is to be resumed. */
  hasFailed?: boolean;
}

const COLUMNS = "id, role, path, stamp, hash, place, origin, call, is_pending, failure";
/** By `is_pending`. */
const STATES = ["answered", "pending", "set-aside"] as const;

/** What the leader knows of the folders: the order of their files, and which have been answered. */
export class Catalog {
  readonly transfers: Transfers;
  readonly routed: RoutedTexts;
  readonly #database: Database;
  /** Paths are stored from here, so that a project can be moved. */
  readonly #dir: string;

  constructor(path: string, dir: string) {
    this.#database = new Database(path, MIGRATIONS, { isExclusive: true });
    this.#dir = dir;
    this.transfers = new Transfers(this.#database, dir);
    this.routed = new RoutedTexts(this.#database);
  }

  transaction<T>(work: () => T): T {
    return this.#database.transaction(work);
  }

  /** Adds the agent. False if it was known already. */
  register(agent: string): boolean {
    return (
      this.#database.rows("INSERT OR IGNORE INTO agents (name) VALUES (?) RETURNING name", agent).length > 0
    );
  }

  find(agent: string, role: Role, path: string): Row | undefined {
    return this.#rows("path = ? AND agent = ? AND role = ?", relative(this.#dir, path), agent, role)[0];
  }

  all(agent: string): Row[] {
    return this.#rows("agent = ?", agent);
  }

  inFolder(agent: string, folder: string): Row[] {
    return this.#rows("agent = ? AND folder = ? AND +is_pending = 0", agent, relative(this.#dir, folder));
  }

  pending(agent: string, most: number): Row[] {
    return this.#rows(
      "agent = ? AND is_pending = 1 ORDER BY place, id LIMIT ?",
      agent,
      most === Infinity ? -1 : most,
    );
  }

  /** Those that are still there. */
  byIds(ids: readonly number[]): Row[] {
    return ids.flatMap((id) => this.#rows("id = ?", id));
  }

  /** The results of the calls that unanswered turns made for the input at this place, or for later ones. */
  toolsFrom(agent: string, place: number): Row[] {
    return this.#rows("agent = ? AND is_pending = 0 AND place >= ? AND role = 'tool'", agent, place);
  }

  /** Takes inputs out of the queue and the history. */
  setAside(agent: string, inputs: readonly Row[], failure: Failure): void {
    for (const { id, place } of inputs) {
      const kept = JSON.stringify({ ...failure, tools: this.toolsFrom(agent, place).map((tool) => tool.id) });
      this.#database.run("UPDATE entries SET is_pending = 2, failure = ? WHERE id = ?", kept, id);
    }
  }

  allSetAside(agent: string): Row[] {
    return this.#rows("agent = ? AND is_pending = 2 ORDER BY place, id", agent);
  }

  /** Puts an input that was set aside at the end of the queue. Unless `isFresh`, with what its turns had done. */
  requeue(agent: string, { place: _, ...input }: Row, isFresh = false): void {
    const failure = isFresh ? undefined : input.failure;
    this.transaction(() => {
      this.add(agent, { ...input, failure }, true);
      const place = this.lastPlace();
      for (const id of failure?.tools ?? [])
        this.#database.run("UPDATE entries SET place = ? WHERE id = ?", place, id);
    });
  }

  /** The ids of tool results that made the model fail, and are no longer sent. */
  withheld(agent: string): Marks {
    return new Marks(this.#database, `withheld ${agent}`);
  }

  /** The hashes of a session's messages that made the model fail. */
  failedSteps(session: string): Marks {
    return new Marks(this.#database, `failed ${session}`);
  }

  /** The runs that began for a session's messages and gave no answer. */
  unansweredRuns(session: string): Marks {
    return new Marks(this.#database, `unanswered ${session}`);
  }

  /** The runs of the chats that are open. */
  openChats(): Marks {
    return new Marks(this.#database, "chats");
  }

  /** The agents that were last on another host. */
  elsewhere(): Marks {
    return new Marks(this.#database, "elsewhere");
  }

  /** Each other host with each folder that has been sent to it. */
  lanes(): Marks {
    return new Marks(this.#database, "lanes");
  }

  /** The sentences of the agent's latest answer that have been spoken. */
  spoken(agent: string): Marks {
    return new Marks(this.#database, `spoken ${agent}`);
  }

  /** The runs of one of the agent's media models that have not ended. */
  begunCalls(agent: string, job: string): Marks {
    return new Marks(this.#database, `calls ${job} ${agent}`);
  }

  passedOver(agent: string, log: (line: string) => void): PassedOver {
    return new PassedOver(new Marks(this.#database, `passed ${agent}`), this.#dir, log);
  }

  /** The files that one of an agent's sources has written. */
  sourceFiles(agent: string, source: string): Marks {
    return new Marks(this.#database, `written ${source} ${agent}`);
  }

  /** The runs that an agent with sources has started. */
  keptRuns(agent: string): Marks {
    return new Marks(this.#database, `runs ${agent}`);
  }

  /** How much of a recording the agent has been given. */
  sourceProgress(agent: string, recording: string): Marks {
    return new Marks(this.#database, `read ${recording} ${agent}`);
  }

  countPending(agent: string): number {
    const sql = "SELECT count(*) AS count FROM entries WHERE agent = ? AND is_pending = 1";
    return this.#database.row<{ count: number }>(sql, agent)?.count ?? 0;
  }

  /** The answered entries that come just before this one, the newest first. */
  before(agent: string, { place, id }: Pick<Row, "place" | "id">, most: number): Row[] {
    const where =
      "agent = ? AND is_pending = 0 AND (place, id) < (?, ?) ORDER BY place DESC, id DESC LIMIT ?";
    return this.#rows(where, agent, place, id, most);
  }

  /** A `place` that is at least as late as every entry so far. */
  lastPlace(): number {
    return this.#database.row<{ id: number | null }>("SELECT max(id) AS id FROM entries")?.id ?? 0;
  }

  /** Replaces any earlier entry for that file. Without a `place` it goes last. */
  add(
    agent: string,
    row: Pick<Row, "role" | "path" | "stamp" | "hash"> & Partial<Row>,
    isPending: boolean,
  ): void {
    const { role, stamp, hash, place = null, origin = null, call, failure } = row;
    const [folder, path] = [relative(this.#dir, dirname(row.path)), relative(this.#dir, row.path)];
    this.#database.run(
      `REPLACE INTO entries (agent, role, folder, path, stamp, hash, place, is_pending, origin, call, failure) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
      ...[
        agent,
        role,
        folder,
        path,
        stamp,
        hash,
        place,
        Number(isPending),
        origin,
        call ? JSON.stringify(call) : null,
        failure ? JSON.stringify(failure) : null,
      ],
    );
    if (place === null) this.#database.run("UPDATE entries SET place = id WHERE id = last_insert_rowid()");
  }

  restamp(id: number, stamp: string, hash: string): void {
    this.#database.run("UPDATE entries SET stamp = ?, hash = ? WHERE id = ?", stamp, hash, id);
  }

  remove(id: number): void {
    this.#database.run("DELETE FROM entries WHERE id = ?", id);
  }

  markAnswered(ids: readonly number[]): void {
    for (const id of ids)
      this.#database.run("UPDATE entries SET is_pending = 0, failure = NULL WHERE id = ?", id);
  }

  /** Null unless an agent wrote the file with this content, here or on another host. */
  originOf(path: string, hash: string): string | null {
    const arrival = this.transfers.arrival("path", path);
    if (arrival?.hash === hash) return arrival.origin;
    return (
      this.#rows("path = ? AND hash = ? AND origin IS NOT NULL", relative(this.#dir, path), hash)[0]
        ?.origin ?? null
    );
  }

  turnsSpent(origin: string, agent: string): number {
    const sql = "SELECT turns FROM cycles WHERE origin = ? AND agent = ?";
    return this.#database.row<{ turns: number }>(sql, origin, agent)?.turns ?? 0;
  }

  spendTurn(origin: string, agent: string): void {
    this.#database.run(
      "INSERT INTO cycles VALUES (?, ?, 1) ON CONFLICT DO UPDATE SET turns = turns + 1",
      origin,
      agent,
    );
  }

  turn(agent: string): Turn | undefined {
    const json = this.#database.row<{ turn: string | null }>(
      "SELECT turn FROM agents WHERE name = ?",
      agent,
    )?.turn;
    return json ? JSON.parse(json) : undefined;
  }

  setTurn(agent: string, turn: Turn | undefined): void {
    this.#database.run(
      "UPDATE agents SET turn = ? WHERE name = ?",
      turn ? JSON.stringify(turn) : null,
      agent,
    );
  }

  /** Keeps a text for a conversation's next turn only. `key` makes a repeated call add nothing. */
  load(scope: string, key: string, text: string): void {
    this.#database.run("INSERT OR IGNORE INTO loaded (scope, key, text) VALUES (?, ?, ?)", scope, key, text);
  }

  loaded(scope: string): { texts: string[]; last: number } {
    const sql = "SELECT id, text FROM loaded WHERE scope = ? ORDER BY id";
    const rows = this.#database.rows<{ id: number; text: string }>(sql, scope);
    return { texts: rows.map(({ text }) => text), last: rows.at(-1)?.id ?? 0 };
  }

  unload(scope: string, last: number): void {
    if (last > 0) this.#database.run("DELETE FROM loaded WHERE scope = ? AND id <= ?", scope, last);
  }

  close(): void {
    this.#database.close();
  }

  #rows(where: string, ...parameters: (string | number)[]): Row[] {
    return this.#database
      .rows<
        Omit<Row, "call" | "failure"> & { call: string | null; failure: string | null; is_pending: 0 | 1 | 2 }
      >(`SELECT ${COLUMNS} FROM entries WHERE ${where}`, ...parameters)
      .map(({ is_pending, ...row }) => ({
        ...row,
        path: resolve(this.#dir, row.path),
        call: row.call ? JSON.parse(row.call) : undefined,
        state: STATES[is_pending],
        failure: row.failure ? JSON.parse(row.failure) : undefined,
      }));
  }
}
