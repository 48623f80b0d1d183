import type pg from "pg";

/** Runs one statement, in which `$.` stands before the name of each of the store's tables. */
export type Query = <Row = Record<string, unknown>>(sql: string, ...values: unknown[]) => Promise<Row[]>;

const names = new Map<string, string>();

/**
 * Has each connection plan this statement once. For those of every run or step, whose planning takes the server
 * longer than their work, and whose best plan does not depend on their values.
 */
export function prepared(sql: string): string {
  if (!names.has(sql)) names.set(sql, `graph_${names.size}`);
  return sql;
}

export function queryOn(client: pg.Pool | pg.ClientBase, schema: string, timeoutMs?: number): Query {
  return async (sql, ...values) => {
    // The types of `pg` have `query_timeout` only for a whole client.
    const config = {
      name: names.get(sql),
      text: sql.replaceAll("$.", `"${schema}".`),
      values,
      query_timeout: timeoutMs,
    };
    return (await client.query(config)).rows;
  };
}
