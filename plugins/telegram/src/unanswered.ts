import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Where the reply to one update goes. */
export interface Owed {
  update: number;
  chat: number;
  topic?: number;
}

/** The messages that the bot has taken and not answered, a file each, so that the next bot knows of them after a kill. */
export class Unanswered {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  list(): Owed[] {
    return readdirSync(this.#folder)
      .filter((name) => name.endsWith(".json"))
      .map((name): Owed => JSON.parse(readFileSync(join(this.#folder, name), "utf8")))
      .sort((a, b) => a.update - b.update);
  }

  /** Synchronous, since the bot's next poll tells Telegram to forget the update. */
  add(owed: Owed): void {
    const draft = join(this.#folder, "draft");
    writeFileSync(draft, JSON.stringify(owed));
    renameSync(draft, this.#fileOf(owed));
  }

  remove(owed: Owed): void {
    rmSync(this.#fileOf(owed), { force: true });
  }

  #fileOf({ update }: Owed): string {
    return join(this.#folder, `${update}.json`);
  }
}
