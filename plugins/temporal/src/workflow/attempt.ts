import { behaviourOf, Commands, frozen, type Job, nextWaitId, type VisitRecord } from "@graph/runtime/driver";
import { errorInfo } from "@graph/spec/errors";
import type { JsonObject } from "@graph/spec/json";
import type { Work, WorkOutcome, WorkReply, WorkRequest } from "../work.ts";

/** One try at having a worker do a job. The driver queues it, and the executor sends it when it has room. */
export interface Attempt {
  /** False once the run no longer wants its result. */
  readonly isLive: boolean;
  /** The run's `max_parallel`, if the job does little but wait for a slot and call. More of those would only idle. */
  readonly maxParallel: number | undefined;
  /** It has a model, tool or command call in flight. */
  readonly holdsSlot: boolean;
  /** Call it once. `deliver` gives the work to a worker, and never rejects. */
  send(deliver: (work: Work) => Promise<WorkOutcome>): Promise<unknown>;
  /** Calls `cancel` if the job is stopped before `outcome` settles. */
  onAbort(outcome: Promise<unknown>, cancel: () => void): void;
  /** Acts on the worker's request at once. The function gives the reply, which for a slot is known a turn later. */
  handle(request: WorkRequest): () => WorkReply;
  replyFor(slot: number): WorkReply;
}

interface Slot {
  reply: WorkReply;
  isReleased: boolean;
  release?(): void;
}

/** Whether a worker had seen all of the run's charges. */
function isCurrent(seen: number | [string, number][], charges: readonly JsonObject[]): boolean {
  if (typeof seen === "number") return seen === charges.length;
  return seen.every(
    ([name, total]) => charges.reduce((sum, charge) => sum + Number(charge[name] ?? 0), 0) === total,
  );
}

const ignore = (): void => {};

export class JobAttempt implements Attempt {
  /** Where in the mock script the next attempt would go on. */
  scriptAt: number;
  /** It has recorded something that the next attempt would not do again. */
  hasProgressed = false;
  readonly #job: Job;
  readonly #onSend: (outcome: Promise<WorkOutcome>) => void;
  #slots: Map<number, Slot> | undefined;
  #isQueued = true;
  #isPaced = false;

  constructor(job: Job, onSend: (outcome: Promise<WorkOutcome>) => void) {
    this.#job = job;
    this.#onSend = onSend;
    this.scriptAt = job.services.mock?.placeOf(job.visit.path) ?? 0;
    // Waiting for a worker counts as waiting for a slot, which is no part of a timeout.
    job.countSlots(1, 0);
  }

  get isLive(): boolean {
    return this.#job.isLive;
  }

  get maxParallel(): number | undefined {
    const { visit, services } = this.#job;
    return behaviourOf(visit.node.plan).runs === "code" ? undefined : services.run.limits.maxParallel;
  }

  get holdsSlot(): boolean {
    return [...(this.#slots?.values() ?? [])].some(({ reply }) => reply === "done");
  }

  send(deliver: (work: Work) => Promise<WorkOutcome>): Promise<unknown> {
    const outcome = this.#send(deliver);
    this.#onSend(outcome);
    return outcome;
  }

  onAbort(outcome: Promise<unknown>, cancel: () => void): void {
    this.#job.unlessAborted(outcome).catch(cancel);
  }

  handle(request: WorkRequest): () => WorkReply {
    const job = this.#job;
    if (!job.isLive) return () => "stale";
    this.#dequeue();
    if (request.kind === "admit") {
      if (!this.#slots?.has(request.slot)) this.#admit(request);
      return () => this.replyFor(request.slot);
    }
    if (request.kind === "release") this.#release(request.slot);
    else if (request.kind === "pace") this.#setPaced(request.isWaiting);
    else if (request.kind === "record") this.#record(request.record);
    else if (request.kind === "charge") {
      if (!isCurrent(request.seen, job.visit.frame.run.charges)) return () => "not-yet";
      job.admission.charge(job, () => request.charged).catch(ignore);
    }
    return () => (job.isLive ? "done" : "stale");
  }

  replyFor(slot: number): WorkReply {
    return this.#job.isLive ? (this.#slots?.get(slot)?.reply ?? "not-yet") : "stale";
  }

  async #send(deliver: (work: Work) => Promise<WorkOutcome>): Promise<WorkOutcome> {
    const job = this.#job;
    const { visit, services } = job;
    const { runs, mocks } = behaviourOf(visit.node.plan);
    const isCommand = runs === "process";
    if (isCommand) await services.use(Commands).stopped();
    if (!job.isLive) return { kind: "dropped" };
    if (mocks === "result") services.mock?.take(visit);
    const delivery = deliver({
      node: visit.path,
      task: visit.task,
      epoch: visit.epoch,
      scriptAt: this.scriptAt,
    });
    const outcome = await (isCommand ? services.use(Commands).track(delivery, job) : delivery);
    this.#dequeue();
    this.#setPaced(false);
    for (const slot of [...(this.#slots?.keys() ?? [])]) this.#release(slot);
    return outcome;
  }

  #dequeue(): void {
    if (this.#isQueued) this.#job.countSlots(-1, 0);
    this.#isQueued = false;
  }

  #setPaced(isPaced: boolean): void {
    if (isPaced !== this.#isPaced) this.#job.countSlots(isPaced ? 1 : -1, 0);
    this.#isPaced = isPaced;
  }

  #record(record: VisitRecord): void {
    const job = this.#job;
    this.hasProgressed ||=
      record.event === "model_reply" || record.event === "tool_result" || record.event === "step";
    if ("scripted" in record && record.scripted !== undefined) this.scriptAt = record.scripted + 1;
    // A worker that opens two waits at once has seen neither in the journal, and would give both one id.
    const named = record.event === "wait" ? { ...record, id: nextWaitId(job.visit) } : record;
    job.record(frozen(named)).catch(ignore);
  }

  #admit({ slot: number, opening }: WorkRequest & { kind: "admit" }): void {
    const job = this.#job;
    const slot: Slot = { reply: "not-yet", isReleased: false };
    this.#slots ??= new Map();
    this.#slots.set(number, slot);
    const hold = (): Promise<void> =>
      new Promise((release) => {
        if (slot.isReleased) return release();
        if (opening) job.services.mock?.take(job.visit);
        slot.reply = "done";
        slot.release = release;
      });
    job.admission
      .run(job, hold, opening, () => slot.isReleased)
      .catch((error: unknown) => {
        slot.reply = { refused: errorInfo(error, "node-failed") };
      });
  }

  #release(number: number): void {
    const slot = this.#slots?.get(number);
    if (!slot) return;
    this.#slots?.delete(number);
    slot.isReleased = true;
    slot.release?.();
  }
}
