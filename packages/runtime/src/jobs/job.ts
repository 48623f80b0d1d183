import { GraphError } from "@graph/spec/errors";
import type { Json, JsonObject } from "@graph/spec/json";
import { visibilityOf } from "@graph/spec/plan";
import type { Change, LiveEvent, ModelCallEvent, ToolProgress, VisitRecord, Wait } from "../events.ts";
import type { RunMedia } from "../media/types.ts";
import type { Need } from "../scheduler/budget.ts";
import type { Visit } from "../scheduler/run.ts";
import { nextWaitId } from "../scheduler/waits.ts";
import type { CallKeys } from "../tools/call-keys.ts";
import type { Services } from "./services.ts";

export type Unstamped<Event> = Event extends unknown ? Omit<Event, "at" | "node" | "task"> : never;

/** The record that reserves a model call's worst case, with what admission needs to know besides. */
export type Opening = Pick<
  ModelCallEvent,
  "event" | "call" | "model" | "sentTo" | "makes" | "share" | "shrunk"
> &
  Need;
/** Gives a charge from the run's earlier ones, or throws. */
export type Charge = (earlier: readonly JsonObject[]) => JsonObject;

/** The decisions that only a run's holder can make, since they depend on all of its jobs. */
export interface Admitter {
  /**
   * Runs `call` in a slot, unless it `isWithdrawn` by its turn. An `opening` is recorded as the slot is given, and
   * `call` begins once that is stored.
   */
  run<T>(job: Job, call: () => Promise<T>, opening?: Opening, isWithdrawn?: () => boolean): Promise<T>;
  /** Calls `proceed` once few enough visits of the job's node wait for a slot. An executor limits its jobs by itself. */
  lineUp?(job: Job, proceed: (leave: () => void) => void): void;
  charge(job: Job, decide: Charge): Promise<void>;
}

/** Whom a job reports to: the run's driver, or whatever stands in for one on another machine. */
export interface Supervisor {
  readonly services: Services;
  readonly admission: Admitter;
  report(record: VisitRecord): void;
  /** Resolves once all that has been reported is stored. */
  stored(): Promise<void>;
  emit(event: LiveEvent): void;
  setParked(job: Job, parked: boolean): void;
  slotsChanged?(job: Job): void;
  /** Stops as a crash would. */
  abandon(reason: unknown): void;
}

/** One attempt at a visit. Its result must be frozen JSON. Work that need not wait returns no promise. */
export type Work = (job: Job) => Json | Promise<Json>;

/** One attempt at a visit's work, in this process. */
export class Job {
  readonly visit: Visit;
  readonly services: Services;
  /** False once it has ended or was stopped. Nothing that it does then is recorded. */
  isLive = true;
  /** Its writes, besides those of `set`. */
  writes: Change[] | undefined;
  /** The choices that it takes, if it is a format's handler. */
  route: readonly string[] | undefined;
  /** Why it passes its visit over, if it is a format's handler. */
  skipped: string | undefined;
  /** Its result is a map's items or a child's input. */
  expands = false;
  /** Which mock answer its result is. */
  scripted: number | undefined;
  /** In a dry run: its result rests on a placeholder. */
  isMadeUp = false;
  /** A spent budget fails the visit, even if user code catches it. */
  budgetError: GraphError | undefined;
  callKeys: CallKeys | undefined;

  readonly #driver: Supervisor;
  #controller: AbortController | undefined;
  #onAbort: Set<(reason: unknown) => void> | undefined;
  #asking: Map<string, () => void> | undefined;
  #calls = 0;
  #slotsWanted = 0;
  #slotsHeld = 0;
  #hasLinedUp = false;
  #isPublic: boolean | undefined;
  #leave: (() => void) | undefined;

  constructor(visit: Visit, driver: Supervisor) {
    this.visit = visit;
    this.services = driver.services;
    this.#driver = driver;
  }

  get admission(): Admitter {
    return this.#driver.admission;
  }

  get media(): RunMedia {
    return {
      put: async (blob, options) => (await import("../media/of-job.ts")).put(this, blob, options),
      get: async (media) => (await import("../media/of-job.ts")).get(this, media),
    };
  }

  /** Made on demand: it costs more than a trivial node does. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController();
    if (!this.isLive) this.#controller.abort(this.stopped());
    return this.#controller.signal;
  }

  /** It can do nothing more until a person answers. */
  get isParked(): boolean {
    return this.#calls === 0 && this.#asking !== undefined && this.#asking.size > 0;
  }

  /** It can do nothing more until it is given a slot. */
  get isQueued(): boolean {
    return this.#slotsWanted > 0 && this.#slotsHeld === 0;
  }

  /** The calls that wait for an answer. */
  get asked(): string[] {
    return [...(this.#asking?.keys() ?? [])];
  }

  stopped(): GraphError {
    return new GraphError("cancelled", `The work of "${this.visit.path}" was stopped.`);
  }

  overspent(error: GraphError): GraphError {
    this.budgetError ??= error;
    return error;
  }

  /** For a fault of the store, which is no failure of the node's: nothing may retry or route it. */
  abandon(fault: unknown): unknown {
    if (this.isLive) this.#driver.abandon(fault);
    return fault;
  }

  /** Stops whatever it still has in flight. */
  abort(): void {
    this.isLive = false;
    this.#leaveLine();
    if (!this.#controller && !this.#onAbort) return;
    const reason = this.stopped();
    this.#controller?.abort(reason);
    for (const reject of this.#onAbort ?? []) reject(reason);
  }

  /** Calls that it began and did not wait for end with it. */
  end(): void {
    if (this.#calls > 0) this.abort();
    this.isLive = false;
  }

  unlessAborted<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#onAbort ??= new Set();
      this.#onAbort.add(reject);
      work.then(resolve, reject).finally(() => this.#onAbort?.delete(reject));
      if (!this.isLive) reject(this.stopped());
    });
  }

  /** Marks work during which the run cannot pause, even if this job also waits for a person. */
  async busy<T>(work: () => Promise<T>): Promise<T> {
    this.#changeParking(() => this.#calls++);
    try {
      return await work();
    } finally {
      this.#changeParking(() => this.#calls--);
    }
  }

  /**
   * Runs work that renders a call and then asks for a slot, once that slot is near. Otherwise all the items of a map
   * would hold their prompts and attachments at once.
   */
  inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (!this.visit.parent || this.#hasLinedUp || !this.admission.lineUp) return work();
    this.#hasLinedUp = true;
    return this.busy(() => this.#awaitTurn())
      .then(work)
      .finally(() => this.#leaveLine());
  }

  async #awaitTurn(): Promise<void> {
    const turn = new Promise<void>((resolve) =>
      this.admission.lineUp?.(this, (leave) => {
        this.#leave = leave;
        resolve();
      }),
    );
    if (this.#leave) return;
    this.countSlots(1, 0);
    await this.unlessAborted(turn).finally(() => this.countSlots(-1, 0));
  }

  #leaveLine(): void {
    const leave = this.#leave;
    this.#leave = undefined;
    leave?.();
  }

  /** Counts its calls that wait for a slot and those that have one. */
  countSlots(wanted: number, held: number): void {
    this.#slotsWanted += wanted;
    this.#slotsHeld += held;
    if (held > 0) this.#leaveLine();
    this.#driver.slotsChanged?.(this);
  }

  /** Takes effect at once, and resolves when it is stored. */
  async record<Record extends Unstamped<VisitRecord>>(record: Record): Promise<void> {
    if (!this.isLive) throw this.stopped();
    const { path: node, task } = this.visit;
    this.#driver.report({ ...record, at: this.services.clock.now(), node, task } as VisitRecord);
    await this.#driver.stored();
    if (!this.isLive) throw this.stopped();
  }

  warn(code: string, message: string): void {
    if (this.isLive) this.#driver.emit({ event: "warning", at: this.services.clock.now(), code, message });
  }

  token(kind: "text" | "reasoning", text: string): void {
    const { path: node, task } = this.visit;
    if (!this.isLive) return;
    const { program, clock } = this.services;
    this.#isPublic ??= visibilityOf(program.plan, node).text;
    const token = { event: "token", at: clock.now(), node, task, kind, text } as const;
    this.#driver.emit(this.#isPublic && kind === "text" ? { ...token, public: true } : token);
  }

  toolProgress(call: string, tool: string, update: ToolProgress): void {
    const { path: node, task } = this.visit;
    const at = this.services.clock.now();
    if (this.isLive) this.#driver.emit({ event: "tool_progress", at, node, task, call, tool, ...update });
  }

  /**
   * Waits for a person. If the run pauses first, this never settles, so no `catch` can swallow the pause.
   * The work is then run again after the answer, and finds it among the records.
   */
  async ask(call: string, question: Omit<Wait, "id" | "node">): Promise<JsonObject> {
    const { records } = this.visit;
    if (!records.get("wait", call))
      await this.record({ event: "wait", call, id: nextWaitId(this.visit), ...question });
    return this.until(call, () => records.get("answer", call)?.value);
  }

  /** Parks until the scheduler has what `read` looks for, and that is stored. */
  async until<T>(call: string, read: () => T | undefined): Promise<T> {
    if (read() !== undefined) await this.#driver.stored();
    this.#leaveLine();
    // A call's approval and its outcome wake it under one name.
    while (read() === undefined) {
      await new Promise<void>((resolve) => {
        this.#changeParking(() => {
          this.#asking ??= new Map();
          this.#asking.set(call, resolve);
        });
      });
    }
    return read() as T;
  }

  answered(call: string): void {
    this.#asking?.get(call)?.();
    this.#changeParking(() => this.#asking?.delete(call));
  }

  #changeParking(change: () => void): void {
    const wasParked = this.isParked;
    change();
    if (this.isLive && this.isParked !== wasParked) this.#driver.setParked(this, !wasParked);
  }
}
