import { checkOptions, type Store } from "@graph/runtime";
import { Database } from "./database.ts";
import { readOptions, type SqliteOptions } from "./options.ts";
import { schema } from "./schema.ts";
import { SqliteStore } from "./store.ts";

export type { SqliteOptions };

/** Keeps runs in one file, which the processes of one machine can share. It is created, with its folders, if absent. */
export function sqlite(path: string, options: SqliteOptions = {}): Store {
  checkOptions("sqlite()", options, ["durability", "busyTimeoutMs", "readOnly"]);
  return new SqliteStore(new Database(readOptions(path, options), schema));
}
