import { GraphError } from "@graph/spec/errors";
import { freezeJson, type Json } from "@graph/spec/json";
import type { PlanNode } from "@graph/spec/plan";
import { Queue } from "../../driver/admission.ts";
import { Commands } from "../../jobs/commands.ts";
import type { Job } from "../../jobs/job.ts";
import { behaviourOf } from "../../nodes/index.ts";
import type { Visit } from "../../scheduler/visit.ts";
import type { Handover, Outcome, RunKey } from "../protocol.ts";
import { Attempt } from "./attempt.ts";
import type { Venue } from "./coordinator.ts";
import type { Outbox } from "./outbox.ts";
import type { SharedClock } from "./shared-clock.ts";

/** Of one run. Temporal refuses more than 2,000, and every one of them is in each copy of its state. */
const MOST_ORDERS = 200;
/** What the orders that are out may carry between them. */
const MOST_CARRIED_CHARACTERS = 64 * 1024;
/** Work that ends its worker each time must not do so for ever. */
const MOST_LOSSES = 5;

/** These do little but call, so more of them than `max_parallel` would only fill the workers with waiting. */
const isCaller = (plan: PlanNode): boolean => behaviourOf(plan).runs !== "code";

function isBlocked(visit: Visit, call: string): boolean {
  if ([...(visit.openWaits ?? [])].some(({ event }) => event.call === call)) return true;
  const graph = visit.calls?.get(call);
  return graph !== undefined && graph.outcome === undefined;
}

type Send = (attempt: Attempt) => Promise<Outcome>;

interface Parts {
  run: RunKey;
  venue: Venue;
  outbox: Outbox;
  clock: SharedClock;
  maxParallel: number;
  parked: Handover;
  mayStart(): boolean;
  /** An order is over. */
  onEnd(): void;
}

/** Has workers do the jobs of one run, and sends again what is lost. */
export class Dispatcher {
  readonly attempts: Map<number, Attempt> = new Map();
  /** By task, the calls that each visit was last seen to wait for. */
  readonly parked: Map<number, string[]>;
  readonly #parts: Parts;
  readonly #queues = [new Queue<() => void>(), new Queue<() => void>()] as const;
  /** Those that are out or about to be: of all nodes, and of callers. */
  #out = 0;
  #callersOut = 0;
  #onIdle: (() => void) | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.parked = new Map(parts.parked);
  }

  get isIdle(): boolean {
    return this.#out === 0;
  }

  async idle(): Promise<void> {
    if (this.isIdle) return;
    await new Promise<void>((resolve) => {
      this.#onIdle = resolve;
    });
  }

  /** A job that waits for its turn has no promise yet: a venue's sandbox may make each one costly. */
  place(job: Job, begin: (work: () => Promise<Json>) => void): void {
    const calls = this.parked.get(job.visit.task);
    if (calls?.every((call) => isBlocked(job.visit, call)))
      begin(() => this.#work(job, async () => ({ kind: "parked", calls })));
    else this.#enqueue(job, (send) => begin(() => this.#work(job, send)));
  }

  async #work(job: Job, first: Send): Promise<Json> {
    const { outbox } = this.#parts;
    const { visit, services } = job;
    const again: Send = (attempt) =>
      job.unlessAborted(new Promise((resolve) => this.#enqueue(job, (send) => resolve(send(attempt)))));
    for (let losses = 0, send = first; ; send = again) {
      const attempt = new Attempt(job);
      const outcome = await job.busy(() => send(attempt));
      if (!job.isLive) throw job.stopped();
      if (outcome.kind === "result" || outcome.kind === "failure") return concluded(job, outcome);
      services.mock?.moveTo(visit.path, attempt.scriptAt);
      if (outcome.kind === "parked") {
        this.parked.set(visit.task, outcome.calls);
        const read = (call: string) => () => (isBlocked(visit, call) ? undefined : true);
        await Promise.race(outcome.calls.map((call) => job.until(call, read(call))));
        continue;
      }
      if (outcome.kind === "lost") losses = attempt.hasProgressed ? 1 : losses + 1;
      if (outcome.kind === "lost" && losses === MOST_LOSSES)
        throw new GraphError(
          "worker-lost",
          `${MOST_LOSSES} workers in a row were lost during this work: they died, or it blocked their event loop for longer than their heartbeat. The last: ${outcome.reason}`,
        );
      // If it is the store that fails, this waits for it.
      await job.busy(() => outbox.flush());
    }
  }

  /** `onTurn` must send at once, since that is what takes up the room. */
  #enqueue(job: Job, onTurn: (send: Send) => void): void {
    const calls = isCaller(job.visit.node.plan);
    const { length: position } = this.#parts.outbox;
    const send: Send = (attempt) => {
      this.#count(calls, 1);
      const sending = this.#send(job, attempt, position);
      sending.finally(() => this.#ended(calls)).catch(() => {});
      return sending;
    };
    job.countSlots(1, 0);
    this.#queues[calls ? 1 : 0].push(() => job.isLive && onTurn(send));
    this.#sendWaiting();
  }

  #ended(calls: boolean): void {
    this.#count(calls, -1);
    // After the scheduler has had the outcome, so that the next order carries it.
    this.#parts.venue.afterTurn(() => this.#sendWaiting());
    if (this.isIdle) this.#onIdle?.();
    this.#parts.onEnd();
  }

  #count(calls: boolean, change: number): void {
    this.#out += change;
    if (calls) this.#callersOut += change;
  }

  #sendWaiting(): void {
    const { maxParallel, mayStart } = this.#parts;
    for (const queue of this.#queues) {
      const hasRoom = (): boolean =>
        this.#out < MOST_ORDERS && (queue === this.#queues[0] || this.#callersOut < maxParallel);
      for (let send = queue.first; send && hasRoom() && mayStart(); send = queue.first) {
        queue.shift();
        send();
      }
    }
  }

  async #send(job: Job, attempt: Attempt, position: number): Promise<Outcome> {
    const { run, venue, outbox, clock } = this.#parts;
    const { visit, services } = job;
    const isCommand = behaviourOf(visit.node.plan).runs === "process";
    if (isCommand) await services.use(Commands).stopped();
    if (outbox.characters * this.#out > MOST_CARRIED_CHARACTERS) await outbox.flush(position);
    if (!job.isLive) return { kind: "dropped" };

    this.parked.delete(visit.task);
    const ticket = venue.nextTicket();
    const { path: node, task, epoch } = visit;
    const order = { run, ticket, node, task, epoch, scriptAt: attempt.scriptAt, ...outbox.entrust(position) };
    if (behaviourOf(visit.node.plan).mocks === "result") services.mock?.take(visit);
    const { outcome: ending, cancel } = venue.dispatch(order);
    this.attempts.set(ticket, attempt);
    job.unlessAborted(ending).catch(cancel);
    const outcome = await (isCommand ? services.use(Commands).track(ending, job) : ending);
    this.attempts.delete(ticket);
    attempt.end();
    outbox.confirm(outcome.stored ?? 0);
    clock.ringUpTo(Math.min(outcome.at ?? Infinity, clock.now()));
    return outcome;
  }
}

function concluded(job: Job, outcome: Outcome & { kind: "result" | "failure" }): Json {
  job.scripted = outcome.scripted;
  if (job.scripted !== undefined) job.services.mock?.moveTo(job.visit.path, job.scripted + 1);
  if (outcome.kind === "failure") {
    const { code, message, ...details } = outcome.error;
    throw new GraphError(code, message, details);
  }
  job.writes = outcome.writes?.map(([field, value]) => [field, freezeJson(value, "The update")]);
  job.route = outcome.route;
  job.skipped = outcome.skipped;
  job.expands = outcome.expands;
  return freezeJson(outcome.value, "The result");
}
