import { type ErrorInfo, errorInfo } from "@graph/spec/errors";
import { freezeJson, type Json, type JsonObject } from "@graph/spec/json";
import type { Fact, ResultEvent, RunEvent } from "../events.ts";
import type { InboxMessage, Lease, Store } from "../extensions/store.ts";
import { Job, type Supervisor, type Work } from "../jobs/job.ts";
import type { Services } from "../jobs/services.ts";
import { holds } from "../nodes/condition.ts";
import { workOf } from "../nodes/work.ts";
import type { Clock } from "../platform/clock.ts";
import { apply } from "../scheduler/apply.ts";
import type { Effect, Run, Step, Visit } from "../scheduler/run.ts";
import { TaskTable } from "../scheduler/task-table.ts";
import { withSafeMessage } from "../secrets/events.ts";
import { Admission } from "./admission.ts";
import { Alarms } from "./alarms.ts";
import type { Emitter } from "./emitter.ts";
import { rejections } from "./interruption.ts";
import { JournalWriter } from "./journal-writer.ts";
import { OverdueWaits } from "./overdue-waits.ts";
import { QueueWatch } from "./queue-watch.ts";
import { SignalDelivery } from "./signal-delivery.ts";
import { TakeoverProgress } from "./takeover-progress.ts";

/** A new key after each end, so that a cancel which came too late for a failing run does not stop its resume. */
export function cancelKeyOf(journal: readonly RunEvent[]): string {
  const ends = journal.filter(({ event }) => event === "run_end").length;
  return ends === 0 ? "cancel" : `cancel:${ends}`;
}

export interface DriverOptions {
  store: Pick<Store, "append" | "watch" | "inbox">;
  lease: Lease;
  /** How many events the store has. */
  length: number;
  cancelKey: string;
  /** The store counts takeovers of this run, which progress must clear. */
  hasTakeovers?: boolean;
  emitter: Emitter;
  /** A delay that ends later than this from now pauses the run. */
  longestSleepMs: number;
  /** Calls back once all else that is ready has had its turn. */
  afterTurn(callback: () => void): void;
  /** For a `store` whose inbox is a copy: brings the copy up to date before its next read. */
  refreshInbox?(): void;
  /** Decides when a job begins, and may give other work in place of its node's. By default it begins at once. */
  place?(job: Job, begin: (work?: () => Promise<Json>) => void): void;
}

/** Performs the scheduler's effects for one run, and reports back, until the run ends or pauses. */
export class Driver implements Supervisor {
  readonly services: Services;
  /** Resolves with the lease still held. Rejects if the journal cannot be written or the runtime closes. */
  readonly finished: Promise<void>;
  readonly #run: Run;
  readonly #options: DriverOptions;
  readonly #writer: JournalWriter;
  readonly #clock: Clock;
  readonly #alarms: Alarms<Visit | "run" | "stay">;
  readonly #jobs = new TaskTable<Job>();
  readonly #parked = new Set<Job>();
  readonly #workOfNode: Work;
  #admission: Admission | undefined;
  #takeover: TakeoverProgress | undefined;
  #queueWatch: QueueWatch | undefined;
  #signals: SignalDelivery | undefined;
  #overdue: OverdueWaits | undefined;
  #finish!: (error?: unknown) => void;
  #isOver = false;
  #cancelled = false;
  #inboxRead = 0;
  #position: number;

  constructor(run: Run, services: Services, options: DriverOptions) {
    this.services = services;
    this.#run = run;
    this.#workOfNode = workOf(services.program);
    this.#options = options;
    this.#position = options.length;
    this.#clock = services.clock;
    this.#alarms = new Alarms(services.clock);
    this.#writer = new JournalWriter(options.store, options.lease, run, options.length, {
      afterTurn: options.afterTurn,
      perform: (step) => this.#perform(step),
      drained: () => this.#pauseOrClose(),
      broke: (error) => this.abandon(error),
    });
    if (services.program.hasTimeouts && !this.#followsVersion1) {
      this.#queueWatch = new QueueWatch(({ path: node, task }, isQueued) =>
        this.report({ event: isQueued ? "queued" : "dequeued", at: this.#clock.now(), node, task }),
      );
    }
    if (services.program.hasSignals) {
      this.#signals = new SignalDelivery(run, services.clock, {
        isRunning: () => this.#isRunning,
        length: () => this.#position,
        conclude: (visit, result) => {
          this.#remove(visit)?.abort();
          this.report(result);
        },
        warn: (message) => this.warn("invalid-signal", message),
      });
    }
    this.finished = new Promise((resolve, reject) => {
      this.#finish = (error) => (error === undefined ? resolve() : reject(error));
    });
  }

  get admission(): Admission {
    // An executor's workers wait for the store anyway.
    this.#admission ??= new Admission(
      this.#run.budgets[0],
      this.#options.place ? undefined : () => this.#resultsStored(),
    );
    return this.#admission;
  }

  /** A result is reported within the turn in which its call ends. */
  #resultsStored(): Promise<void> {
    return new Promise<void>(this.#options.afterTurn).then(() => this.stored());
  }

  /** Acts on a new run's first step, whose events are stored already. */
  start(): void {
    const { events, effects } = this.#run.step;
    this.#position -= events.length;
    this.#emitStored(events);
    this.#writer.write({ events: [], effects, memory: undefined });
    this.#watch();
  }

  /** Takes up a run that was replayed. `inbox` is all that has been posted to it. */
  resume(fact: Fact & { event: "run_resume" }, inbox: InboxMessage[]): void {
    const run = this.#run;
    this.#cancelled = (run.givenUp ?? run).outcome?.status === "cancelled";
    if (this.#options.hasTakeovers) this.#takeover = new TakeoverProgress(run);
    this.#options.emitter.readNotes(inbox);
    this.#writer.write(this.#apply(fact));
    this.#receive(inbox);
    if (run.deadline !== undefined && run.deadline <= fact.at) this.#outOfTime();
    // A deadline that has passed goes before the work that it would stop.
    for (const visit of [...this.#run.timed])
      if ((visit.timer?.due ?? Infinity) <= fact.at) this.#ring(visit);
    this.#watch();
  }

  report(fact: Fact): void {
    if (this.#isRunning) this.#write(this.#apply(fact));
    if (fact.event === "receiving") this.#signals?.offer(this.#run.visits.get(fact.task));
  }

  stored(): Promise<void> {
    return this.#writer.stored();
  }

  emit(event: RunEvent): void {
    this.#options.emitter.emit(event, this.#position);
  }

  warn(code: string, message: string): void {
    this.emit({ event: "warning", at: this.#clock.now(), code, message });
  }

  cancel(): void {
    this.#cancelled = true;
    if (!this.#run.outcome) this.report({ event: "cancel", at: this.#clock.now() });
  }

  /** Whether the visit can do nothing until it is given a slot. */
  isQueued(task: number): boolean {
    return this.#jobs.get(task)?.isQueued === true;
  }

  setParked(job: Job, parked: boolean): void {
    if (parked) this.#parked.add(job);
    else this.#parked.delete(job);
    this.#queueWatch?.update(job);
    this.#pauseOrClose();
  }

  slotsChanged(job: Job): void {
    this.#queueWatch?.update(job);
  }

  /** Stops as a crash would: the journal stays as it is, and the run can be resumed. */
  abandon(reason: unknown): void {
    for (const job of this.#jobs.values()) job.abort();
    this.#close(reason);
  }

  get #isRunning(): boolean {
    return !this.#isOver && this.#run.status === "running";
  }

  /** An executor replays what a holder did. One of version 1 journalled no waits for a slot, and read nothing at a deadline. */
  get #followsVersion1(): boolean {
    return this.#options.place !== undefined && this.#run.start.version < 2;
  }

  #apply(fact: Fact): Step {
    const step = apply(this.#run, fact);
    if (this.#takeover?.isMadeBy(fact, ({ task }) => this.#jobs.get(task))) {
      this.#takeover = undefined;
      this.#writer.changes.add({ takeovers: 0 });
    }
    return step;
  }

  /** Work is stopped at once. Only what starts something must wait until the step is stored. */
  #write(step: Step): void {
    this.#writer.write(step);
    for (const effect of step.effects) if (effect.type === "abort") this.#remove(effect.visit)?.abort();
  }

  #watch(): void {
    const { store, lease } = this.#options;
    store.watch(lease, () => this.#readInbox());
    this.#alarms.set("run", this.#run.deadline, () => this.#outOfTime());
  }

  #outOfTime(): void {
    if (!this.#run.outcome) this.report({ event: "out_of_time", at: this.#clock.now() });
  }

  async #readInbox(): Promise<void> {
    try {
      const after = this.#inboxRead;
      const messages = await this.#options.store.inbox(this.#run.id, after);
      this.#receive(messages.slice(this.#inboxRead - after));
    } catch (error) {
      this.abandon(error);
    }
  }

  #receive(messages: InboxMessage[]): void {
    for (const message of messages) {
      if (this.#run.status !== "running") return;
      const { key, at, value = {} } = message;
      this.#inboxRead++;
      this.#signals?.queue.add(message, this.#inboxRead);
      if (key === this.#options.cancelKey) {
        if (value.isInterrupt && !this.#run.outcome)
          for (const fact of rejections(this.#run, this.#clock.now())) this.report(fact);
        this.cancel();
      }
      const wait = this.#run.waits.get(key);
      if (!wait || wait.visit.frozen) continue;
      const { timer, path: node, task } = wait.visit;
      if (timer?.kind === "answer" && at > timer.due) continue;
      this.report({
        event: "answer",
        at: this.#clock.now(),
        node,
        task,
        call: wait.event.call,
        id: key,
        value: freezeJson(value, "The answer") as JsonObject,
      });
    }
    this.#signals?.offerAll();
  }

  #emitStored(events: readonly RunEvent[]): void {
    for (const event of events) {
      this.#position++;
      this.emit(event);
    }
  }

  #perform({ events, effects }: Step): void {
    if (this.#options.emitter.isHeard) this.#emitStored(events);
    for (const effect of effects) if (!this.#isOver) this.#performOne(effect);
  }

  #performOne(effect: Effect): void {
    const { visit } = effect;
    if (effect.type === "start" && effect.epoch === visit.epoch && visit.phase === "working") {
      if (visit.isUndecided) this.#decide(visit);
      else this.#work(visit);
    } else if (effect.type === "timer") this.#alarms.set(visit, effect.due, () => this.#ring(visit));
    else if (effect.type === "answer") this.#jobs.get(visit.task)?.answered(effect.call);
  }

  #ring(visit: Visit): void {
    if (visit.timer?.kind !== "answer" || this.#followsVersion1) {
      this.#wakeIfDue(visit);
      return;
    }
    this.#overdue ??= new OverdueWaits({
      isRunning: () => this.#isRunning,
      readInbox: () => {
        this.#options.refreshInbox?.();
        return this.#readInbox();
      },
      timeOut: (late) => {
        // Its last holder may have died before it began to wait, and then it has had no offer.
        const mayReceive = late.node.features.signal !== undefined && late.phase === "working";
        if (mayReceive && !late.refusal && !late.exhausted) this.#signals?.offer(late);
        this.#wakeIfDue(late);
      },
      mayPause: () => this.#pauseOrClose(),
    });
    this.#overdue.add(visit);
  }

  #wakeIfDue(visit: Visit): void {
    const at = this.#clock.now();
    const isDue = this.#run.timed.has(visit) && visit.timer !== undefined && visit.timer.due <= at;
    if (isDue) this.report({ event: "wake", at, node: visit.path, task: visit.task });
  }

  /** The answer is stored as a fact, since a replay may see another state, as after a reducer was changed. */
  #decide(visit: Visit): void {
    let answer: { holds: boolean; error?: ErrorInfo };
    try {
      answer = { holds: holds(visit) };
    } catch (thrown) {
      const error = withSafeMessage(errorInfo(thrown, "expression-failed"), this.services.environment);
      answer = { holds: false, error };
    }
    this.report({ event: "condition", at: this.#clock.now(), node: visit.path, task: visit.task, ...answer });
  }

  #work(visit: Visit): void {
    const job = new Job(visit, this);
    this.#jobs.set(visit.task, job);
    this.#queueWatch?.add(job);
    if (this.#options.place) this.#options.place(job, (work) => this.#begin(job, work));
    else this.#begin(job);
  }

  #begin(job: Job, work?: () => Promise<Json>): void {
    let outcome: Json | Promise<Json>;
    try {
      outcome = work ? work() : this.#workOfNode(job);
    } catch (error) {
      this.#failed(job, error);
      return;
    }
    if (!(outcome instanceof Promise)) this.#succeeded(job, outcome);
    else {
      outcome.then(
        (value) => this.#succeeded(job, value),
        (error) => this.#failed(job, error),
      );
    }
  }

  #succeeded(job: Job, value: Json): void {
    if (job.budgetError) this.#failed(job, job.budgetError);
    if (!job.isLive) return;
    const { path: node, task } = job.visit;
    const fact: Fact = { event: job.expands ? "expand" : "result", at: this.#clock.now(), node, task, value };
    if (job.writes) (fact as ResultEvent).writes = job.writes;
    if (job.route) (fact as ResultEvent).route = job.route;
    if (job.skipped !== undefined) (fact as ResultEvent).skipped = job.skipped;
    this.#conclude(job, fact);
  }

  #failed(job: Job, thrown: unknown): void {
    if (!job.isLive) return;
    const { path: node, task } = job.visit;
    const error = withSafeMessage(
      errorInfo(job.budgetError ?? thrown, "node-failed"),
      this.services.environment,
    );
    this.#conclude(job, { event: "failure", at: this.#clock.now(), node, task, error });
  }

  #conclude(job: Job, fact: Fact): void {
    this.#remove(job.visit)?.end();
    if (job.scripted !== undefined) (fact as ResultEvent).scripted = job.scripted;
    if (job.isMadeUp) (fact as ResultEvent).isMadeUp = true;
    try {
      // With no other job, no result can come to share this write, and the step has nothing to abort.
      if (this.#jobs.size > 0) this.report(fact);
      else if (this.#isRunning) this.#writer.write(this.#apply(fact), true);
    } catch (error) {
      this.abandon(error);
    }
  }

  #remove(visit: Visit): Job | undefined {
    const job = this.#jobs.get(visit.task);
    this.#jobs.delete(visit.task);
    if (job) this.#queueWatch?.remove(job);
    if (job && this.#parked.size > 0) this.#parked.delete(job);
    return job;
  }

  /** Whether nothing can happen here soon: all that is left waits for a person, a signal or a long delay. */
  #canPause(): boolean {
    if (this.#isOver || !this.#writer.isIdle || this.#jobs.size > this.#parked.size) return false;
    if (this.#overdue?.isReading) return false;
    const soon = this.#clock.now() + this.#options.longestSleepMs;
    for (const { timer } of this.#run.timed) if (timer?.kind === "delay" && timer.due <= soon) return false;
    return true;
  }

  #pauseOrClose(): void {
    if (this.#run.status !== "running") {
      if (this.#writer.isIdle) this.#close();
    } else if (this.#canPause()) this.#pauseSoon();
  }

  /** Code that has just been handed a result may be about to make its next call. */
  #pauseSoon(): void {
    this.#options.afterTurn(async () => {
      if (this.#canPause()) await this.#readInbox();
      if (!this.#canPause()) return;
      const until = this.#signals?.staysUntil;
      if (until) this.#alarms.set("stay", until, () => this.#pauseOrClose());
      else this.#pause();
    });
  }

  #pause(): void {
    const at = this.#clock.now();
    if (this.#cancelled) {
      this.report({ event: "cancel", at });
      return;
    }
    let wakeAt = Infinity;
    for (const { timer } of this.#run.timed)
      if (timer && timer.kind !== "work") wakeAt = Math.min(wakeAt, timer.due);
    for (const job of this.#parked) job.isLive = false;
    this.#writer.changes.add({ inboxRead: this.#inboxRead });
    this.report(wakeAt === Infinity ? { event: "run_pause", at } : { event: "run_pause", at, wakeAt });
  }

  #close(error?: unknown): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#writer.stop();
    this.#alarms.clear();
    this.#finish(error);
  }
}
