import type { Database } from "../database.ts";

/** A set of keys that outlasts the leader. */
export class Marks {
  readonly #database: Database;
  readonly #scope: string;

  constructor(database: Database, scope: string) {
    this.#database = database;
    this.#scope = scope;
  }

  /** False if it was there already. */
  add(key: string): boolean {
    const sql = "INSERT OR IGNORE INTO marks VALUES (?, ?) RETURNING key";
    return this.#database.rows(sql, this.#scope, key).length > 0;
  }

  remove(key: string): void {
    this.#database.run("DELETE FROM marks WHERE scope = ? AND key = ?", this.#scope, key);
  }

  /** Makes it the only key. */
  replace(key: string): void {
    this.#database.transaction(() => {
      this.clear();
      this.add(key);
    });
  }

  clear(): void {
    this.#database.run("DELETE FROM marks WHERE scope = ?", this.#scope);
  }

  all(): Set<string> {
    const rows = this.#database.rows<{ key: string }>("SELECT key FROM marks WHERE scope = ?", this.#scope);
    return new Set(rows.map(({ key }) => key));
  }
}
