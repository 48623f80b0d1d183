import { mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Store } from "@graph/runtime";
import { DatabaseSync, type DatabaseSyncInstance } from "@photostructure/sqlite";
import { onTestFinished } from "vitest";
import { type SqliteOptions, sqlite } from "../src/index.ts";

/** A path in an empty folder, which goes when the test ends. */
export function freshPath(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "graph-sqlite-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, "runs.db");
}

/** It is closed when the test ends. */
export function openStore(path: string, options?: SqliteOptions): Store {
  const store = sqlite(path, options);
  onTestFinished(() => store.close());
  return store;
}

/** Uses the file as another program would. */
export function withConnection<T>(path: string, use: (connection: DatabaseSyncInstance) => T): T {
  const connection = new DatabaseSync(path);
  try {
    return use(connection);
  } finally {
    connection.close();
  }
}

export const filesBeside = (path: string): string[] => readdirSync(dirname(path)).sort();
