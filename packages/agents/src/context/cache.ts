import { Database } from "../database.ts";

// The names keep clear of AgentGraph's own tables, which may be in the same file.
const SCHEMA = `
  CREATE TABLE IF NOT EXISTS file.graph_summaries (hash TEXT PRIMARY KEY, domain TEXT NOT NULL, text TEXT NOT NULL, vector TEXT);
  CREATE TABLE IF NOT EXISTS file.graph_details (hash TEXT, question TEXT, text TEXT NOT NULL, PRIMARY KEY (hash, question));
  CREATE TABLE IF NOT EXISTS file.graph_domains (scope TEXT, name TEXT, size INTEGER NOT NULL, centre TEXT, PRIMARY KEY (scope, name));
  CREATE TABLE IF NOT EXISTS file.graph_checkpoints (scope TEXT, last TEXT, covered TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (scope, last))`;

export interface Summary {
  domain: string;
  text: string;
  vector?: number[];
}

export interface Domain {
  name: string;
  /** How many summaries `centre` is the mean of. */
  size: number;
  centre?: number[];
}

export interface Checkpoint {
  /** The hashes of the entries that it stands for, in order. */
  covered: string[];
  text: string;
}

/** A chat can go back to an earlier branch, so a few are kept. */
const KEPT_CHECKPOINTS = 4;

const packed = (vector: number[] | undefined): string | null => (vector ? JSON.stringify(vector) : null);
const unpacked = (json: string | null): number[] | undefined =>
  json === null ? undefined : JSON.parse(json);

/** What a model has said of older messages, by their content. It can be deleted at any time. */
export class Cache {
  readonly #database: Database;

  constructor(path: string) {
    this.#database = new Database(path, [SCHEMA]);
  }

  summary(hash: string): Summary | undefined {
    type Row = Omit<Summary, "vector"> & { vector: string | null };
    const row = this.#database.row<Row>(
      "SELECT domain, text, vector FROM graph_summaries WHERE hash = ?",
      hash,
    );
    return row && { ...row, vector: unpacked(row.vector) };
  }

  keepSummary(hash: string, { domain, text, vector }: Summary): void {
    this.#database.run(
      "REPLACE INTO graph_summaries VALUES (?, ?, ?, ?)",
      hash,
      domain,
      text,
      packed(vector),
    );
  }

  /** Empty if the summary was enough for that question. */
  details(hash: string, question: string): string | undefined {
    const sql = "SELECT text FROM graph_details WHERE hash = ? AND question = ?";
    return this.#database.row<{ text: string }>(sql, hash, question)?.text;
  }

  keepDetails(hash: string, question: string, text: string): void {
    this.#database.run("REPLACE INTO graph_details VALUES (?, ?, ?)", hash, question, text);
  }

  /** The largest first. */
  domains(scope: string): Domain[] {
    const sql = "SELECT name, size, centre FROM graph_domains WHERE scope = ? ORDER BY size DESC LIMIT 200";
    return this.#database
      .rows<Omit<Domain, "centre"> & { centre: string | null }>(sql, scope)
      .map((row) => ({ ...row, centre: unpacked(row.centre) }));
  }

  keepDomain(scope: string, { name, size, centre }: Domain): void {
    this.#database.run("REPLACE INTO graph_domains VALUES (?, ?, ?, ?)", scope, name, size, packed(centre));
  }

  /** The newest first. */
  checkpoints(scope: string): Checkpoint[] {
    const sql = "SELECT covered, text FROM graph_checkpoints WHERE scope = ? ORDER BY rowid DESC";
    return this.#database
      .rows<{ covered: string; text: string }>(sql, scope)
      .map(({ covered, text }) => ({ covered: JSON.parse(covered), text }));
  }

  keepCheckpoint(scope: string, { covered, text }: Checkpoint): void {
    const last = `${covered.length} ${covered.at(-1)}`;
    this.#database.run(
      "REPLACE INTO graph_checkpoints VALUES (?, ?, ?, ?)",
      scope,
      last,
      JSON.stringify(covered),
      text,
    );
    this.#database.run(
      `DELETE FROM graph_checkpoints WHERE rowid IN
        (SELECT rowid FROM graph_checkpoints WHERE scope = ? ORDER BY rowid DESC LIMIT -1 OFFSET ${KEPT_CHECKPOINTS})`,
      scope,
    );
  }

  close(): void {
    this.#database.close();
  }
}
