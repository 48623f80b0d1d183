import {
  type Admitter,
  type Charge,
  Job,
  type LiveEvent,
  type Opening,
  type Services,
  type Supervisor,
  timedAround,
  type Visit,
  type VisitRecord,
  withSafeMessage,
  workOf,
} from "@graph/runtime/driver";
import { errorInfo, GraphError } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import type { WorkOutcome, WorkReply, WorkRequest } from "../work.ts";
import { outcomeOfFault } from "./patience.ts";

/** The way from a job on a worker to its `Attempt` in the driver. Requests must arrive in order. */
export interface DriverChannel {
  /** Resolves once the events that followed from the request are stored, and the replica has applied them. */
  ask(request: WorkRequest): Promise<WorkReply>;
  /** For a request that needs no reply. It may wait a moment for the next, and is needless once the work has ended. */
  tell(request: WorkRequest): Promise<unknown>;
  /** After "not-yet": resolves when it is worth asking for the slot again. Rejects after `signal`. */
  waitForSlot(slot: number, signal: AbortSignal): Promise<void>;
}

/** Runs one job on a worker, and stands in for its driver by passing on what the job asks. */
export class WorkerJob implements Supervisor {
  readonly services: Services;
  readonly job: Job;
  readonly emit: (event: LiveEvent) => void;
  readonly admission: Admitter = {
    run: (_job, call, opening) => this.#inSlot(call, opening),
    charge: (_job, decide) => this.#charge(decide),
  };
  readonly #channel: DriverChannel;
  #end!: (outcome: WorkOutcome) => void;
  #reported: Promise<unknown> = Promise.resolve();
  #asking = 0;
  #slots = 0;

  constructor(services: Services, visit: Visit, channel: DriverChannel, emit: (event: LiveEvent) => void) {
    this.services = services;
    this.emit = emit;
    this.#channel = channel;
    this.job = new Job(visit, this);
  }

  run(): Promise<WorkOutcome> {
    return new Promise((resolve) => {
      this.#end = resolve;
      this.#work().then(
        (value) => this.#succeeded(value),
        (error: unknown) => this.#failed(error),
      );
    });
  }

  drop(outcome: WorkOutcome = { kind: "dropped" }): void {
    this.#end(outcome);
    this.job.abort();
  }

  report(record: VisitRecord): void {
    this.#reported = this.#ask({ kind: "record", record });
  }

  async stored(): Promise<void> {
    await this.#reported;
  }

  /** Slots are counted in the driver, so all that a job queues for here is its model's pace. */
  slotsChanged(job: Job): void {
    if (timedAround(job.visit).length > 0) this.#ask({ kind: "pace", isWaiting: job.isQueued });
  }

  /** Waiting for a person would occupy the worker for days, so the attempt ends, as work does when a run pauses. */
  setParked(): void {
    setImmediate(() => {
      const { job } = this;
      if (!job.isLive || !job.isParked || this.#asking > 0) return;
      job.isLive = false;
      this.#end({ kind: "parked", calls: job.asked });
    });
  }

  async #inSlot<T>(call: () => Promise<T>, opening: Opening | undefined): Promise<T> {
    const { job } = this;
    const slot = ++this.#slots;
    let reply = await this.#ask({ kind: "admit", slot, opening });
    while (reply === "not-yet") {
      await this.#channel.waitForSlot(slot, job.signal);
      reply = await this.#ask({ kind: "admit", slot, opening });
    }
    if (!job.isLive) throw job.stopped();
    if (typeof reply === "object")
      throw job.overspent(new GraphError(reply.refused.code, reply.refused.message));
    try {
      return await job.unlessAborted(call());
    } finally {
      // A slot that is never given back would hold up the run. Losing the attempt frees it.
      this.#channel.tell({ kind: "release", slot }).catch((error: unknown) => this.abandon(error));
    }
  }

  async #charge(decide: Charge): Promise<void> {
    for (let reply: WorkReply = "not-yet"; reply === "not-yet"; ) {
      const { charges } = this.services.run;
      reply = await this.#ask({ kind: "charge", seen: charges.length, charged: decide(charges) });
    }
    if (!this.job.isLive) throw this.job.stopped();
  }

  async #work(): Promise<Json> {
    const { job, services } = this;
    // Before the work, which may block the event loop.
    if (services.run.start.version > 1 && timedAround(job.visit).length > 0)
      await this.#ask({ kind: "begin" });
    return job.isLive ? workOf(services.program)(job) : null;
  }

  /** Never rejects, or a handler could catch the channel's fault as if its own call had failed. */
  async #ask(request: WorkRequest): Promise<WorkReply> {
    if (!this.job.isLive) return "stale";
    this.#asking++;
    const reply = await this.#channel.ask(request).catch((error: unknown) => {
      this.abandon(error);
      return "stale" as const;
    });
    this.#asking--;
    if (reply === "stale") this.drop();
    else if (this.job.isParked) this.setParked();
    return reply;
  }

  abandon(error: unknown): void {
    this.drop(outcomeOfFault(error, (text) => this.services.environment.hide(text)));
  }

  #succeeded(value: Json): void {
    const { budgetError, writes, route, skipped, expands, scripted, isMadeUp } = this.job;
    if (budgetError) this.#failed(budgetError);
    else this.#conclude({ kind: "result", value, writes, route, skipped, expands, scripted, isMadeUp });
  }

  #failed(thrown: unknown): void {
    const { budgetError, scripted } = this.job;
    const error = withSafeMessage(errorInfo(budgetError ?? thrown, "node-failed"), this.services.environment);
    const place = /^missing-(env|file|package)$/.test(error.code) ? "On a worker: " : "";
    this.#conclude({ kind: "failure", error: { ...error, message: place + error.message }, scripted });
  }

  #conclude(outcome: WorkOutcome): void {
    this.#end(outcome);
    this.job.end();
  }
}
