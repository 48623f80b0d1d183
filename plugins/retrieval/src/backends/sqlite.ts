import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { createPrivateFile, GraphError, makeDatabasePrivate } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { type Backend, foreignIndex, type Hit, type Passage } from "../backend.ts";
import { dot } from "../vectors.ts";
import { makeIndexFolder } from "./folder.ts";
import { spaced, termsOf, weightOf } from "./words.ts";

/** "GrIx", which tells an index from any other database. */
const APPLICATION_ID = 0x47724978;
const SCHEMA = `
  DROP TABLE IF EXISTS store.info;
  DROP TABLE IF EXISTS store.sources;
  DROP TABLE IF EXISTS store.passages;
  DROP TABLE IF EXISTS store.vectors;
  DROP TABLE IF EXISTS store.words;
  PRAGMA store.application_id = ${APPLICATION_ID};
  CREATE TABLE store.info (json TEXT NOT NULL);
  CREATE TABLE store.sources (source TEXT PRIMARY KEY, digest TEXT NOT NULL);
  CREATE TABLE store.passages (
    id INTEGER PRIMARY KEY, source TEXT NOT NULL, position INTEGER NOT NULL, heading TEXT NOT NULL, text TEXT NOT NULL
  );
  CREATE INDEX store.passages_by_source ON passages (source);
  CREATE TABLE store.vectors (id INTEGER PRIMARY KEY, vector BLOB NOT NULL);
  CREATE VIRTUAL TABLE store.words USING fts5(text, tokenize = 'porter unicode61 remove_diacritics 2');
`;
const PASSAGE = "source, position, heading, passages.text";

const floats = (blob: Uint8Array): Float32Array => new Float32Array(new Uint8Array(blob).buffer);

/** One file. A search by vector reads every vector, so it is exact. */
export function sqliteBackend(path: string): Backend {
  // The binding cannot finalize statements, so only a file that is attached is let go at once on closing.
  const database: DatabaseSyncInstance = new DatabaseSync(":memory:", { timeout: 10_000 });
  let isAttached = false;

  async function transaction<T>(begin: "BEGIN" | "BEGIN IMMEDIATE", work: () => T, before = ""): Promise<T> {
    try {
      if (!isAttached) {
        makeIndexFolder(dirname(path));
        createPrivateFile(path);
        database.prepare("ATTACH ? AS store").run(path);
        isAttached = true;
        database.exec("PRAGMA store.synchronous = NORMAL");
      }
      database.exec(`${before}; ${begin}`);
      const result = work();
      database.exec("COMMIT");
      return result;
    } catch (error) {
      if (database.isTransaction) database.exec("ROLLBACK");
      if (GraphError.is(error)) throw error;
      throw new GraphError("index-failed", `The index at ${path} cannot be used: ${messageOf(error)}.`);
    }
  }
  const rows = (sql: string, ...values: (string | number)[]): unknown[] =>
    database.prepare(sql).all(...values);
  const isEmpty = (): boolean => rows("SELECT 1 FROM store.sqlite_schema LIMIT 1").length === 0;

  function remove(source: string): void {
    for (const table of ["words", "vectors"])
      database
        .prepare(`DELETE FROM ${table} WHERE rowid IN (SELECT id FROM passages WHERE source = ?)`)
        .run(source);
    for (const table of ["passages", "sources"])
      database.prepare(`DELETE FROM ${table} WHERE source = ?`).run(source);
  }

  return {
    apiVersion: 1,
    place: path,

    async info() {
      if (!existsSync(path)) return undefined;
      return transaction("BEGIN", () => {
        if (isEmpty()) return undefined;
        if (database.prepare("PRAGMA store.application_id").get().application_id !== APPLICATION_ID)
          throw foreignIndex(path);
        makeDatabasePrivate(path);
        return JSON.parse(database.prepare("SELECT json FROM info").get().json);
      });
    },

    create: (info, ifAbsent) =>
      transaction(
        "BEGIN IMMEDIATE",
        () => {
          if (ifAbsent && !isEmpty()) return;
          makeDatabasePrivate(path);
          database.exec(SCHEMA);
          database.prepare("INSERT INTO info VALUES (?)").run(JSON.stringify(info));
        },
        "PRAGMA store.page_size = 16384; PRAGMA store.journal_mode = WAL",
      ),

    digests: () =>
      transaction("BEGIN", () => {
        const found = rows("SELECT source, digest FROM sources") as { source: string; digest: string }[];
        return new Map(found.map(({ source, digest }) => [source, digest]));
      }),

    passages: (source) =>
      transaction("BEGIN", () => {
        const sql = `SELECT ${PASSAGE}, vector FROM passages LEFT JOIN vectors USING (id) WHERE source = ? ORDER BY position`;
        const found = rows(sql, source) as (Passage & { vector: Uint8Array | null })[];
        return found.map((row) => ({ ...row, vector: row.vector && Array.from(floats(row.vector)) }));
      }),

    replace: (source, digest, passages) =>
      transaction("BEGIN IMMEDIATE", () => {
        remove(source);
        database.prepare("INSERT INTO sources VALUES (?, ?)").run(source, digest);
        const addPassage = database.prepare("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?)");
        const addWords = database.prepare("INSERT INTO words (rowid, text) VALUES (?, ?)");
        const addVector = database.prepare("INSERT INTO vectors VALUES (?, ?)");
        for (const { position, heading, text, vector } of passages) {
          const id = BigInt(addPassage.run(source, position, heading, text).lastInsertRowid);
          addWords.run(id, spaced(`${heading}\n${text}`));
          if (vector) addVector.run(id, new Uint8Array(Float32Array.from(vector).buffer));
        }
      }),

    remove: (source) => transaction("BEGIN IMMEDIATE", () => remove(source)),

    nearest: (vector, limit) =>
      transaction("BEGIN", () => {
        const scored: { id: number; score: number }[] = [];
        for (const row of database.prepare("SELECT id, vector FROM vectors").iterate())
          scored.push({ id: row.id, score: dot(vector, floats(row.vector)) });
        const passage = database.prepare(`SELECT ${PASSAGE} FROM passages WHERE id = ?`);
        const best = scored.sort((a, b) => b.score - a.score).slice(0, limit);
        return best.map(({ id, score }) => ({ ...passage.get(id), score }));
      }),

    matching: (query, limit) =>
      transaction("BEGIN", () => {
        const terms = termsOf(query);
        if (terms.length === 0) return [];
        const sql = `SELECT ${PASSAGE}, -rank AS score FROM words JOIN passages ON id = words.rowid
          WHERE words MATCH ? ORDER BY rank LIMIT ?`;
        const hits = rows(sql, terms.join(" OR "), limit) as Hit[];
        const passages = database.prepare("SELECT count(*) AS n FROM passages").get().n;
        const holding = database.prepare("SELECT count(*) AS n FROM words WHERE words MATCH ?");
        const forAllTerms = terms.reduce((sum, term) => sum + weightOf(holding.get(term).n, passages), 0);
        const full = Math.max(forAllTerms, hits[0]?.score ?? 0);
        return hits.map((hit) => ({ ...hit, score: hit.score / full }));
      }),

    async close() {
      if (!database.isOpen) return;
      if (isAttached) database.exec("DETACH store");
      database.close();
    },
  };
}
