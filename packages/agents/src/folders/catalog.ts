import { dirname, relative, resolve } from "node:path";
import type { ToolCall } from "@graph/runtime";
import { Database } from "../database.ts";

const SCHEMA = `
  CREATE TABLE IF NOT EXISTS file.agents (name TEXT PRIMARY KEY, turn TEXT);
  CREATE TABLE IF NOT EXISTS file.entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL, role TEXT NOT NULL, folder TEXT NOT NULL,
    path TEXT NOT NULL, stamp TEXT NOT NULL, hash TEXT NOT NULL, place INTEGER, is_pending INTEGER NOT NULL,
    origin TEXT, call TEXT, UNIQUE (path, agent, role));
  CREATE INDEX IF NOT EXISTS file.entries_in_order ON entries (agent, is_pending, place, id);
  CREATE INDEX IF NOT EXISTS file.entries_by_folder ON entries (agent, folder);
  CREATE TABLE IF NOT EXISTS file.cycles (origin TEXT, agent TEXT, turns INTEGER NOT NULL, PRIMARY KEY (origin, agent));
  CREATE TABLE IF NOT EXISTS file.loaded (id INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT NOT NULL, key TEXT UNIQUE, text TEXT NOT NULL)`;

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
}

const COLUMNS = "id, role, path, stamp, hash, place, origin, call";

/** What the leader knows of the folders: the order of their files, and which have been answered. It holds no text of theirs. */
export class Catalog {
  readonly #database: Database;
  /** Paths are stored from here, so that a project can be moved. */
  readonly #dir: string;

  constructor(path: string, dir: string) {
    this.#database = new Database(path, SCHEMA, { isExclusive: true });
    this.#dir = dir;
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
    return this.#rows("agent = ? AND is_pending = 1 ORDER BY place, id LIMIT ?", agent, most);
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
    const { role, stamp, hash, place = null, origin = null, call } = row;
    const [folder, path] = [relative(this.#dir, dirname(row.path)), relative(this.#dir, row.path)];
    this.#database.run(
      `REPLACE INTO entries (agent, role, folder, path, stamp, hash, place, is_pending, origin, call) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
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
    for (const id of ids) this.#database.run("UPDATE entries SET is_pending = 0 WHERE id = ?", id);
  }

  /** Null unless an agent wrote the file with this content. */
  originOf(path: string, hash: string): string | null {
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
      .rows<Omit<Row, "call"> & { call: string | null }>(
        `SELECT ${COLUMNS} FROM entries WHERE ${where}`,
        ...parameters,
      )
      .map((row) => ({
        ...row,
        path: resolve(this.#dir, row.path),
        call: row.call ? JSON.parse(row.call) : undefined,
      }));
  }
}
