import { GraphError, type Limits } from "@graph/spec/plan";
import type { Reservation } from "../events.ts";
import type { Ledger } from "../scheduler/ledger.ts";
import type { Job } from "./job.ts";

interface Applicant {
  job: Job;
  need: Reservation | undefined;
  admit(): void;
  refuse(error: unknown): void;
}

/** First in, first out, at a cost that does not grow with its length. */
class Queue<T> {
  #items: (T | undefined)[] = [];
  #head = 0;

  get first(): T | undefined {
    return this.#items[this.#head];
  }

  push(item: T): void {
    this.#items.push(item);
  }

  shift(): void {
    this.#items[this.#head++] = undefined;
    if (this.#head === this.#items.length) [this.#items, this.#head] = [[], 0];
  }
}

/** Lets model, tool and command calls begin as `max_parallel` and the budget allow. Nothing else holds a slot, so nesting cannot deadlock. */
export class Admission {
  readonly #limits: Limits;
  readonly #ledger: Ledger;
  // Apart, so that a model call which waits for budget holds up no tool.
  readonly #queues = [new Queue<Applicant>(), new Queue<Applicant>()] as const;
  #calls = 0;
  #modelCalls = 0;

  constructor(limits: Limits, ledger: Ledger) {
    this.#limits = limits;
    this.#ledger = ledger;
  }

  /** Runs `call` in a slot. Given a `need`, `call` must reserve it before its first `await`. */
  run<T>(job: Job, call: () => Promise<T>, need?: Reservation): Promise<T> {
    return new Promise((resolve, refuse) => {
      const admit = (): void => {
        this.#count(need, 1);
        // A call that ignores its signal must not keep the slot.
        job
          .unlessAborted(call())
          .then(resolve, refuse)
          .finally(() => {
            this.#count(need, -1);
            this.#admitWaiting();
          });
      };
      this.#queues[need ? 1 : 0].push({ job, need, admit, refuse });
      this.#admitWaiting();
    });
  }

  #count(need: Reservation | undefined, change: number): void {
    this.#calls += change;
    if (need) this.#modelCalls += change;
  }

  #admitWaiting(): void {
    for (const queue of this.#queues) {
      for (let next = queue.first; next && this.#calls < this.#limits.maxParallel; next = queue.first) {
        const { job, need } = next;
        const shortfall = job.isLive && need && this.#ledger.shortfall(need, this.#limits);
        // Calls in flight give back what they do not use.
        if (shortfall && this.#modelCalls > 0) break;
        queue.shift();
        if (!job.isLive) next.refuse(job.stopped());
        else if (shortfall) next.refuse(job.overspent(new GraphError("budget-exceeded", shortfall)));
        else next.admit();
      }
    }
  }
}
