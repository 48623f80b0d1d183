import { GraphError } from "@graph/runtime";
import { CHUNK_TABLES } from "./chunks.ts";
import { lock } from "./keys.ts";
import { MEMORY_TABLES } from "./memory.ts";
import type { Settings } from "./options.ts";
import type { Query } from "./query.ts";
import { THREAD_COLUMNS } from "./threads.ts";
import { upgradeRuns } from "./upgrade.ts";

// JSON is kept as text: jsonb would reorder keys, and refuses \u0000. Names that may be too long for an index are
// found by their SHA-256, as `address`.

/** Entry n takes a schema from version n to n + 1. Add to the end, and never edit one that has been released. */
const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE $.graph_version (version integer NOT NULL);
  INSERT INTO $.graph_version VALUES (0);

  CREATE TABLE $.holders (
    id bigint PRIMARY KEY,
    term interval NOT NULL,
    renewed_at timestamptz NOT NULL,
    server_started_at timestamptz NOT NULL
  );

  CREATE TABLE $.plans (hash text PRIMARY KEY, plan text NOT NULL);

  CREATE TABLE $.runs (
    serial bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text NOT NULL UNIQUE,
    graph text NOT NULL,
    plan_hash text NOT NULL,
    namespace text NOT NULL,
    thread text,
    thread_length integer NOT NULL,
    executor text,
    status text NOT NULL,
    created_at double precision NOT NULL,
    updated_at double precision NOT NULL,
    wake_at double precision,
    length integer NOT NULL,
    holder bigint,
    lease uuid,
    last_write uuid
  ) WITH (fillfactor = 80);
  CREATE INDEX ON $.runs (created_at, serial);
  CREATE INDEX ON $.runs (status, created_at) WHERE status IN ('running', 'paused', 'failed');
  CREATE INDEX ON $.runs (plan_hash);
  CREATE INDEX ON $.runs (thread, namespace, status) WHERE thread IS NOT NULL;

  -- A row is the list of one append, and its length is the journal's after it.
  CREATE TABLE $.journal (
    run bigint NOT NULL REFERENCES $.runs ON DELETE CASCADE,
    length integer NOT NULL,
    events text NOT NULL,
    PRIMARY KEY (run, length)
  );

  CREATE TABLE $.inbox (
    run bigint NOT NULL REFERENCES $.runs ON DELETE CASCADE,
    address bytea NOT NULL,
    serial bigint GENERATED ALWAYS AS IDENTITY,
    write uuid NOT NULL,
    message text NOT NULL,
    PRIMARY KEY (run, address)
  );

  CREATE TABLE $.blobs (
    run bigint NOT NULL REFERENCES $.runs ON DELETE CASCADE,
    address bytea NOT NULL,
    bytes bytea NOT NULL,
    PRIMARY KEY (run, address)
  );

  CREATE TABLE $.threads (
    namespace text NOT NULL,
    thread text NOT NULL,
    position integer NOT NULL,
    entry text NOT NULL,
    PRIMARY KEY (namespace, thread, position)
  );

  CREATE TABLE $.memory (
    namespace text NOT NULL,
    graph text NOT NULL,
    address bytea NOT NULL,
    serial bigint GENERATED ALWAYS AS IDENTITY,
    key text NOT NULL,
    value text NOT NULL,
    PRIMARY KEY (namespace, graph, address)
  );
  `,
  `
  ALTER TABLE $.runs
    -- So that its index finds a prefix.
    ALTER COLUMN id TYPE text COLLATE "C",
    ADD COLUMN mode text NOT NULL DEFAULT 'real',
    ADD COLUMN file text,
    ADD COLUMN fork_of text COLLATE "C",
    ADD COLUMN from_thread text,
    ADD COLUMN cost double precision DEFAULT 0,
    ADD COLUMN worked_ms double precision NOT NULL DEFAULT 0,
    ADD COLUMN model_calls integer NOT NULL DEFAULT 0,
    ADD COLUMN takeovers integer NOT NULL DEFAULT 0,
    ADD COLUMN waiting_since double precision,
    ADD COLUMN inbox_length integer NOT NULL DEFAULT 0;
  UPDATE $.runs SET inbox_length = posted.count
    FROM (SELECT run, count(*) FROM $.inbox GROUP BY run) AS posted WHERE run = serial;
  ALTER TABLE $.inbox ADD COLUMN position integer NOT NULL DEFAULT 0;
  UPDATE $.inbox SET position = numbered.position
    FROM (SELECT serial, row_number() OVER (PARTITION BY run ORDER BY serial) AS position FROM $.inbox) AS numbered
    WHERE inbox.serial = numbered.serial;
  CREATE INDEX ON $.inbox (run, position);
  -- No index has a column that each step changes, so a step rewrites none of them.
  CREATE INDEX ON $.runs (updated_at, id) WHERE status = 'running' AND executor IS NULL;
  CREATE INDEX ON $.runs (wake_at, id) WHERE status = 'paused' AND executor IS NULL AND wake_at IS NOT NULL;
  CREATE INDEX ON $.runs (waiting_since, id) WHERE waiting_since IS NOT NULL AND status IN ('running', 'paused');
  CREATE INDEX ON $.runs (namespace) WHERE status IN ('running', 'paused');
  CREATE INDEX ON $.runs (created_at, serial) WHERE status = 'cancelled';
  CREATE INDEX ON $.runs (graph, created_at, serial);
  CREATE INDEX ON $.runs (namespace, created_at, serial);
  CREATE INDEX ON $.runs (right(file, 400), created_at, serial) WHERE file IS NOT NULL;
  CREATE INDEX ON $.runs (mode, created_at, serial) WHERE mode <> 'real';
  CREATE INDEX ON $.runs (fork_of) WHERE fork_of IS NOT NULL;
  CREATE INDEX ON $.runs (from_thread, namespace) WHERE from_thread IS NOT NULL;

  CREATE TABLE $.thread_list (
    namespace text NOT NULL,
    thread text NOT NULL,
    graph text NOT NULL,
    updated_at double precision NOT NULL,
    PRIMARY KEY (namespace, thread)
  );
  CREATE INDEX ON $.thread_list (namespace, updated_at, thread);
  INSERT INTO $.thread_list SELECT DISTINCT ON (namespace, thread) namespace, thread, graph, created_at FROM $.runs
    WHERE thread IS NOT NULL ORDER BY namespace, thread, serial DESC;
  -- Of a thread whose runs have all been pruned, only the name is known.
  INSERT INTO $.thread_list SELECT DISTINCT namespace, thread, '', 0 FROM $.threads ON CONFLICT DO NOTHING;

  CREATE TABLE $.records (
    kind text NOT NULL,
    key text COLLATE "C" NOT NULL,
    namespace text,
    expires_at double precision,
    write uuid NOT NULL,
    value text,
    PRIMARY KEY (kind, key)
  );
  CREATE INDEX ON $.records (namespace) WHERE namespace IS NOT NULL;
  CREATE INDEX ON $.records (expires_at) WHERE expires_at IS NOT NULL;

  -- A total is the sum of its shards. The counts are floats, so that no figure which a provider reports can make a
  -- step fail.
  CREATE TABLE $.usage (
    namespace text NOT NULL,
    day text COLLATE "C" NOT NULL,
    graph text NOT NULL,
    model text NOT NULL,
    shard integer NOT NULL,
    calls double precision NOT NULL,
    unpriced_calls double precision NOT NULL,
    input_tokens double precision NOT NULL,
    output_tokens double precision NOT NULL,
    cost double precision NOT NULL,
    unreported double precision NOT NULL,
    PRIMARY KEY (namespace, day, graph, model, shard)
  ) WITH (fillfactor = 50);

  CREATE TABLE $.reservations (
    namespace text NOT NULL,
    run text NOT NULL,
    key text NOT NULL,
    day text COLLATE "C" NOT NULL,
    graph text NOT NULL,
    model text NOT NULL,
    cost double precision NOT NULL,
    is_sent boolean NOT NULL,
    PRIMARY KEY (namespace, run, key)
  );
  ${CHUNK_TABLES}${MEMORY_TABLES}${THREAD_COLUMNS}`,
];

/** Call it in a transaction. A schema that is current needs no right but to read it. */
export async function migrate(query: Query, settings: Settings): Promise<void> {
  const { schema } = settings;
  // Of processes that start together, the rest wait here and then find nothing to do.
  await lock(query, "schema", schema);
  const version = await versionOf(query, settings);
  if (version === MIGRATIONS.length) return;
  if (settings.readOnly) {
    throw new GraphError(
      "store-outdated",
      `The schema "${schema}" of ${settings.place} is empty or of an earlier release, and was left as it is. The next run upgrades it.`,
    );
  }
  // IF NOT EXISTS would ask for the right to create one even if it is there.
  const found = await query("SELECT 1 FROM pg_namespace WHERE nspname = $1", schema);
  if (found.length === 0) await query(`CREATE SCHEMA "${schema}"`);
  for (const migration of MIGRATIONS.slice(version)) await query(migration);
  if (version === 1) await upgradeRuns(query);
  await query("UPDATE $.graph_version SET version = $1", MIGRATIONS.length);
}

async function versionOf(query: Query, { schema, place }: Settings): Promise<number> {
  const tables = await query<{ tablename: string }>(
    "SELECT tablename FROM pg_tables WHERE schemaname = $1",
    schema,
  );
  if (tables.length === 0) return 0;
  if (!tables.some(({ tablename }) => tablename === "graph_version")) {
    throw new GraphError(
      "store-foreign",
      `The schema "${schema}" of ${place} has another program's tables, and was left as it is. Name another with ?schema=NAME.`,
    );
  }
  const [{ version = 0 } = {}] = await query<{ version?: number }>("SELECT version FROM $.graph_version");
  if (version <= MIGRATIONS.length) return version;
  throw new GraphError(
    "newer-version",
    `The schema "${schema}" of ${place} has version ${version}, and this store reads up to ${MIGRATIONS.length}. Upgrade Graph.`,
  );
}
