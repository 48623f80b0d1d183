import { releaseCases } from "../../sqlite/test/shared/release.ts";
import { openStore, sql, usePostgres } from "./support.ts";

const used = usePostgres();

releaseCases("postgres.sql", async (dump) => {
  const url = used.server.url();
  const schema = new URL(url).searchParams.get("schema");
  // The dump's schema is `graph`, and the tests of one file take turns.
  await sql(url, `${dump}; ALTER SCHEMA graph RENAME TO ${schema}`);
  // As on the server that had it. After a restart, the dead holder would get a whole term to come back.
  await sql(url, "UPDATE $.holders SET server_started_at = pg_postmaster_start_time()");
  return openStore(url);
});
