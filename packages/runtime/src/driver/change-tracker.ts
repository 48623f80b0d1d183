import type { ModelCallEvent, RunStatus } from "../events.ts";
import type { RunChanges, UsageEntry } from "../extensions/store.ts";
import type { Run, Step } from "../scheduler/run.ts";
import { usageOf } from "../stores/summary.ts";
import { entryOf } from "../turns/entry.ts";

/** A run may be ended by a process that does not read it, so its time is stored as it goes, but not with each quick step. */
const WORKED_STEP_MS = 100;

/** When the oldest wait that can be answered began. */
function waitingSinceOf({ waits, hasEnded }: Run): number | null {
  for (const { visit, event } of hasEnded ? [] : waits.values()) if (!visit.frozen) return event.at;
  return null;
}

/** Works out what a store keeps beside the journal, such as the run's status and cost, to go with each step. */
export class ChangeTracker {
  readonly #run: Run;
  #pending: RunChanges | undefined;
  // As the store has them. `#waitingSince` is undefined until that is known.
  #status: RunStatus;
  #waitingSince: number | null | undefined;
  #workedMs = 0;
  #modelCalls = 0;
  #sent: Map<string, ModelCallEvent> | undefined;

  constructor(run: Run, isNew: boolean) {
    this.#run = run;
    this.#status = run.status;
    if (isNew) this.#waitingSince = null;
  }

  add(changes: RunChanges): void {
    this.#pending = this.#pending ? Object.assign(this.#pending, changes) : changes;
  }

  take(step: Step): RunChanges | undefined {
    const run = this.#run;
    if (step.memory && run.isWriting) this.add({ memory: step.memory });
    if (run.status !== this.#status || run.worked.ms - this.#workedMs >= WORKED_STEP_MS) {
      this.#workedMs = run.worked.ms;
      this.add({ workedMs: this.#workedMs });
    }
    if (run.status !== this.#status) this.#addStatus();
    if (this.#sent || run.meter.total.modelCalls > 0) this.#addSpending(step);
    // A new holder has none of the last one's calls in flight.
    if (step.events[0]?.event === "run_resume") this.add({ endsReservations: true });
    const waitingSince = run.waits.size > 0 ? waitingSinceOf(run) : null;
    if (waitingSince !== this.#waitingSince) this.add({ waitingSince });
    this.#waitingSince = waitingSince;
    const { modelCalls } = run.meter.total;
    // It waits for another change, so that sending a call costs the store no more.
    if (this.#pending && modelCalls !== this.#modelCalls) {
      this.#modelCalls = modelCalls;
      this.add({ modelCalls });
    }
    const changes = this.#pending;
    this.#pending = undefined;
    return changes;
  }

  #addStatus(): void {
    const { status, now, wakeAt, thread, turn, root, isWriting, hasEnded } = this.#run;
    this.add({ progress: { status, updatedAt: now, wakeAt } });
    if (status !== "running") this.add({ endsReservations: true });
    if (thread !== undefined && this.#status === "failed")
      this.add({ threadLength: root.state.threadLength });
    const entry = turn && hasEnded && isWriting && entryOf(this.#run, turn);
    if (entry) this.add({ thread: entry });
    this.#status = status;
  }

  #note(change: "sends" | "settles", call: ModelCallEvent | undefined): void {
    if (call?.share) this.add({ [change]: [...(this.#pending?.[change] ?? []), call.share.key] });
  }

  #addSpending({ events }: Step): void {
    const { meter, start } = this.#run;
    const usage: UsageEntry[] = [];
    this.#sent ??= new Map();
    for (const event of events) {
      if (event.event === "model_call") this.#note("sends", event);
      else if (event.event === "model_reply" || event.event === "model_error")
        this.#note("settles", this.#sent.get(`${event.task} ${event.call}`));
      const used = usageOf(event, this.#sent);
      if (used) usage.push(used);
    }
    // Only real runs count towards a store's totals.
    if (usage.length > 0)
      this.add({ cost: meter.total.cost, usage: start.mock || start.dryRun ? undefined : usage });
  }
}
