const FIRST = `
  CREATE TABLE file.agents (name TEXT PRIMARY KEY, turn TEXT);
  CREATE TABLE file.entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL, role TEXT NOT NULL, folder TEXT NOT NULL,
    path TEXT NOT NULL, stamp TEXT NOT NULL, hash TEXT NOT NULL, place INTEGER, is_pending INTEGER NOT NULL,
    origin TEXT, call TEXT, UNIQUE (path, agent, role));
  CREATE INDEX file.entries_in_order ON entries (agent, is_pending, place, id);
  CREATE INDEX file.entries_by_folder ON entries (agent, folder);
  CREATE TABLE file.cycles (origin TEXT, agent TEXT, turns INTEGER NOT NULL, PRIMARY KEY (origin, agent));
  CREATE TABLE file.loaded (id INTEGER PRIMARY KEY AUTOINCREMENT, scope TEXT NOT NULL, key TEXT UNIQUE, text TEXT NOT NULL)`;

// From here on, `is_pending` is 2 for an input that is set aside.
const SECOND = `
  ALTER TABLE file.entries ADD COLUMN failure TEXT;
  CREATE TABLE file.marks (scope TEXT, key TEXT, PRIMARY KEY (scope, key));
  CREATE TABLE file.sendings (
    key TEXT PRIMARY KEY, host TEXT NOT NULL, folder TEXT NOT NULL, path TEXT NOT NULL, stamp TEXT NOT NULL,
    hash TEXT NOT NULL, size INTEGER NOT NULL, origin TEXT, is_old INTEGER NOT NULL, state INTEGER NOT NULL);
  CREATE INDEX file.sendings_in_order ON sendings (state, host, folder, key);
  CREATE INDEX file.sendings_by_path ON sendings (path);
  CREATE TABLE file.arrivals (key TEXT PRIMARY KEY, path TEXT UNIQUE, stamp TEXT, hash TEXT, source TEXT UNIQUE, origin TEXT)`;

// The text of a recording or a picture goes when the last file with that content is removed or changed.
const ROUTED = `
  CREATE TABLE file.routed (hash TEXT, scope TEXT, model TEXT, text TEXT NOT NULL, PRIMARY KEY (hash, scope, model));
  CREATE INDEX file.routed_by_scope ON routed (scope);
  CREATE INDEX file.entries_by_hash ON entries (hash);
  CREATE TRIGGER file.entry_removed AFTER DELETE ON entries BEGIN
    DELETE FROM routed WHERE hash = old.hash AND scope = '' AND NOT EXISTS (SELECT 1 FROM entries WHERE hash = old.hash);
  END;
  CREATE TRIGGER file.entry_changed BEFORE INSERT ON entries BEGIN
    DELETE FROM entries WHERE path = new.path AND agent = new.agent AND role = new.role AND hash != new.hash;
  END`;

/** The catalog's tables, by version. */
export const MIGRATIONS: readonly string[] = [FIRST, SECOND, ROUTED];
