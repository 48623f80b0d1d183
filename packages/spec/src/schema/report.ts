const MOST_PROBLEMS = 8;

export type Key = string | number;

/** Collects a sentence for each way in which a value misses its schema, and knows the place being checked. */
export class Report {
  readonly problems: Set<string>;
  readonly #path: readonly Key[];

  constructor(path: readonly Key[] = [], problems: Set<string> = new Set()) {
    this.#path = path;
    this.problems = problems;
  }

  get isFull(): boolean {
    return this.problems.size >= MOST_PROBLEMS;
  }

  /** The same report, for a field or an item. */
  at(key: Key): Report {
    return new Report([...this.#path, key], this.problems);
  }

  /** An empty report for the same place, for an alternative whose problems may not count. */
  draft(): Report {
    return new Report(this.#path);
  }

  /** `predicate` is a sentence without its subject, such as "is missing." */
  add(predicate: string): false {
    const subject = this.#path.length > 0 ? JSON.stringify(this.#path.join(".")) : "The value";
    if (!this.isFull) this.problems.add(`${subject} ${predicate}`);
    return false;
  }

  include(draft: Report): void {
    for (const problem of draft.problems) if (!this.isFull) this.problems.add(problem);
  }
}
