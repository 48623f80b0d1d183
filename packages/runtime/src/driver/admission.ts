import { GraphError } from "@graph/spec/errors";
import type { ModelCallEvent } from "../events.ts";
import type { Admitter, Charge, Job, Opening, Unstamped } from "../jobs/job.ts";
import type { Budget, Grant, Need } from "../scheduler/budget.ts";

interface WaitingCall {
  job: Job;
  need: Need | undefined;
  isWithdrawn: (() => boolean) | undefined;
  admit(grant: Grant | undefined): void;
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

/** What one call of a graph that has limits of its own holds, and who waits for one of its slots. */
interface Share {
  calls: number;
  modelCalls: number;
  waiting: Queue<WaitingCall>;
}

const WAIT = Symbol("wait");
const outputOf = ({ shrunk }: Grant): number => shrunk?.maxTokens ?? Infinity;

/** The visits of one node that are prepared and have no slot yet, and those that wait to be prepared. */
interface Line {
  prepared: number;
  waiting: Queue<{ job: Job; proceed(leave: () => void): void }>;
}

function recordOf(opening: Opening, grant: Grant | undefined): Unstamped<ModelCallEvent> {
  const { shrinks: _shrinks, cause: _cause, ...record } = opening;
  return { ...record, ...grant };
}

/** Lets model, tool and command calls begin as `max_parallel` and the budget allow. Nothing else holds a slot, so nesting cannot deadlock. */
export class Admission implements Admitter {
  readonly #budget: Budget;
  // Apart, so that a model call which waits for budget holds up no tool.
  readonly #queues = [new Queue<WaitingCall>(), new Queue<WaitingCall>()] as const;
  readonly #shares = new WeakMap<Budget, Share>();
  /** By node. A call of a graph with a `max_parallel` of its own has its own, so that it holds up no other. */
  readonly #lines = new WeakMap<object, Map<object, Line>>();
  #calls = 0;
  #modelCalls = 0;
  /** How many calls have ended, and of how many the results are known to be stored. */
  #ended = 0;
  #stored = 0;
  readonly #resultsStored: (() => Promise<void>) | undefined;

  /** A call that takes over a slot begins after `resultsStored`, or a crash would also repeat the one that had it. */
  constructor(budget: Budget, resultsStored?: () => Promise<void>) {
    this.#budget = budget;
    this.#resultsStored = resultsStored;
  }

  run<T>(job: Job, call: () => Promise<T>, opening?: Opening, isWithdrawn?: () => boolean): Promise<T> {
    return new Promise((resolve, reject) => {
      const refuse = (error: unknown): void => {
        job.countSlots(-1, 0);
        reject(error);
      };
      let isLater = false;
      const admit = (grant: Grant | undefined): void => {
        const stored = isLater || this.#mayTakeOver(job) ? this.#afterResults() : undefined;
        const begin = (): Promise<T> =>
          stored?.then(() => (job.isLive ? call() : Promise.reject(job.stopped()))) ?? call();
        job.countSlots(-1, 1);
        this.#count(job, opening, 1);
        // A call that ignores its signal must not keep the slot.
        job
          .unlessAborted(opening ? job.record(recordOf(opening, grant)).then(begin) : begin())
          .then(resolve, reject)
          .finally(() => {
            this.#ended++;
            job.countSlots(0, -1);
            this.#count(job, opening, -1);
            this.#passOn(job);
            this.#admitWaiting();
          });
      };
      job.countSlots(1, 0);
      this.#queues[opening ? 1 : 0].push({ job, need: opening, admit, refuse, isWithdrawn });
      this.#admitWaiting();
      isLater = true;
    });
  }

  lineUp(job: Job, proceed: (leave: () => void) => void): void {
    const { node, frame } = job.visit;
    const scope = frame.budgets.find(({ limits }) => limits.maxParallel !== undefined) ?? frame.run;
    const lines = this.#lines.get(scope) ?? new Map<object, Line>();
    const line = lines.get(node) ?? { prepared: 0, waiting: new Queue() };
    this.#lines.set(scope, lines.set(node, line));
    const advance = (change: number): void => {
      line.prepared += change;
      while (line.waiting.first && line.prepared < (scope.limits.maxParallel as number)) {
        const next = line.waiting.first;
        line.waiting.shift();
        if (!next.job.isLive) continue;
        line.prepared++;
        next.proceed(() => advance(-1));
      }
    };
    line.waiting.push({ job, proceed });
    advance(0);
  }

  charge(job: Job, decide: Charge): Promise<void> {
    return job.record({ event: "step", call: "charge", charged: decide(job.visit.frame.run.charges) });
  }

  /** Whether all the free slots may be those of calls whose results are not stored yet. */
  #mayTakeOver({ visit }: Job): boolean {
    const unstored = this.#ended - this.#stored;
    const isFull = (calls: number, { limits }: Budget): boolean =>
      calls + unstored >= (limits.maxParallel ?? Infinity);
    return (
      isFull(this.#calls, this.#budget) ||
      visit.frame.budgets.some((budget) => isFull(this.#shareOf(budget).calls, budget))
    );
  }

  #afterResults(): Promise<void> | undefined {
    const ended = this.#ended;
    return this.#resultsStored?.().then(() => {
      this.#stored = Math.max(this.#stored, ended);
    });
  }

  #count(job: Job, need: Need | undefined, change: number): void {
    this.#calls += change;
    if (need) this.#modelCalls += change;
    for (const budget of job.visit.frame.budgets) {
      const share = this.#shareOf(budget);
      share.calls += change;
      if (need) share.modelCalls += change;
    }
  }

  #shareOf(budget: Budget): Share {
    const share = this.#shares.get(budget) ?? { calls: 0, modelCalls: 0, waiting: new Queue<WaitingCall>() };
    this.#shares.set(budget, share);
    return share;
  }

  /** The job has left, so the next that waits in each graph around it applies again. */
  #passOn(job: Job): void {
    for (const budget of job.visit.frame.budgets) {
      const { waiting } = this.#shareOf(budget);
      const next = waiting.first;
      if (!next) continue;
      waiting.shift();
      this.#queues[next.need ? 1 : 0].push(next);
    }
  }

  /** Calls in flight give back what they do not use, so a call waits for them rather than be cut short or refused. */
  #decide({ visit }: Job, need: Need): Grant | string | typeof WAIT {
    let grant: Grant = { reserved: need.reserved };
    let outputNow = Infinity;
    for (const budget of [this.#budget, ...visit.frame.budgets]) {
      const offer = budget.grant(need);
      const inFlight = budget === this.#budget ? this.#modelCalls : this.#shareOf(budget).modelCalls;
      if (inFlight > 0) outputNow = Math.min(outputNow, typeof offer === "string" ? 0 : outputOf(offer));
      else if (typeof offer === "string") return offer;
      else if (outputOf(offer) < outputOf(grant)) grant = offer;
    }
    return outputNow < outputOf(grant) ? WAIT : grant;
  }

  #admitWaiting(): void {
    const { maxParallel = Infinity } = this.#budget.limits;
    let hasRefused = false;
    for (const queue of this.#queues) {
      for (let next = queue.first; next && this.#calls < maxParallel; next = queue.first) {
        const { job, need } = next;
        const isWanted = job.isLive && !next.isWithdrawn?.();
        const full = job.visit.frame.budgets.find(
          (budget) => this.#shareOf(budget).calls >= (budget.limits.maxParallel ?? Infinity),
        );
        // It stands aside, so as not to hold up the calls of other graphs.
        if (isWanted && full) {
          queue.shift();
          this.#shareOf(full).waiting.push(next);
          continue;
        }
        const decision = isWanted && need ? this.#decide(job, need) : undefined;
        if (decision === WAIT) break;
        queue.shift();
        if (isWanted && typeof decision !== "string") {
          next.admit(decision);
          continue;
        }
        next.refuse(
          typeof decision === "string"
            ? job.overspent(new GraphError("budget-exceeded", decision))
            : job.stopped(),
        );
        this.#passOn(job);
        hasRefused = true;
      }
    }
    // Those to whom a refusal passed its turn may be in a queue that was gone through before.
    if (hasRefused) this.#admitWaiting();
  }
}
