import { GraphError } from "@graph/runtime";
import { CHUNK_TABLES } from "./chunks.ts";
import type { Database, Schema } from "./database.ts";
import { MEMORY_TABLES } from "./memory.ts";
import { THREAD_COLUMNS } from "./threads.ts";
import { upgradeRuns } from "./upgrade.ts";

/** "Grph" in ASCII. */
const APPLICATION_ID = 0x47727068;

/** Entry n takes a file from version n to n + 1. Add to the end, and never edit one that has been released. */
const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE store.plans (hash TEXT PRIMARY KEY, plan TEXT NOT NULL) STRICT;

  CREATE TABLE store.runs (
    serial INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    graph TEXT NOT NULL,
    plan_hash TEXT NOT NULL,
    namespace TEXT NOT NULL,
    thread TEXT,
    thread_length INTEGER NOT NULL,
    status TEXT NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    wake_at REAL,
    lease TEXT
  ) STRICT;
  CREATE INDEX store.runs_by_age ON runs (created_at);
  CREATE INDEX store.runs_by_plan ON runs (plan_hash);
  CREATE INDEX store.runs_by_thread ON runs (thread, namespace, status) WHERE thread IS NOT NULL;

  -- A row is the JSON list of one append, or a blob: many such lists, one a line, compressed with Brotli.
  -- Its place is the run's serial times 2^32, plus the journal's length after it.
  CREATE TABLE store.journal (place INTEGER PRIMARY KEY, events ANY NOT NULL) STRICT;

  -- A serial is never used again, so a watcher need only remember the last that it saw.
  CREATE TABLE store.inbox (
    serial INTEGER PRIMARY KEY AUTOINCREMENT,
    run TEXT NOT NULL,
    key TEXT NOT NULL,
    message TEXT NOT NULL,
    UNIQUE (run, key)
  ) STRICT;

  CREATE TABLE store.threads (
    namespace TEXT NOT NULL,
    thread TEXT NOT NULL,
    position INTEGER NOT NULL,
    entry TEXT NOT NULL,
    UNIQUE (namespace, thread, position)
  ) STRICT;

  CREATE TABLE store.memory (
    namespace TEXT NOT NULL,
    graph TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    UNIQUE (namespace, graph, key)
  ) STRICT;
  `,
  `
  ALTER TABLE store.runs ADD COLUMN executor TEXT;
  CREATE TABLE store.blobs (run TEXT NOT NULL, key TEXT NOT NULL, bytes BLOB NOT NULL, UNIQUE (run, key)) STRICT;
  `,
  `
  ALTER TABLE store.runs ADD COLUMN takeovers INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE store.runs ADD COLUMN waiting_since REAL;
  ALTER TABLE store.runs ADD COLUMN mode TEXT NOT NULL DEFAULT 'real';
  ALTER TABLE store.runs ADD COLUMN file TEXT;
  ALTER TABLE store.runs ADD COLUMN fork_of TEXT;
  ALTER TABLE store.runs ADD COLUMN from_thread TEXT;
  ALTER TABLE store.runs ADD COLUMN cost REAL DEFAULT 0;
  ALTER TABLE store.runs ADD COLUMN worked_ms REAL NOT NULL DEFAULT 0;
  ALTER TABLE store.runs ADD COLUMN model_calls INTEGER NOT NULL DEFAULT 0;
  -- Each index that a run is in costs a page of the log when it changes, so most leave out the runs that they can.
  CREATE INDEX store.runs_alive ON runs (status, namespace) WHERE status = 'running' OR status = 'paused';
  CREATE INDEX store.runs_by_wake ON runs (wake_at, id)
    WHERE status = 'paused' AND executor IS NULL AND wake_at IS NOT NULL;
  CREATE INDEX store.runs_by_wait ON runs (waiting_since, id)
    WHERE waiting_since IS NOT NULL AND status IN ('running', 'paused');
  CREATE INDEX store.runs_by_status ON runs (status, created_at) WHERE status IN ('paused', 'failed', 'cancelled');
  CREATE INDEX store.runs_by_graph ON runs (graph, created_at);
  CREATE INDEX store.runs_by_file ON runs (file, created_at) WHERE file IS NOT NULL;
  CREATE INDEX store.runs_by_namespace ON runs (namespace, created_at) WHERE namespace != 'default';
  CREATE INDEX store.runs_by_mode ON runs (mode, created_at) WHERE mode != 'real';
  CREATE INDEX store.runs_by_original ON runs (fork_of) WHERE fork_of IS NOT NULL;
  CREATE INDEX store.runs_by_copied_thread ON runs (from_thread, namespace) WHERE from_thread IS NOT NULL;

  ALTER TABLE store.inbox ADD COLUMN position INTEGER NOT NULL DEFAULT 0;
  UPDATE inbox SET position = numbered.position
    FROM (SELECT serial, row_number() OVER (PARTITION BY run ORDER BY serial) AS position FROM inbox) AS numbered
    WHERE inbox.serial = numbered.serial;
  CREATE INDEX store.inbox_in_order ON inbox (run, position);

  CREATE TABLE store.thread_list (
    namespace TEXT NOT NULL,
    thread TEXT NOT NULL,
    graph TEXT NOT NULL,
    updated_at REAL NOT NULL,
    PRIMARY KEY (namespace, thread)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX store.thread_list_by_age ON thread_list (namespace, updated_at, thread);
  INSERT INTO thread_list
    SELECT namespace, thread, graph, max(created_at) FROM runs WHERE thread IS NOT NULL GROUP BY namespace, thread;
  -- Of a thread whose runs have all been pruned, only the name is known.
  INSERT OR IGNORE INTO thread_list SELECT DISTINCT namespace, thread, '', 0 FROM threads;

  CREATE TABLE store.records (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    namespace TEXT,
    expires_at REAL,
    value TEXT NOT NULL,
    UNIQUE (kind, key)
  ) STRICT;
  CREATE INDEX store.records_by_namespace ON records (namespace, kind, key) WHERE namespace IS NOT NULL;
  CREATE INDEX store.records_by_expiry ON records (expires_at) WHERE expires_at IS NOT NULL;

  -- The counts are REAL, so that no figure which a provider reports can make a step fail.
  CREATE TABLE store.usage (
    namespace TEXT NOT NULL,
    day TEXT NOT NULL,
    graph TEXT NOT NULL,
    model TEXT NOT NULL,
    calls REAL NOT NULL,
    unpriced_calls REAL NOT NULL,
    input_tokens REAL NOT NULL,
    output_tokens REAL NOT NULL,
    cost REAL NOT NULL,
    unreported REAL NOT NULL,
    PRIMARY KEY (namespace, day, graph, model)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE store.reservations (
    namespace TEXT NOT NULL,
    run TEXT NOT NULL,
    key TEXT NOT NULL,
    day TEXT NOT NULL,
    graph TEXT NOT NULL,
    model TEXT NOT NULL,
    cost REAL NOT NULL,
    is_sent INTEGER NOT NULL,
    PRIMARY KEY (namespace, run, key)
  ) STRICT, WITHOUT ROWID;
  ${CHUNK_TABLES}${MEMORY_TABLES}${THREAD_COLUMNS}`,
];

export const schema: Schema = { isCurrent, migrate };

function isCurrent(database: Database): boolean {
  return versionOf(database) === MIGRATIONS.length;
}

function migrate(database: Database): void {
  const version = versionOf(database);
  for (const migration of MIGRATIONS.slice(version)) database.script(migration);
  if (version < 3) upgradeRuns(database);
  database.script(
    `PRAGMA store.application_id = ${APPLICATION_ID}; PRAGMA store.user_version = ${MIGRATIONS.length}`,
  );
}

function versionOf(database: Database): number {
  const header = (field: string): number =>
    database.row<Record<string, number>>(`PRAGMA store.${field}`)?.[field] ?? 0;
  const application = header("application_id");
  const version = header("user_version");
  if (application === 0 && version === 0 && !database.row("SELECT 1 FROM store.sqlite_schema")) return 0;
  if (application !== APPLICATION_ID) {
    throw new GraphError(
      "store-foreign",
      `${database.path} is another program's SQLite database, and was left as it is. Choose another path.`,
    );
  }
  if (version > MIGRATIONS.length) {
    throw new GraphError(
      "newer-version",
      `${database.path} has version ${version}, and this store reads up to ${MIGRATIONS.length}. Upgrade Graph.`,
    );
  }
  return version;
}
