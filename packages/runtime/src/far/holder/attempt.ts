import { errorInfo } from "@graph/spec/errors";
import type { VisitRecord } from "../../events.ts";
import type { Job } from "../../jobs/job.ts";
import { frozen } from "../../scheduler/replay.ts";
import { nextWaitId } from "../../scheduler/waits.ts";
import type { Question, Verdict } from "../protocol.ts";

interface Slot {
  verdict: Verdict;
  isReleased: boolean;
  release?(): void;
}

const ignore = (): void => {};

/** The holder's side of one order: it does for the worker what a job does through its driver. */
export class Attempt {
  /** The place in the mock script from which the work would go on if this attempt were lost. */
  scriptAt: number;
  /** It has had something stored. */
  hasProgressed = false;
  readonly #job: Job;
  readonly #slots = new Map<number, Slot>();
  #hasBegun = false;

  constructor(job: Job) {
    this.#job = job;
    this.scriptAt = job.services.mock?.placeOf(job.visit.path) ?? 0;
  }

  get holdsSlot(): boolean {
    return [...this.#slots.values()].some(({ verdict }) => verdict === "done");
  }

  /** Acts at once. Gives the function that tells the verdict, which for a slot comes a moment later. */
  hear(question: Question, mayAdmit: boolean): () => Verdict {
    const job = this.#job;
    if (!job.isLive) return () => "stale";
    this.#begin();
    if (question.kind === "admit") {
      if (mayAdmit && !this.#slots.has(question.slot)) this.#admit(question);
      return () => this.verdictOn(question.slot);
    }
    if (question.kind === "release") this.#release(question.slot);
    else if (question.kind === "record") this.#record(question.record);
    else if (question.kind === "charge") {
      const { accounts } = job.visit.frame.run;
      if (question.seen.some(([name, balance]) => (accounts.get(name) ?? 0) !== balance))
        return () => "not-yet";
      job.admission.charge(job, () => question.charged).catch(ignore);
    }
    return () => (job.isLive ? "done" : "stale");
  }

  verdictOn(slot: number): Verdict {
    return this.#job.isLive ? (this.#slots.get(slot)?.verdict ?? "not-yet") : "stale";
  }

  end(): void {
    this.#begin();
    for (const slot of [...this.#slots.keys()]) this.#release(slot);
  }

  /** The job has waited for a worker since the dispatcher queued it. */
  #begin(): void {
    if (!this.#hasBegun) this.#job.countSlots(-1, 0);
    this.#hasBegun = true;
  }

  #record(record: VisitRecord): void {
    const job = this.#job;
    this.hasProgressed ||=
      record.event === "model_reply" || record.event === "tool_result" || record.event === "step";
    if ("scripted" in record && record.scripted !== undefined) this.scriptAt = record.scripted + 1;
    // A worker that asks two things at once has seen neither, and would give both one id.
    const named = record.event === "wait" ? { ...record, id: nextWaitId(job.visit) } : record;
    job.record(frozen(named)).catch(ignore);
  }

  #admit({ slot: number, opening }: Question & { kind: "admit" }): void {
    const job = this.#job;
    const slot: Slot = { verdict: "not-yet", isReleased: false };
    this.#slots.set(number, slot);
    const hold = (): Promise<void> =>
      new Promise((release) => {
        if (slot.isReleased) return release();
        if (opening) job.services.mock?.take(job.visit);
        slot.verdict = "done";
        slot.release = release;
      });
    job.admission
      .run(job, hold, opening, () => slot.isReleased)
      .catch((error: unknown) => {
        slot.verdict = { refused: errorInfo(error, "node-failed") };
      });
  }

  #release(number: number): void {
    const slot = this.#slots.get(number);
    if (!slot) return;
    this.#slots.delete(number);
    slot.isReleased = true;
    slot.release?.();
  }
}
