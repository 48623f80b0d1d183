/** A map from task numbers. A `Map` that gains and loses an entry on every visit keeps rebuilding its table. */
export class TaskTable<T> {
  size = 0;
  readonly #entries: (T | undefined)[] = [];

  get(task: number): T | undefined {
    return this.#entries[task];
  }

  set(task: number, value: T): void {
    if (this.#entries[task] === undefined) this.size++;
    this.#entries[task] = value;
  }

  delete(task: number): void {
    if (this.#entries[task] === undefined) return;
    this.#entries[task] = undefined;
    this.size--;
  }

  /** Oldest first. It takes time in line with the run's length, so it is for resuming and stopping. */
  values(): T[] {
    return this.#entries.filter((entry) => entry !== undefined);
  }
}
