import { readFileSync, writeFileSync } from "node:fs";
import { type PostgresOptions, postgres } from "@graph/plugin-postgres";
import type { Store } from "@graph/runtime";
import pg from "pg";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { startPostgres } from "../../../scripts/lib/servers.js";
import { freshPath } from "../../sqlite/test/folders.ts";
import type { Places } from "../../sqlite/test/shared/places.ts";

/** A server for the tests of one file. */
export function usePostgres() {
  const used = {} as { server: Awaited<ReturnType<typeof startPostgres>> };
  beforeAll(async () => {
    used.server = await startPostgres();
  });
  afterAll(() => used.server?.remove());
  return used;
}

/** It is closed when the test ends. */
export function openStore(url: string, options?: PostgresOptions): Store {
  const store = postgres(url, options);
  onTestFinished(() => store.close());
  return store;
}

export function placesAt(url: () => string): Places {
  return {
    freshPath() {
      const path = `${freshPath()}.url`;
      writeFileSync(path, url());
      return path;
    },
    openStore: (path) => openStore(readFileSync(path, "utf8")),
  };
}

/** Uses the database as another program would. `$.` stands before the store's tables. */
export async function sql(url: string, text: string): Promise<Record<string, unknown>[]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text.replaceAll("$.", `${new URL(url).searchParams.get("schema")}.`))).rows;
  } finally {
    await client.end();
  }
}
