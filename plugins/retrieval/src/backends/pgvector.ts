import { GraphError } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import pg from "pg";
import { type Backend, foreignIndex, type Hit, type StoredPassage } from "../backend.ts";

// All collections share three tables. Text is stored as JSON, since PostgreSQL's takes no NUL.

const SCHEMA = `
  CREATE EXTENSION IF NOT EXISTS vector;
  CREATE SCHEMA IF NOT EXISTS graph_index;
  CREATE TABLE IF NOT EXISTS graph_index.collections (name text PRIMARY KEY, info text NOT NULL);
  CREATE TABLE IF NOT EXISTS graph_index.sources (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    collection text NOT NULL REFERENCES graph_index.collections ON DELETE CASCADE,
    source text NOT NULL,
    digest text NOT NULL,
    UNIQUE (collection, source)
  );
  CREATE TABLE IF NOT EXISTS graph_index.passages (
    source bigint NOT NULL REFERENCES graph_index.sources ON DELETE CASCADE,
    position integer NOT NULL,
    passage text NOT NULL,
    vector vector NOT NULL,
    PRIMARY KEY (source, position)
  );
`;
const PASSAGES =
  "graph_index.passages JOIN graph_index.sources ON id = passages.source WHERE collection = $1";
const LOCK = "SELECT pg_advisory_xact_lock(hashtext($1))";
const REMOVE = "DELETE FROM graph_index.sources WHERE collection = $1 AND source = $2";

type Query = <Row>(sql: string, ...values: unknown[]) => Promise<Row[]>;

/** Left to itself, pg would send PGPASSWORD to whichever server a graph names. */
function clientWith(password: string | undefined): typeof pg.Client {
  return class extends pg.Client {
    constructor(config?: string | pg.ClientConfig) {
      super(config);
      // As an option, it would lose to the URL's empty password. A function is called only if the server asks.
      Object.assign(this, {
        password(): string {
          if (password) return password;
          throw new Error(`it asks for a password. Put one in the URL, or write "api_key: \${PGPASSWORD}"`);
        },
      });
    }
  };
}

/** A search reads every vector of the collection, so it is exact. */
export function pgvectorBackend(url: URL, collection: string, password: string | undefined): Backend {
  const pool = new pg.Pool({
    Client: url.password || url.searchParams.get("password") ? pg.Client : clientWith(password),
    connectionString: url.href,
    connectionTimeoutMillis: 10_000,
    allowExitOnIdle: true,
    max: 4,
  });
  // A connection that breaks emits this besides failing its query, and with no listener would end the process.
  pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  const place = `the collection "${collection}" in PostgreSQL at ${url.host}`;

  async function transaction<T>(work: (query: Query) => Promise<T>): Promise<T> {
    let client: pg.PoolClient | undefined;
    try {
      const connected = await pool.connect();
      client = connected;
      await connected.query("BEGIN");
      const result = await work(async (sql, ...values) => (await connected.query(sql, values)).rows);
      await connected.query("COMMIT");
      connected.release();
      return result;
    } catch (error) {
      client?.release(true);
      if (GraphError.is(error)) throw error;
      const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
      const advice = reason.includes('"vector"')
        ? " Install pgvector, and run CREATE EXTENSION vector as its owner."
        : "";
      throw new GraphError("index-failed", `Cannot use ${place}: ${reason}.${advice}`);
    }
  }

  return {
    apiVersion: 1,
    place,

    info: () =>
      transaction(async (query) => {
        const tables = await query<{ tablename: string }>(
          "SELECT tablename FROM pg_tables WHERE schemaname = 'graph_index'",
        );
        if (tables.length === 0) return undefined;
        if (!tables.some(({ tablename }) => tablename === "collections")) throw foreignIndex(place);
        const [row] = await query<{ info: string }>(
          "SELECT info FROM graph_index.collections WHERE name = $1",
          collection,
        );
        return row && JSON.parse(row.info);
      }),

    create: (info, ifAbsent) =>
      transaction(async (query) => {
        await query(LOCK, "graph_index");
        const [found] = await query<{ table: unknown }>(
          `SELECT to_regclass('graph_index.passages') AS "table"`,
        );
        if (!found?.table) await query(SCHEMA);
        if (!ifAbsent) await query("DELETE FROM graph_index.collections WHERE name = $1", collection);
        await query(
          "INSERT INTO graph_index.collections VALUES ($1, $2) ON CONFLICT DO NOTHING",
          collection,
          JSON.stringify(info),
        );
      }),

    digests: () =>
      transaction(async (query) => {
        const sql = "SELECT source, digest FROM graph_index.sources WHERE collection = $1";
        const rows = await query<{ source: string; digest: string }>(sql, collection);
        return new Map(rows.map(({ source, digest }) => [source, digest]));
      }),

    passages: (source) =>
      transaction(async (query) => {
        const sql = `SELECT passage, vector::text FROM ${PASSAGES} AND sources.source = $2 ORDER BY position`;
        const rows = await query<{ passage: string; vector: string }>(sql, collection, source);
        return rows.map(
          (row): StoredPassage => ({ ...JSON.parse(row.passage), vector: JSON.parse(row.vector) }),
        );
      }),

    replace: (source, digest, passages) =>
      transaction(async (query) => {
        // Otherwise two ingests would both find nothing to delete, and both insert.
        await query(LOCK, `graph_index ${collection} ${source}`);
        await query(REMOVE, collection, source);
        await query(
          `WITH added AS (INSERT INTO graph_index.sources (collection, source, digest) VALUES ($1, $2, $3) RETURNING id)
            INSERT INTO graph_index.passages SELECT id, position, passage, numbers::vector
            FROM added, unnest($4::integer[], $5::text[], $6::text[]) AS given (position, passage, numbers)`,
          ...[collection, source, digest],
          passages.map(({ position }) => position),
          passages.map(({ vector: _vector, ...passage }) => JSON.stringify(passage)),
          passages.map(({ vector }) => JSON.stringify(vector)),
        );
      }),

    remove: (source) => transaction(async (query) => void (await query(REMOVE, collection, source))),

    nearest: (vector, limit) =>
      transaction(async (query) => {
        // The vectors have length 1, so their inner product, which <#> negates, is their cosine.
        const sql = `SELECT passage, -(vector <#> $2::vector) AS score FROM ${PASSAGES} ORDER BY score DESC LIMIT $3`;
        const rows = await query<{ passage: string; score: number }>(
          sql,
          collection,
          JSON.stringify(vector),
          limit,
        );
        return rows.map(({ passage, score }): Hit => ({ ...JSON.parse(passage), score }));
      }),

    close: async () => (pool.ending ? undefined : pool.end()),
  };
}
