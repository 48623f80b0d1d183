import { errorInfo, GraphError, messageOf } from "@graph/spec/errors";
import type { Json } from "@graph/spec/json";
import { afterEventLoopTurn } from "../../driver/alarms.ts";
import { timedAround } from "../../driver/queue-watch.ts";
import type { LiveEvent, VisitRecord } from "../../events.ts";
import type { Admitter, Charge, Opening } from "../../jobs/job.ts";
import { Job, type Supervisor } from "../../jobs/job.ts";
import type { Services } from "../../jobs/services.ts";
import { workOf } from "../../nodes/work.ts";
import { sleep } from "../../platform/clock.ts";
import type { Visit } from "../../scheduler/visit.ts";
import { withSafeMessage } from "../../secrets/events.ts";
import type { Ending, Order, Question, Verdict } from "../protocol.ts";
import type { Messenger } from "./messenger.ts";
import type { Replica } from "./replica.ts";

const FIRST_POLL_MS = 25;
const LONGEST_POLL_MS = 200;

/** The worker's side of one order: a job, and all that its driver would be to it. */
export class Errand implements Supervisor {
  readonly services: Services;
  readonly admission: Admitter = {
    run: async (job, call, opening) =>
      job.isLive ? this.inSlot(call, opening) : Promise.reject(job.stopped()),
    charge: async (job, decide) => (job.isLive ? this.charge(decide) : Promise.reject(job.stopped())),
  };
  readonly ending: Promise<Ending>;
  readonly ticket: number;
  readonly #replica: Replica;
  readonly #messenger: Messenger;
  readonly #job: Job;
  #end!: (ending: Ending) => void;
  #reported: Promise<unknown> = Promise.resolve();
  #asking = 0;
  #slots = 0;

  constructor(replica: Replica, messenger: Messenger, visit: Visit, { ticket, scriptAt }: Order) {
    this.services = replica.services;
    this.#replica = replica;
    this.#messenger = messenger;
    this.ticket = ticket;
    const job = new Job(visit, this);
    this.#job = job;
    this.ending = new Promise((resolve) => {
      this.#end = (ending) => {
        replica.errands.delete(job);
        resolve(ending);
      };
    });
    replica.errands.set(job, this);
    this.services.mock?.moveTo(visit.path, scriptAt);
    const isTimed = visit.frame.run.start.version > 1 && timedAround(visit).length > 0;
    const work = async (): Promise<Json> => {
      // First, since work that blocks the event loop could not say so.
      if (isTimed) await this.#ask({ kind: "begin" });
      return job.isLive ? workOf(this.services.program)(job) : null;
    };
    work().then(
      (value) => this.#succeeded(value),
      (error: unknown) => this.#failed(error),
    );
  }

  drop(ending: Ending = { kind: "dropped" }): void {
    this.#end(ending);
    this.#job.abort();
  }

  report(record: VisitRecord): void {
    this.#reported = this.#ask({ kind: "record", record });
  }

  async stored(): Promise<void> {
    await this.#reported;
  }

  emit(event: LiveEvent): void {
    this.#replica.audience.tell(event, this.#replica.position);
  }

  /** Waiting for a person would keep one of the worker's slots for days, so the errand ends, as in a pause. */
  setParked(): void {
    afterEventLoopTurn(() => {
      const job = this.#job;
      if (!job.isLive || !job.isParked || this.#asking > 0) return;
      job.isLive = false;
      this.#end({ kind: "parked", calls: job.asked });
    });
  }

  async inSlot<T>(call: () => Promise<T>, opening: Opening | undefined): Promise<T> {
    const job = this.#job;
    const slot = ++this.#slots;
    let verdict = await this.#ask({ kind: "admit", slot, opening });
    for (let pollMs = FIRST_POLL_MS; verdict === "not-yet"; pollMs = Math.min(2 * pollMs, LONGEST_POLL_MS)) {
      await sleep(this.services.clock, pollMs, job.signal);
      if (await this.#messenger.isDecided(this.ticket, slot))
        verdict = await this.#ask({ kind: "admit", slot, opening });
    }
    if (!job.isLive) throw job.stopped();
    if (typeof verdict === "object")
      throw job.overspent(new GraphError(verdict.refused.code, verdict.refused.message));
    try {
      return await job.unlessAborted(call());
    } finally {
      this.#messenger.mention({ kind: "release", slot, ticket: this.ticket }, () => job.isLive);
    }
  }

  async charge(decide: Charge): Promise<void> {
    const job = this.#job;
    for (let verdict: Verdict = "not-yet"; verdict === "not-yet"; ) {
      const seen: [string, number][] = [];
      const charged = decide((account) => {
        const balance = this.services.run.accounts.get(account) ?? 0;
        seen.push([account, balance]);
        return balance;
      });
      verdict = await this.#ask({ kind: "charge", seen, charged });
    }
    if (!job.isLive) throw job.stopped();
  }

  /** Never rejects, so that no handler can take a fault of ours for its call's. The job is stopped instead. */
  async #ask(question: Question): Promise<Verdict> {
    this.#asking++;
    const verdict = await this.#messenger.ask({ ...question, ticket: this.ticket }).catch((error) => {
      this.drop({ kind: "lost", reason: this.services.environment.hide(messageOf(error)) });
      return "stale" as const;
    });
    this.#asking--;
    if (verdict === "stale") this.drop();
    else if (this.#job.isParked) this.setParked();
    return verdict;
  }

  #succeeded(value: Json): void {
    const { budgetError, writes, route, skipped, expands, scripted } = this.#job;
    if (budgetError) this.#failed(budgetError);
    else this.#conclude({ kind: "result", value, writes, route, skipped, expands, scripted });
  }

  #failed(thrown: unknown): void {
    const { budgetError, scripted } = this.#job;
    const error = withSafeMessage(errorInfo(budgetError ?? thrown, "node-failed"), this.services.environment);
    const place = /^missing-(env|file|package)$/.test(error.code) ? "On a worker: " : "";
    this.#conclude({ kind: "failure", error: { ...error, message: place + error.message }, scripted });
  }

  #conclude(ending: Ending): void {
    this.#end(ending);
    this.#job.end();
  }
}
