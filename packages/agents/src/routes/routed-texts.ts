import type { Database } from "../database.ts";

/** The scope of files in agents' folders, whose texts go with the last file that has their content. */
export const FOLDERS = "";
/** A chat over HTTP never says that it is over, so only the newest texts of chats are kept. */
const KEPT_FOR_CHATS = 10_000;

/** The transcripts of recordings and the descriptions of pictures, by the hash of the file. */
export class RoutedTexts {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** What this model made of the file. With `isAnyModel`, or else what another did. */
  find(scope: string, hash: string, model: string, isAnyModel: boolean): string | undefined {
    const found = this.#database.row<{ text: string; model: string }>(
      "SELECT text, model FROM routed WHERE hash = ? AND scope = ? ORDER BY model = ? DESC, rowid DESC LIMIT 1",
      hash,
      scope,
      model,
    );
    return isAnyModel || found?.model === model ? found?.text : undefined;
  }

  keep(scope: string, hash: string, model: string, text: string): void {
    // The file may have gone while the model was at work.
    if (scope === FOLDERS && !this.#database.row("SELECT 1 FROM entries WHERE hash = ?", hash)) return;
    this.#database.run("REPLACE INTO routed VALUES (?, ?, ?, ?)", hash, scope, model, text);
    if (scope === FOLDERS) return;
    this.#database.run(
      `DELETE FROM routed WHERE rowid IN
        (SELECT rowid FROM routed WHERE scope > '' ORDER BY rowid DESC LIMIT -1 OFFSET ${KEPT_FOR_CHATS})`,
    );
  }

  forget(scope: string): void {
    this.#database.run("DELETE FROM routed WHERE scope = ?", scope);
  }
}
