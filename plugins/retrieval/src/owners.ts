import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { createPrivateFile, GraphError, makeDatabasePrivate } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { newerIndex } from "./backend.ts";
import { makeIndexFolder } from "./backends/folder.ts";

const VERSION = 1;

/** A graph's tool, or a program's list of sources, that has a collection to itself. */
export interface Owner {
  key: string;
  collection: string;
  /** Absent for a program. */
  tool?: { graph: string; alias: string; file?: string };
  /** Where the project was at the last ingest. */
  dir: string;
  /** By each source as the config wrote it at the last ingest, its name in the index. */
  sources: Record<string, string>;
  /** The names of what was ingested besides those. */
  extras: string[];
  model: string | null;
  /** When the last ingest ended. Null while the collection is taking over what older ones hold. */
  ingestedAt: number | null;
}

function using<T>(
  path: string,
  work: (database: DatabaseSyncInstance, owners: Owner[]) => T,
  begin: string,
): T {
  // The binding lets go at once only of a file that is attached.
  const database = new DatabaseSync(":memory:", { timeout: 10_000 });
  try {
    database.prepare("ATTACH ? AS store").run(path);
    try {
      database.exec(begin);
      const version = database.prepare("PRAGMA store.user_version").get().user_version;
      if (version > VERSION) throw newerIndex(path);
      makeDatabasePrivate(path);
      const rows = version === 0 ? [] : database.prepare("SELECT json FROM owners").all();
      const result = work(
        database,
        rows.map(({ json }) => JSON.parse(json)),
      );
      database.exec("COMMIT");
      return result;
    } finally {
      if (database.isTransaction) database.exec("ROLLBACK");
      database.exec("DETACH store");
    }
  } catch (error) {
    if (GraphError.is(error)) throw error;
    throw new GraphError(
      "index-failed",
      `The list of indexes at ${path} cannot be used: ${messageOf(error)}.`,
    );
  } finally {
    database.close();
  }
}

export function readOwners(path: string): Owner[] {
  return existsSync(path) ? using(path, (_, owners) => owners, "BEGIN") : [];
}

/** Stores what `change` makes of the owners that there are, with no other process in between. */
export function writeOwner(path: string, change: (owners: Owner[]) => Owner): Owner {
  try {
    makeIndexFolder(dirname(path));
  } catch (error) {
    throw new GraphError(
      "index-failed",
      `The list of indexes at ${path} cannot be made: ${messageOf(error)}.`,
    );
  }
  createPrivateFile(path);
  const write = (database: DatabaseSyncInstance, owners: Owner[]): Owner => {
    const owner = change(owners);
    database.exec(`PRAGMA store.user_version = ${VERSION};
      CREATE TABLE IF NOT EXISTS store.owners (key TEXT PRIMARY KEY, collection TEXT UNIQUE, json TEXT NOT NULL)`);
    database
      .prepare("REPLACE INTO owners VALUES (?, ?, ?)")
      .run(owner.key, owner.collection, JSON.stringify(owner));
    return owner;
  };
  return using(path, write, "BEGIN IMMEDIATE");
}
