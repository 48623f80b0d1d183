import { GraphError } from "@graph/spec/errors";
import type { StoredRun } from "../extensions/store.ts";
import type { Engine } from "../runs/engine.ts";
import type { RunOptions } from "../runs/options.ts";
import { interrupt, keepGoing } from "./clearing.ts";
import { occupantOf, type ThreadName } from "./finding.ts";
import { changeTickets, type Ticket } from "./tickets.ts";

const MOST_WAITING = 100;
/** How long a process that has died holds up those behind it. */
const TICKET_MS = 10_000;
const RENEW_MS = 3000;
const FIRST_POLL_MS = 10;
const LONGEST_POLL_MS = 200;
/** How often to see whether the run that has the thread has lost its holder. */
const TAKE_UP_MS = 1000;

/** A call's place among those that wait for one thread. */
export interface Place {
  /** Resolves when the call may try to store its run. If the thread turns out to be busy, it asks again. */
  turn(): Promise<void>;
  /** Lets the next one go. */
  leave(): void;
  /** If the call is no longer in line, throws why it was refused, or else `error`. */
  requireInLine(error: unknown): void;
}

interface Waiter {
  readonly id: string;
  readonly options: RunOptions;
  /** Its ticket's, once it has had one. */
  number?: number;
  tries: number;
  refusal?: unknown;
  /** Set while it waits for its turn. Until then its input has not been checked, so it interrupts nothing. */
  wake?: () => void;
}

/** The calls of one runtime that wait for one thread. One loop looks at the store for all of them. */
export class Line {
  readonly #engine: Engine;
  readonly #name: ThreadName;
  readonly #key: string;
  readonly #waiters = new Set<Waiter>();
  /** The tickets to give back. */
  readonly #left = new Set<string>();
  readonly #tending: Promise<void>;
  /** What is being done to the run that has the thread. */
  #occupant: { id: string; isInterrupted?: boolean; takeUpAt: number } | undefined;
  #isNudged = false;
  #endSleep: (() => void) | undefined;

  /** Calls get their places in the order in which they come here. */
  static join(engine: Engine, name: ThreadName, options: RunOptions): Place {
    engine.assertOpen();
    const key = JSON.stringify([name.namespace, name.thread]);
    const line = (engine.lines.get(key) as Line | undefined) ?? new Line(engine, name, key);
    return line.#join(options);
  }

  private constructor(engine: Engine, name: ThreadName, key: string) {
    this.#engine = engine;
    this.#name = name;
    this.#key = key;
    engine.lines.set(key, this);
    this.#tending = Promise.resolve().then(() => this.#tend());
  }

  close(): Promise<void> {
    const closed = new GraphError("closed", "The runtime was closed while this call waited for its thread.");
    for (const waiter of this.#waiters) this.#refuse(waiter, closed);
    return this.#tending;
  }

  #join(options: RunOptions): Place {
    const waiter: Waiter = { id: crypto.randomUUID(), options, tries: 0 };
    this.#waiters.add(waiter);
    this.#nudge();
    return {
      turn: () => this.#turn(waiter),
      leave: () => this.#remove(waiter),
      requireInLine: (error) => {
        if (!this.#waiters.has(waiter)) throw waiter.refusal ?? error;
      },
    };
  }

  async #turn(waiter: Waiter): Promise<void> {
    // One signal may serve many runs, and would warn of a leak past ten listeners.
    const signal = waiter.options.signal && AbortSignal.any([waiter.options.signal]);
    signal?.throwIfAborted();
    const onAbort = (): void => this.#refuse(waiter, signal?.reason);
    signal?.addEventListener("abort", onAbort);
    if (this.#waiters.has(waiter)) {
      await new Promise<void>((resolve) => {
        waiter.wake = resolve;
        this.#nudge();
      });
    }
    signal?.removeEventListener("abort", onAbort);
    waiter.tries++;
    if (!this.#waiters.has(waiter)) throw waiter.refusal;
  }

  #wake(waiter: Waiter): void {
    waiter.wake?.();
    waiter.wake = undefined;
  }

  #remove(waiter: Waiter): void {
    if (!this.#waiters.delete(waiter)) return;
    this.#left.add(waiter.id);
    this.#nudge();
  }

  #refuse(waiter: Waiter, reason: unknown): void {
    waiter.refusal ??= reason;
    this.#remove(waiter);
    this.#wake(waiter);
  }

  readonly #nudge = (): void => {
    this.#isNudged = true;
    this.#endSleep?.();
  };

  async #tend(): Promise<void> {
    for (let pollMs = FIRST_POLL_MS; ; pollMs = Math.min(2 * pollMs, LONGEST_POLL_MS)) {
      this.#isNudged = false;
      const left = [...this.#left];
      try {
        await this.#look(await this.#renew(new Set(left)));
      } catch (error) {
        for (const waiter of this.#waiters) this.#refuse(waiter, error);
      }
      // If the store has failed, these expire by themselves.
      for (const id of left) this.#left.delete(id);
      if (this.#waiters.size + this.#left.size === 0) break;
      if (this.#isNudged) pollMs = FIRST_POLL_MS;
      else await this.#sleep(pollMs);
    }
    this.#engine.lines.delete(this.#key);
  }

  async #sleep(ms: number): Promise<void> {
    let timer: ReturnType<typeof setTimeout> | undefined;
    await new Promise<void>((resolve) => {
      this.#endSleep = resolve;
      timer = setTimeout(resolve, ms);
    });
    clearTimeout(timer);
  }

  /** Brings the store's tickets up to date with the calls here, and gives all that count. */
  async #renew(left: ReadonlySet<string>): Promise<Ticket[]> {
    const waiters = [...this.#waiters];
    const tickets = await changeTickets(this.#engine, this.#name, (stored, now) => {
      const all = new Map(stored.flatMap((ticket) => (left.has(ticket.id) ? [] : [[ticket.id, ticket]])));
      const until = now + TICKET_MS;
      let last = Math.max(now, ...stored.map(({ number }) => number));
      for (const { id, number } of waiters) {
        const ticket = all.get(id);
        if (ticket) all.set(id, ticket.until < until - RENEW_MS ? { ...ticket, until } : ticket);
        else if (number !== undefined || all.size < MOST_WAITING)
          all.set(id, { id, number: number ?? ++last, until });
      }
      return [...all.values()].sort((a, b) => a.number - b.number);
    });
    const { thread } = this.#name;
    const byId = new Map(tickets.map((ticket) => [ticket.id, ticket]));
    for (const waiter of waiters) {
      const ticket = byId.get(waiter.id);
      waiter.number = ticket?.number;
      if (!ticket) this.#refuse(waiter, lineFull(thread));
      else if (ticket.isVoid) this.#refuse(waiter, deleted(thread));
    }
    return tickets.filter(({ isVoid }) => !isVoid);
  }

  async #look([firstTicket]: Ticket[]): Promise<void> {
    const ready = [...this.#waiters].filter(({ wake, number }) => wake && number !== undefined);
    if (ready.length === 0) return;
    const first = ready.find(({ id }) => id === firstTicket?.id);
    // Most threads are free, and storing the run will tell.
    const run = first?.tries === 0 ? undefined : await occupantOf(this.#engine.store, this.#name);
    if (!run) return first && this.#wake(first);
    // A request that is sent again gets its run, or `run-exists`, and interrupts nothing.
    for (const waiter of ready) if (waiter.options.id === run.id) this.#wake(waiter);
    const interrupter = ready.find(({ wake, options }) => wake && options.onBusy === "interrupt");
    const id = interrupter?.options.id;
    if (interrupter && id !== undefined && (await this.#engine.store.get(id))) return this.#wake(interrupter);
    this.#clear(run, interrupter?.wake ? interrupter : undefined, first);
  }

  /** The work goes on beside the loop, which must keep renewing the tickets. */
  #clear(run: StoredRun, interrupter: Waiter | undefined, first: Waiter | undefined): void {
    const engine = this.#engine;
    if (this.#occupant?.id !== run.id) {
      this.#occupant = { id: run.id, takeUpAt: 0 };
      for (const [{ services }, released] of engine.held)
        if (services.run.id === run.id) released.then(this.#nudge, this.#nudge);
    }
    const occupant = this.#occupant;
    const failed = (waiter: Waiter) => (error: unknown) => {
      const isGone = GraphError.is(error) && /^(unknown-run|lease-lost)$/.test(error.code);
      if (!isGone) this.#refuse(waiter, error);
    };
    if (occupant.isInterrupted) return;
    if (interrupter) {
      occupant.isInterrupted = true;
      interrupt(engine, run, interrupter.options)
        .catch(failed(interrupter))
        .finally(() => {
          occupant.isInterrupted = false;
          this.#nudge();
        });
    } else if (first && occupant.takeUpAt <= Date.now()) {
      occupant.takeUpAt = Infinity;
      keepGoing(engine, run, first.options.env)
        .catch(failed(first))
        .finally(() => {
          occupant.takeUpAt = Date.now() + TAKE_UP_MS;
        });
    }
  }
}

function lineFull(thread: string): GraphError {
  return new GraphError(
    "queue-full",
    `${MOST_WAITING} messages wait for the thread "${thread}" already. Send this one again when fewer do.`,
  );
}

function deleted(thread: string): GraphError {
  return new GraphError(
    "unknown-thread",
    `The thread "${thread}" was deleted while this message waited for it.`,
  );
}
