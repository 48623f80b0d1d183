import { lstatSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { Marks } from "./marks.ts";

/** Logs each file that an agent does not read: once, however often it is looked at or the leader starts. */
export class PassedOver {
  readonly #marks: Marks;
  readonly #dir: string;
  readonly #log: (line: string) => void;

  constructor(marks: Marks, dir: string, log: (line: string) => void) {
    this.#marks = marks;
    this.#dir = dir;
    this.#log = log;
  }

  /** `kind` tells the reasons apart, so that an empty file which becomes a binary one is logged again. */
  report(path: string, kind: "content" | "empty" | "name", reason: string): void {
    if (this.#marks.add(`${kind} ${relative(this.#dir, path)}`)) this.#log(`A file is left out. ${reason}`);
  }

  /** For a file that has been read after all, or is gone. */
  forget(path: string): void {
    for (const kind of ["content", "empty"]) this.#marks.remove(`${kind} ${relative(this.#dir, path)}`);
  }

  forgetMissing(): void {
    for (const key of this.#marks.all())
      if (!isThere(resolve(this.#dir, key.slice(key.indexOf(" ") + 1)))) this.#marks.remove(key);
  }
}

/** A link that leads nowhere is there too. */
export function isThere(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch {
    return false;
  }
}
