import type { Job, Run, Visit } from "@graph/runtime/driver";
import { GraphError } from "@graph/spec/errors";
import { freezeJson, type Json } from "@graph/spec/json";
import type { Handover, WorkOutcome } from "../work.ts";
import { type Attempt, JobAttempt } from "./attempt.ts";

/** Work that kills its worker each time must not do so for ever. */
const MOST_LOSSES = 5;

type Sent = { attempt?: JobAttempt; outcome: Promise<WorkOutcome> };

function isUnanswered(visit: Visit, call: string): boolean {
  if ([...(visit.openWaits ?? [])].some(({ event }) => event.call === call)) return true;
  const graph = visit.calls?.get(call);
  return graph !== undefined && graph.outcome === undefined;
}

/** Has workers try each job of a run until it has a result, fails, or has lost too many of them. */
export class RemoteJobs {
  readonly #enqueue: (attempt: Attempt) => void;
  /** By task, for the jobs whose last attempt was parked or lost. */
  readonly #unfinished: Map<number, { calls: string[]; losses: number }>;

  constructor(enqueue: (attempt: Attempt) => void, handover: Handover) {
    this.#enqueue = enqueue;
    this.#unfinished = new Map(handover.map(([task, calls, losses = 0]) => [task, { calls, losses }]));
  }

  handover({ visits }: Run): Handover {
    const open = [...this.#unfinished].filter(([task]) => visits.get(task));
    return open.map(([task, { calls, losses }]) => (losses > 0 ? [task, calls, losses] : [task, calls]));
  }

  /** A queued job has no promise yet: a map may queue thousands, and a sandbox makes each promise costly. */
  place(job: Job, begin: (work: () => Promise<Json>) => void): void {
    const { calls = [] } = this.#unfinished.get(job.visit.task) ?? {};
    // Asking a worker about each of thousands of parked jobs would fill one history after another.
    if (calls.length > 0 && calls.every((call) => isUnanswered(job.visit, call)))
      begin(() => this.#work(job, { outcome: Promise.resolve({ kind: "parked", calls }) }));
    else this.#queue(job, (sent) => begin(() => this.#work(job, sent)));
  }

  #queue(job: Job, onSend: (sent: Sent) => void): void {
    const attempt: JobAttempt = new JobAttempt(job, (outcome) => {
      this.#unfinished.get(job.visit.task)?.calls.splice(0);
      onSend({ attempt, outcome });
    });
    this.#enqueue(attempt);
  }

  async #work(job: Job, first: Sent): Promise<Json> {
    const { visit, services } = job;
    let sent = first;
    const again = (): Promise<WorkOutcome> =>
      job.unlessAborted(
        new Promise((resolve) =>
          this.#queue(job, (next) => {
            sent = next;
            resolve(next.outcome);
          }),
        ),
      );
    for (let next = (): Promise<WorkOutcome> => first.outcome; ; next = again) {
      const outcome = await job.busy(next);
      if (!job.isLive) throw job.stopped();
      const { attempt } = sent;
      const earlier = attempt?.hasProgressed ? 0 : (this.#unfinished.get(visit.task)?.losses ?? 0);
      this.#unfinished.delete(visit.task);
      if (outcome.kind === "result" || outcome.kind === "failure") return concluded(job, outcome);
      const losses = earlier + (outcome.kind === "lost" ? 1 : 0);
      if (outcome.kind === "lost" && losses >= MOST_LOSSES) throw workerLost(outcome.reason);
      const calls = outcome.kind === "parked" ? outcome.calls : [];
      this.#unfinished.set(visit.task, { calls: [...calls], losses });
      if (attempt) services.mock?.moveTo(visit.path, attempt.scriptAt);
      const read = (call: string) => () => (isUnanswered(visit, call) ? undefined : true);
      if (calls.length > 0) await Promise.race(calls.map((call) => job.until(call, read(call))));
    }
  }
}

const workerLost = (reason: string): GraphError =>
  new GraphError(
    "worker-lost",
    `This work was lost ${MOST_LOSSES} times in a row: its worker died, was blocked for longer than its heartbeat, or could not store the result. The last time: ${reason}`,
  );

function concluded(job: Job, outcome: WorkOutcome & { kind: "result" | "failure" }): Json {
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
  job.isMadeUp = outcome.isMadeUp;
  return freezeJson(outcome.value, "The result");
}
