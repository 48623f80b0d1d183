import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Where the reply to one update goes. */
export interface ReplyTarget {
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

  list(): ReplyTarget[] {
    return readdirSync(this.#folder)
      .filter((name) => name.endsWith(".json"))
      .map((name): ReplyTarget => JSON.parse(readFileSync(join(this.#folder, name), "utf8")))
      .sort((a, b) => a.update - b.update);
  }

  /** Synchronous, since the bot's next poll tells Telegram to forget the update. */
  add(target: ReplyTarget): void {
    const draft = join(this.#folder, "draft");
    writeFileSync(draft, JSON.stringify(target));
    renameSync(draft, this.#fileOf(target));
  }

  remove(target: ReplyTarget): void {
    rmSync(this.#fileOf(target), { force: true });
  }

  #fileOf({ update }: ReplyTarget): string {
    return join(this.#folder, `${update}.json`);
  }
}
