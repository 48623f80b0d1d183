import type { CodeRef, PlanNode } from "@graph/spec/plan";
import { Audience } from "../../driver/audience.ts";
import { cancelKeyOf, Driver, type Holding } from "../../driver/driver.ts";
import type { InboxMessage } from "../../extensions/store.ts";
import { Services } from "../../jobs/services.ts";
import { Mock } from "../../mock/mock.ts";
import { readScript } from "../../mock/script.ts";
import { behaviourOf } from "../../nodes/index.ts";
import type { Clock } from "../../platform/clock.ts";
import { barePlatform } from "../../platform/platform.ts";
import { buildProgram, type Program, settingOf } from "../../program.ts";
import { collectExtensions } from "../../runs/extensions.ts";
import { isFact, replay } from "../../scheduler/replay.ts";
import type { Reducer } from "../../scheduler/state.ts";
import { Environment, Inherited } from "../../secrets/environment.ts";
import type { Batch, Briefing, Handover, Order, Outcome, Past, Questions, Verdicts } from "../protocol.ts";
import { Dispatcher } from "./dispatcher.ts";
import { Outbox } from "./outbox.ts";
import { SharedClock } from "./shared-clock.ts";

/**
 * How much the venue wants the run to move to a new holder. `slight`: at a moment when no work is out. `high`: no
 * more goes out. `extreme`: as soon as no call is in flight, and other work that is out then runs again.
 */
export type Pressure = "none" | "slight" | "high" | "extreme";

/** The place where a run is held. */
export interface Venue {
  clock: Clock;
  /** Calls back once all else that is ready has had its turn. */
  afterTurn(callback: () => void): void;
  /** Waits out any fault that can pass. Rejects if the journal has other events in their place. */
  store(batches: readonly Batch[]): Promise<void>;
  inbox(after: number): Promise<InboxMessage[]>;
  nextTicket(): number;
  /** The outcome never rejects. After `cancel`, it comes once the work has stopped. */
  dispatch(order: Order): { outcome: Promise<Outcome>; cancel(): void };
  pressure(): Pressure;
  reducer(reference: CodeRef): Reducer;
}

/** They only evaluate expressions, so a trip to a worker would be all of their cost. */
const isPure = (plan: PlanNode): boolean => behaviourOf(plan).runs === "expressions";

const MOVING = Symbol("moving");

/** Holds a run that is due. It is deterministic, given what the venue gives it. */
export async function coordinate(
  briefing: Briefing,
  past: Past,
  venue: Venue,
  handover: Handover = [],
): Promise<Coordinator> {
  const program = await buildProgram(past.plan, past.planHash);
  return new Coordinator({ ...program, reducers: venue.reducer }, briefing, past, venue, handover);
}

/** The one driver, with workers to do its jobs and to store its steps. */
export class Coordinator {
  /** All is stored by then. `moved`: the run is still running, and needs a new holder. */
  readonly finished: Promise<"ended" | "paused" | "moved">;
  readonly #venue: Venue;
  readonly #driver: Driver;
  readonly #outbox: Outbox;
  readonly #dispatcher: Dispatcher;
  readonly #inbox: InboxMessage[];
  readonly #stopped: Promise<unknown>;
  #reading: Promise<void> = Promise.resolve();
  #notify: (() => void) | undefined;
  #isLeaving = false;
  #isConsidering = false;

  constructor(
    program: Program,
    briefing: Briefing,
    { thread, carried, journal }: Past,
    venue: Venue,
    parked: Handover,
  ) {
    const { run: key, length, script, longestSleepMs } = briefing;
    const run = replay(settingOf(program, { id: key.id, thread }, carried), journal);
    const clock = new SharedClock(venue);
    this.#venue = venue;
    this.#inbox = [...briefing.inbox];
    this.#outbox = new Outbox(venue, length, (error) => this.#driver.abandon(error));
    this.#dispatcher = new Dispatcher({
      run: key,
      venue,
      clock,
      outbox: this.#outbox,
      maxParallel: run.limits.maxParallel,
      parked,
      mayStart: () => this.#mayStart(),
      onEnd: () => this.#considerLeaving(),
    });

    const services = new Services(
      collectExtensions({ ...barePlatform, clock }, {}),
      program,
      run,
      new Environment([], new Inherited({})),
      script && new Mock(readScript(script), journal),
    );
    this.#driver = new Driver(run, services, {
      store: this.#asStore(),
      lease: { id: key.id, token: "" },
      length,
      cancelKey: cancelKeyOf(journal),
      audience: new Audience(services, []),
      longestSleepMs,
      afterTurn: venue.afterTurn,
      place: (job, begin) => {
        const { node, refusal, exhausted } = job.visit;
        if (!refusal && !exhausted && !isPure(node.plan)) this.#dispatcher.place(job, begin);
        // Or else the next holder starts it.
        else if (this.#mayStart()) begin();
      },
    });
    this.#stopped = this.#driver.finished.catch(() => {});
    this.finished = this.#finish().finally(() => clock.stop());
    if (journal.findLastIndex(isFact) === 0 && run.start.forkOf === undefined) this.#driver.start();
    else this.#driver.resume({ event: "run_resume", at: clock.now(), ...briefing.changes }, this.#inbox);
  }

  /** For the next holder, once this one has finished. */
  get handover(): Handover {
    const { visits } = this.#driver.services.run;
    return [...this.#dispatcher.parked].filter(([task]) => visits.get(task));
  }

  /** There may be new messages. */
  wake(): void {
    this.#reading = this.#reading
      .then(async () => {
        for (const message of await this.#venue.inbox(this.#inbox.length)) this.#inbox.push(message);
        this.#notify?.();
      })
      .catch((error: unknown) => this.#driver.abandon(error));
  }

  /** Never waits for a slot, so it takes no longer than a turn. */
  async hear({ stored, asked }: Questions): Promise<Verdicts> {
    this.#outbox.confirm(stored);
    const mayAdmit = this.#venue.pressure() !== "extreme";
    const { attempts } = this.#dispatcher;
    const verdicts = asked.map((question) => attempts.get(question.ticket)?.hear(question, mayAdmit));
    const progress = await this.#outbox.entrustAfter(async () => {
      // A slot that one question frees is given to another in the next turn.
      for (const _ of ["released", "admitted"]) {
        await Promise.race([this.#driver.stored(), this.#stopped]);
        await new Promise<void>(this.#venue.afterTurn);
      }
    });
    this.#considerLeaving();
    return { ...progress, verdicts: verdicts.map((verdict) => verdict?.() ?? "stale") };
  }

  /** Whether it is worth asking for the slot again. It changes nothing. */
  isDecided(ticket: number, slot: number): boolean {
    return this.#dispatcher.attempts.get(ticket)?.verdictOn(slot) !== "not-yet";
  }

  #asStore(): Holding["store"] {
    return {
      append: (_lease, _length, events, changes) => this.#outbox.append(events, changes),
      inbox: (_id, after) => this.#reading.then(() => this.#inbox.slice(after)),
      watch: (_lease, notify) => {
        this.#notify = notify;
        if (this.#inbox.length > 0) notify();
      },
    };
  }

  #mayStart(): boolean {
    const pressure = this.#venue.pressure();
    if (!this.#isLeaving && (pressure === "none" || (pressure === "slight" && !this.#dispatcher.isIdle)))
      return true;
    this.#isLeaving = true;
    this.#considerLeaving();
    return false;
  }

  #considerLeaving(): void {
    const isExtreme = this.#venue.pressure() === "extreme";
    if (this.#isConsidering || (!this.#isLeaving && !isExtreme)) return;
    this.#isConsidering = true;
    this.#venue.afterTurn(async () => {
      this.#isConsidering = false;
      await this.#driver.stored();
      const { isIdle, attempts } = this.#dispatcher;
      if (isIdle || (isExtreme && ![...attempts.values()].some(({ holdsSlot }) => holdsSlot)))
        this.#driver.abandon(MOVING);
    });
  }

  async #finish(): Promise<"ended" | "paused" | "moved"> {
    const { run } = this.#driver.services;
    let hasMoved = false;
    try {
      await this.#driver.finished;
    } catch (error) {
      if (error !== MOVING) throw error;
      hasMoved = true;
    }
    await this.#dispatcher.idle();
    await this.#outbox.flush();
    if (hasMoved) return "moved";
    return run.hasEnded ? "ended" : "paused";
  }
}
