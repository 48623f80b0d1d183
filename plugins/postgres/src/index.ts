import { checkOptions, type Store } from "@graph/runtime";
import { type PostgresOptions, readOptions } from "./options.ts";
import { PostgresStore } from "./store.ts";

export type { PostgresOptions };

/** Keeps runs in a database, which any number of machines can share. It connects, and makes its tables, at first use. */
export function postgres(url: string, options: PostgresOptions = {}): Store {
  checkOptions("postgres()", options, [
    "schema",
    "leaseSeconds",
    "patienceSeconds",
    "maxConnections",
    "ssl",
    "readOnly",
  ]);
  return new PostgresStore(readOptions(url, options));
}
