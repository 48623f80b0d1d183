import type pg from "pg";

/** Runs one statement, in which `$.` stands before the name of each of the store's tables. */
export type Query = <Row = Record<string, unknown>>(sql: string, ...values: unknown[]) => Promise<Row[]>;

export function queryOn(client: pg.Pool | pg.ClientBase, schema: string, timeoutMs?: number): Query {
  return async (sql, ...values) => {
    // The types of `pg` have `query_timeout` only for a whole client.
    const config = { text: sql.replaceAll("$.", `"${schema}".`), values, query_timeout: timeoutMs };
    return (await client.query(config)).rows;
  };
}
