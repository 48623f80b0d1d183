import type { JournalEvent } from "@graph/runtime";
import {
  Commands,
  checkVariables,
  Emitter,
  type Engine,
  type LiveEvent,
  readEvent,
  replay,
  Services,
  type StoredRunData,
} from "@graph/runtime/driver";
import { GraphError } from "@graph/spec/errors";
import type { Work, WorkOutcome } from "../work.ts";
import { accessTo, type RunAccess } from "./run-access.ts";
import { type DriverChannel, WorkerJob } from "./worker-job.ts";

/** A worker's copy of a run, which its jobs read as they would the run itself. Only the journal changes it. */
export class Replica {
  readonly access: RunAccess;
  /** How many events it has applied. */
  position = 1;
  /** A resume has brought another mock script, so the run needs a new replica. */
  isOutdated = false;
  readonly #services: Services;
  readonly #emitter: Emitter;
  readonly #jobs = new Set<WorkerJob>();
  readonly #openedAt: number;
  /** Stored events, of which it has applied the first `#applied`. */
  #ahead: readonly JournalEvent[];
  #applied = 1;

  constructor(engine: Engine, { program, setting, journal, environment }: StoredRunData) {
    checkVariables(setting.id, journal, environment);
    const run = replay(setting, journal, 1);
    const mock = engine.modes.mockFor(program, journal);
    this.#services = new Services(engine.extensions, program, run, environment, mock, engine.store);
    this.access = accessTo(engine, setting.id, environment);
    this.#emitter = new Emitter(this.#services, [], engine.store);
    this.#openedAt = journal.length;
    this.#ahead = journal;
  }

  /** How many events it has, applied or not. */
  get length(): number {
    return this.position + this.#ahead.length - this.#applied;
  }

  /** Takes the stored events that follow those it has. */
  add(events: readonly JournalEvent[]): void {
    checkVariables(this.#services.run.id, [], this.#services.environment);
    this.#ahead = this.#ahead.slice(this.#applied).concat(events);
    this.#applied = 0;
  }

  /** Goes no further, so that a job sees the run as it was when the driver queued it. */
  applyUpTo(position: number): void {
    while (this.position < position) this.#applyNext();
  }

  /** Does one attempt, and gives the time at which it ended too. After `signal`, it resolves once the work has stopped. */
  async work(
    work: Work,
    channel: DriverChannel,
    signal: AbortSignal,
  ): Promise<WorkOutcome & { at?: number }> {
    const services = this.#services;
    const visit = services.run.visits.get(work.task);
    if (signal.aborted) return { kind: "dropped" };
    // Usually the driver has stopped it meanwhile, and ignores this. If it has not, the two disagree, which must count.
    if (visit?.epoch !== work.epoch || visit.phase !== "working" || visit.frozen)
      return { kind: "lost", reason: "The journal, as the worker replays it, has no such work." };
    services.mock?.moveTo(visit.path, work.scriptAt);
    const emit = (event: LiveEvent): void => this.#emitter.emit(event, this.position);
    const supervisor = new WorkerJob(services, visit, channel, emit);
    const drop = (): void => supervisor.drop();
    this.#jobs.add(supervisor);
    signal.addEventListener("abort", drop);
    const outcome = await supervisor.run();
    const at = services.clock.now();
    signal.removeEventListener("abort", drop);
    this.#jobs.delete(supervisor);
    await services.use(Commands).stopped();
    return { ...outcome, at };
  }

  /** Stops the tool servers that its jobs have started. */
  async close(): Promise<void> {
    await this.#services.close();
  }

  #applyNext(): void {
    const { run } = this.#services;
    const event = this.#ahead[this.#applied];
    if (!event) throw new GraphError("corrupt-journal", `The journal of run "${run.id}" has lost events.`);
    if (++this.position > this.#openedAt && "mock" in event) this.isOutdated = true;
    for (const effect of readEvent(run, this.#ahead, this.#applied++)) {
      if (effect.type !== "abort" && effect.type !== "answer") continue;
      for (const supervisor of this.#jobs) {
        if (supervisor.job.visit !== effect.visit) continue;
        if (effect.type === "abort") supervisor.drop();
        else supervisor.job.answered(effect.call);
      }
    }
  }
}
