import { freshPath, openStore, withConnection } from "./folders.ts";
import { growthCases } from "./shared/growth.ts";

/** The rows of all tables and indexes, without the free space in their pages. */
const PAYLOAD =
  "SELECT sum(payload) AS bytes FROM dbstat WHERE name NOT IN ('sqlite_schema', 'sqlite_sequence')";

growthCases({ freshPath, openStore }, async (path) =>
  withConnection(path, (file) => file.prepare(PAYLOAD).get().bytes),
);
