import type { JournalEvent } from "@graph/runtime";
import { WorkClock } from "@graph/runtime/internal";

/** Runs while at least one visit works. */
class Stopwatch {
  ms = 0;
  #working = 0;
  #since = 0;

  count(change: number, now: number): void {
    if (this.#working > 0) this.ms += now - this.#since;
    this.#working += change;
    this.#since = now;
  }

  get isRunning(): boolean {
    return this.#working > 0;
  }
}

interface OpenVisit {
  path: string;
  watch: Stopwatch;
  parent: OpenVisit | undefined;
  children: number;
  waits: Set<string>;
  isWorking: boolean;
  isOpen: boolean;
}

/**
 * Times a run and its top-level nodes. A run is not paused while it waits at a terminal or beside other work, so its
 * `workedMs` has that wait. Here a visit works only while it waits for nobody and has no visit inside it.
 */
export class NodeClocks {
  readonly #topOf: (path: string) => string;
  readonly #clock = new WorkClock();
  readonly #all = new Stopwatch();
  readonly #byNode = new Map<string, Stopwatch>();
  readonly #byTask = new Map<number, OpenVisit>();
  readonly #byPath = new Map<string, OpenVisit>();
  /** The visits that wait before they start, or after they are done. */
  readonly #pauses = new Set<number>();
  #waiting = 0;
  #idleMs = 0;

  constructor(topOf: (path: string) => string) {
    this.#topOf = topOf;
  }

  get ms(): number {
    return this.#clock.ms - this.#idleMs;
  }

  get byNode(): [node: string, ms: number][] {
    return Array.from(this.#byNode, ([node, watch]) => {
      watch.count(0, this.#clock.ms);
      return [node, watch.ms];
    });
  }

  hear(event: JournalEvent): void {
    const before = this.#clock.ms;
    this.#clock.hear(event);
    if (this.#waiting > 0 && !this.#all.isRunning) this.#idleMs += this.#clock.ms - before;
    switch (event.event) {
      case "start":
      case "retry":
      case "model_call":
      case "tool_call":
        this.#update(this.#open(event));
        break;
      case "wait":
      case "receiving":
        if (!this.#byTask.has(event.task)) this.#pauses.add(event.task);
        this.#changeWaits(this.#open(event), (waits) => waits.add(event.call));
        break;
      case "answer":
        if (this.#pauses.delete(event.task)) this.#close(event.task);
        else this.#changeWaits(this.#byTask.get(event.task), (waits) => waits.delete(event.call));
        break;
      case "done":
      case "failure":
      case "skipped":
      case "aborted":
        this.#close(event.task);
    }
  }

  #open({ node: path, task }: { node: string; task: number }): OpenVisit {
    const known = this.#byTask.get(task);
    if (known) return known;
    const top = this.#topOf(path);
    const watch = this.#byNode.get(top) ?? new Stopwatch();
    let parent: OpenVisit | undefined;
    for (let end = path.lastIndexOf("/"); !parent && end >= top.length; end = path.lastIndexOf("/", end - 1))
      parent = this.#byPath.get(path.slice(0, end));
    const visit = {
      path,
      watch,
      parent,
      children: 0,
      waits: new Set<string>(),
      isWorking: false,
      isOpen: true,
    };
    this.#byNode.set(top, watch);
    this.#byTask.set(task, visit);
    this.#byPath.set(path, visit);
    this.#countChild(parent, 1);
    return visit;
  }

  #close(task: number): void {
    const visit = this.#byTask.get(task);
    if (!visit) return;
    this.#byTask.delete(task);
    if (this.#byPath.get(visit.path) === visit) this.#byPath.delete(visit.path);
    visit.isOpen = false;
    this.#changeWaits(visit, (waits) => waits.clear());
    this.#countChild(visit.parent, -1);
  }

  #countChild(parent: OpenVisit | undefined, change: number): void {
    if (!parent) return;
    parent.children += change;
    this.#update(parent);
  }

  #changeWaits(visit: OpenVisit | undefined, change: (waits: Set<string>) => unknown): void {
    if (!visit) return;
    this.#waiting -= visit.waits.size;
    change(visit.waits);
    this.#waiting += visit.waits.size;
    this.#update(visit);
  }

  #update(visit: OpenVisit): void {
    const isWorking = visit.isOpen && visit.children === 0 && visit.waits.size === 0;
    const change = Number(isWorking) - Number(visit.isWorking);
    visit.isWorking = isWorking;
    for (const watch of [visit.watch, this.#all]) watch.count(change, this.#clock.ms);
  }
}
