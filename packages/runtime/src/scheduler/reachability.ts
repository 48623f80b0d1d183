/**
 * Answers "can anything active still reach this node?" without searching the graph.
 *
 * Without its back edges a graph is acyclic, so each vertex can count its live predecessors. Seen from
 * outside, a loop is one vertex that is active while anything in it is: that covers the back edges
 * of the loops that a node is not in. Counts are brought up to date only when asked for, so a run in
 * which no join is waiting does not pay for them.
 */
export class Reachability {
  readonly #feeds: readonly (readonly number[])[];
  readonly #isActive: (vertex: number) => boolean;
  readonly #onClear: (vertex: number) => void;
  readonly #livePredecessors: number[];
  /** Whether each vertex was active at the last update. */
  readonly #counted: boolean[];
  readonly #changed = new Set<number>();

  /** `onClear` hears of each vertex that has ceased to be reachable. */
  constructor(
    feeds: readonly (readonly number[])[],
    isActive: (vertex: number) => boolean,
    onClear: (vertex: number) => void,
  ) {
    this.#feeds = feeds;
    this.#isActive = isActive;
    this.#onClear = onClear;
    this.#livePredecessors = feeds.map(() => 0);
    this.#counted = feeds.map(() => false);
    for (const vertex of feeds.keys()) if (isActive(vertex)) this.#changed.add(vertex);
  }

  touch(vertex: number): void {
    this.#changed.add(vertex);
  }

  isReachable(vertex: number): boolean {
    this.update();
    return this.#livePredecessors[vertex] !== 0;
  }

  update(): void {
    if (this.#changed.size === 0) return;
    // Arrivals first: when activity only moves one step on, nothing further down changes.
    for (const vertex of this.#changed) if (this.#isActive(vertex)) this.#count(vertex, true);
    for (const vertex of this.#changed) if (!this.#isActive(vertex)) this.#count(vertex, false);
    this.#changed.clear();
  }

  #count(vertex: number, active: boolean): void {
    if (this.#counted[vertex] === active) return;
    this.#counted[vertex] = active;
    if (this.#livePredecessors[vertex] !== 0) return;

    const flipped = [vertex];
    for (const source of flipped) {
      for (const target of this.#feeds[source] ?? []) {
        const count = (this.#livePredecessors[target] ?? 0) + (active ? 1 : -1);
        this.#livePredecessors[target] = count;
        if (count !== (active ? 1 : 0)) continue;
        if (!active) this.#onClear(target);
        if (!this.#counted[target]) flipped.push(target);
      }
    }
  }
}
