import type { RunKey, Work, WorkOutcome } from "../work.ts";
import type { Attempt } from "./attempt.ts";
import type { WorkflowContext } from "./context.ts";
import type { Outbox } from "./outbox.ts";
import type { SharedClock } from "./shared-clock.ts";

/** Of one workflow at a time. Temporal refuses more than 2,000, and each is in every copy of the workflow's state. */
const MOST_ACTIVITIES = 200;
/** Each activity's input has the unstored events. Past this for all of them together, those are stored first. */
const MOST_ATTACHED_CHARACTERS = 64 * 1024;

interface Queued {
  attempt: Attempt;
  /** The journal's length when it was queued. The work sees the run as it was then. */
  position: number;
}

interface Queue {
  /** Oldest first. */
  waiting: Queued[];
  /** How many at the front of `waiting` have been taken. */
  taken: number;
  running: number;
}

interface Parts {
  run: RunKey;
  context: WorkflowContext;
  outbox: Outbox;
  clock: SharedClock;
  mayStart(): boolean;
  /** An activity is over. */
  onEnd(): void;
}

/** Starts an activity for each attempt that the driver queues, a limited number at a time. */
export class Dispatcher {
  /** By ticket. */
  readonly running: Map<number, Attempt> = new Map();
  readonly #parts: Parts;
  // Apart, so that calls which wait for `max_parallel` hold up no other work.
  readonly #others: Queue = { waiting: [], taken: 0, running: 0 };
  readonly #calls: Queue = { waiting: [], taken: 0, running: 0 };
  /** The journal's length when an attempt was last lost or dropped. */
  #lostAt = 0;
  #onIdle: (() => void) | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  get isIdle(): boolean {
    return this.#count === 0;
  }

  async idle(): Promise<void> {
    if (this.isIdle) return;
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
    });
  }

  enqueue(attempt: Attempt): void {
    const queue = attempt.maxParallel === undefined ? this.#others : this.#calls;
    queue.waiting.push({ attempt, position: this.#parts.outbox.length });
    this.#startWaiting();
  }

  get #count(): number {
    return this.#others.running + this.#calls.running;
  }

  #startWaiting(): void {
    for (const queue of [this.#others, this.#calls]) {
      for (let next = queue.waiting[queue.taken]; next; next = queue.waiting[queue.taken]) {
        const hasRoom =
          this.#count < MOST_ACTIVITIES && queue.running < (next.attempt.maxParallel ?? Infinity);
        if (!hasRoom || !this.#parts.mayStart()) break;
        // `shift` would move the whole of a long list each time.
        if (++queue.taken * 2 > queue.waiting.length) {
          queue.waiting.splice(0, queue.taken);
          queue.taken = 0;
        }
        if (next.attempt.isLive) this.#start(queue, next);
      }
    }
  }

  #start(queue: Queue, queued: Queued): void {
    queue.running++;
    const onEnd = (): void => {
      queue.running--;
      // After the scheduler has had the outcome, so that the next activity takes those events along.
      this.#parts.context.afterTurn(() => this.#startWaiting());
      if (this.isIdle) this.#onIdle?.();
      this.#parts.onEnd();
    };
    queued.attempt.send((work) => this.#runActivity(queued, work)).then(onEnd, onEnd);
  }

  async #runActivity({ attempt, position }: Queued, work: Work): Promise<WorkOutcome> {
    const { run, context, outbox, clock } = this.#parts;
    // If the store was why an attempt was lost, the next waits for it here, and is not lost in its turn.
    if (!outbox.isStored(this.#lostAt)) await outbox.flush(this.#lostAt);
    if (outbox.characters * this.#count > MOST_ATTACHED_CHARACTERS) await outbox.flush(position);
    if (!attempt.isLive) return { kind: "dropped" };

    const ticket = context.nextTicket();
    const { result, cancel } = context.startWork({ run, ticket, ...work, ...outbox.attach(position) });
    this.running.set(ticket, attempt);
    attempt.onAbort(result, cancel);
    const outcome = await result;
    this.running.delete(ticket);
    if (attempt.isLive && (outcome.kind === "lost" || outcome.kind === "dropped"))
      this.#lostAt = outbox.length;
    outbox.confirm(outcome.stored ?? 0);
    clock.ringUpTo(Math.min(outcome.at ?? Infinity, clock.now()));
    return outcome;
  }
}
