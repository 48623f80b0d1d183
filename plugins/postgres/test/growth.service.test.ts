import { readFileSync } from "node:fs";
import { growthCases } from "../../sqlite/test/shared/growth.ts";
import { placesAt, sql, usePostgres } from "./support.ts";

const used = usePostgres();

/** The rows of all tables that grow with use, before compression. */
async function bytesOf(path: string): Promise<number> {
  const url = readFileSync(path, "utf8");
  const tables = await sql(
    url,
    `SELECT tablename FROM pg_tables WHERE schemaname = '${new URL(url).searchParams.get("schema")}'
      AND tablename NOT IN ('graph_version', 'holders')`,
  );
  const rows = tables.map(
    ({ tablename }) => `SELECT octet_length(each::text) AS bytes FROM $.${tablename} AS each`,
  );
  const [{ bytes }] = await sql(
    url,
    `SELECT sum(bytes) AS bytes FROM (${rows.join(" UNION ALL ")}) AS all_rows`,
  );
  return Number(bytes);
}

growthCases(
  placesAt(() => used.server.url()),
  bytesOf,
);
