import type { Replies, Requests } from "../protocol.ts";
import type { DueRun, Handover, RunData, WorkReply } from "../work.ts";
import type { WorkflowContext } from "./context.ts";
import { Dispatcher } from "./dispatcher.ts";
import { driveRun, type RemoteDriver } from "./driver.ts";
import { Outbox } from "./outbox.ts";
import { SharedClock } from "./shared-clock.ts";

const HISTORY_FULL = Symbol("history full");

/** Connects a run's driver to activities, until the run ends or pauses, or the workflow must continue as new. */
export class Coordinator {
  readonly #context: WorkflowContext;
  readonly #clock: SharedClock;
  readonly #outbox: Outbox;
  readonly #dispatcher: Dispatcher;
  #driver!: RemoteDriver;
  #stopped!: Promise<unknown>;
  #isDraining = false;
  #isCheckQueued = false;

  static async start(
    due: DueRun,
    data: RunData,
    context: WorkflowContext,
    handover: Handover | undefined,
  ): Promise<Coordinator> {
    const coordinator = new Coordinator(due, context);
    coordinator.#driver = await driveRun(
      due,
      data,
      {
        clock: coordinator.#clock,
        afterTurn: context.afterTurn,
        append: (events, changes) => coordinator.#outbox.append(events, changes),
        inbox: (after) => context.inbox(after),
        reducer: context.reducer,
        check: context.check,
        schedule: context.schedule,
        enqueue: (attempt) => coordinator.#dispatcher.enqueue(attempt),
        mayStart: () => coordinator.#mayStart(),
      },
      handover,
    );
    coordinator.#stopped = coordinator.#driver.finished.catch(() => {});
    return coordinator;
  }

  private constructor({ run, length }: DueRun, context: WorkflowContext) {
    this.#context = context;
    this.#clock = new SharedClock(context, () => this.#outbox.flush());
    this.#outbox = new Outbox(context, length, (error) => this.#driver.stop(error));
    this.#dispatcher = new Dispatcher({
      run,
      context,
      clock: this.#clock,
      outbox: this.#outbox,
      mayStart: () => this.#mayStart(),
      onEnd: () => this.#stopIfDrained(),
    });
  }

  /** For the next coordinator, once this one has finished. */
  get handover(): Handover {
    return this.#driver.handover;
  }

  /** Resolves once all is stored. "running": the history is full, and a new workflow is to go on. */
  async finished(): Promise<"ended" | "paused" | "running"> {
    try {
      const isRunning = await this.#driver.finished.then(
        () => false,
        (reason: unknown) => reason === HISTORY_FULL || Promise.reject(reason),
      );
      await this.#dispatcher.idle();
      await this.#outbox.flush();
      if (isRunning) return "running";
      return this.#driver.hasEnded ? "ended" : "paused";
    } finally {
      this.#clock.stop();
    }
  }

  /** The inbox may have new messages. */
  wake(): void {
    this.#driver.wake();
  }

  /** Never waits for a slot: a workflow may have only a few updates in progress. */
  async handle({ stored, asked }: Requests): Promise<Replies> {
    this.#outbox.confirm(stored);
    const isFull = this.#context.continueAsNew() === "now";
    const replies = asked.map((request): (() => WorkReply) => {
      const attempt = this.#dispatcher.running.get(request.ticket);
      if (!attempt) return () => "stale";
      if (request.kind !== "admit" || !isFull) return attempt.handle(request);
      // No new call may begin, or there would never be a moment without one.
      attempt.handle({ kind: "begin" });
      return () => attempt.replyFor(request.slot);
    });
    const progress = await this.#outbox.attachAfter(async () => {
      // A slot that one request frees is given to another in the next turn.
      for (const _ of ["released", "admitted"]) {
        await Promise.race([this.#driver.appended(), this.#stopped]);
        await new Promise<void>(this.#context.afterTurn);
      }
    });
    this.#stopIfDrained();
    return { ...progress, verdicts: replies.map((reply) => reply()) };
  }

  /** Whether it is worth asking for the slot again. It changes nothing, so it can be a query. */
  isDecided(ticket: number, slot: number): boolean {
    return this.#dispatcher.running.get(ticket)?.replyFor(slot) !== "not-yet";
  }

  #mayStart(): boolean {
    const when = this.#context.continueAsNew();
    if (!this.#isDraining && (when === "no" || (when === "when-idle" && !this.#dispatcher.isIdle)))
      return true;
    this.#isDraining = true;
    this.#stopIfDrained();
    return false;
  }

  #stopIfDrained(): void {
    const isFull = this.#context.continueAsNew() === "now";
    if (this.#isCheckQueued || (!this.#isDraining && !isFull)) return;
    this.#isCheckQueued = true;
    this.#context.afterTurn(async () => {
      this.#isCheckQueued = false;
      await this.#driver.appended();
      const { isIdle, running } = this.#dispatcher;
      if (isIdle || (isFull && ![...running.values()].some(({ holdsSlot }) => holdsSlot)))
        this.#driver.stop(HISTORY_FULL);
    });
  }
}
