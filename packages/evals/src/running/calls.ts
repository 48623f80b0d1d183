import {
  type BrokeredCall,
  billFor,
  type CallOutcome,
  type Job,
  type ModelCallEvent,
  Pace,
  type Prepared,
  type Received,
  type Share,
  sleep,
  systemClock,
  type Target,
} from "@graph/runtime/internal/evaluations";
import { type ErrorInfo, errorInfo } from "@graph/spec/errors";
import type { Spent } from "../types.ts";
import type { Entry } from "./ledger.ts";
import type { Limit } from "./limit.ts";

/** An answer as the cache has it. It has no cost, since the price may be edited. */
export interface Kept extends Required<Pick<Received, "parts" | "finish">> {
  /** When it was asked for, and how long it took. */
  at: number;
  ms: number;
  /** What a `generate` node's model gave. */
  file?: { base64: string; mediaType: string };
}

export interface Call extends BrokeredCall {
  /** `waiting` is for other runs or a rate limit, and `ready` for a slot in its own run. */
  readonly phase: "waiting" | "ready" | "sent" | "answered";
}

interface Setting {
  job: Job;
  target: Target;
  prepared: Prepared;
  count(spent: Partial<Spent>, fullCost?: number | null): void;
  onStop(error: ErrorInfo): void;
  onEnd(isAnswered: boolean): void;
}

/** By the real time, since a run's clock skips its delays. */
function billOf(
  { target, prepared }: Setting,
  { finish, at, ms }: Omit<Kept, "parts">,
): ReturnType<typeof billFor> {
  return billFor(target, finish.usage, { began: at, ended: at + ms, hasAudio: prepared.hasAudio });
}

/** A call whose answer the cache has. On the run's clock it takes as long as it did, so the run goes as it did. */
export class CachedCall implements Call {
  phase: Call["phase"] = "ready";
  readonly clock: BrokeredCall["clock"] = systemClock;
  readonly #setting: Setting;
  #kept: Kept;

  constructor(setting: Setting, kept: Kept) {
    this.#setting = setting;
    this.#kept = kept;
  }

  readonly pace = (): Pace => new Pace(systemClock);

  async takeShare(): Promise<undefined> {
    return undefined;
  }

  async receive({ shrunk }: ModelCallEvent): Promise<Received> {
    const { services, signal } = this.#setting.job;
    const { parts, finish, ms, file } = this.#kept;
    // The graph's own limits would have cut it.
    if (shrunk && finish.usage && finish.usage.outputTokens > shrunk.maxTokens) {
      const usage = { ...finish.usage, outputTokens: shrunk.maxTokens, cost: undefined };
      this.#kept = { ...this.#kept, finish: { type: "finish", reason: "length", usage } };
    }
    this.phase = "answered";
    if (ms > 0) await sleep(services.clock, ms, signal);
    return {
      began: true,
      parts: services.environment.reveal(parts),
      finish: this.#kept.finish,
      ...(file && { file: { bytes: Buffer.from(file.base64, "base64"), mediaType: file.mediaType } }),
    };
  }

  async settle({ doubt: _doubt, ...outcome }: CallOutcome): Promise<CallOutcome> {
    const { cost, doubt } = billOf(this.#setting, this.#kept);
    this.#setting.count({ cachedCalls: 1 }, cost);
    return { ...outcome, cost: 0, cached: { cost, ...(doubt && { doubt }) } };
  }

  end(): void {
    this.#setting.onEnd(this.phase === "answered");
  }
}

/** A call that goes to its model, within the evaluation's limits. */
export class PaidCall implements Call {
  phase: Call["phase"] = "waiting";
  /** A vendor's rate limit is waited out in real time. */
  readonly clock: BrokeredCall["clock"] = systemClock;
  readonly pace: BrokeredCall["pace"];
  readonly #setting: Setting;
  readonly #limit: Limit;
  readonly #keep: (answer: Kept) => void;
  #entry: Entry | undefined;
  #last: (Received & Pick<Kept, "at" | "ms"> & { opening: ModelCallEvent }) | undefined;
  #isKept = false;

  constructor(setting: Setting, limit: Limit, keep: (answer: Kept) => void) {
    this.#setting = setting;
    this.#limit = limit;
    this.#keep = keep;
    this.pace = setting.target.pace;
  }

  async takeShare(onWait: () => void): Promise<Share> {
    const { job, target, prepared, onStop } = this.#setting;
    const { share, entry } = await this.#limit.take(job, target, prepared, onWait).catch((error) => {
      if (job.isLive) onStop(errorInfo(error, "budget-exceeded"));
      throw error;
    });
    this.#entry = entry;
    this.phase = "ready";
    const end: Share["end"] = (isRecorded) => {
      this.phase = "waiting";
      share.end(isRecorded);
    };
    return { ...share, end };
  }

  async receive(opening: ModelCallEvent, send: () => Promise<Received>): Promise<Received> {
    const { job, count } = this.#setting;
    this.#writing(() => this.#entry?.send(opening, job.services.run.start.graph));
    count({ modelCalls: 1 });
    this.phase = "sent";
    const [at, since] = [Date.now(), performance.now()];
    const received = await send();
    this.#last = { ...received, opening, at, ms: Math.round(performance.now() - since) };
    return received;
  }

  async settle(given: CallOutcome): Promise<CallOutcome> {
    const { job, count, onStop } = this.#setting;
    if (!job.isLive || !this.#last) return given;
    const { parts, finish, file, opening, at, ms } = this.#last;
    const { clock, environment } = job.services;
    const { doubt: _doubt, ...unbilled } = given;
    const outcome = finish?.usage ? { ...unbilled, ...billOf(this.#setting, { finish, at, ms }) } : given;
    const cut = outcome.event === "model_error" && outcome.error.code === "budget-exceeded" && outcome.error;
    if (cut && opening.shrunk?.namespace !== undefined) onStop(cut);
    if (outcome.cost === null) this.#limit.noteUnpriced(opening.model);
    this.#writing(() => {
      this.#isKept = finish !== undefined && finish.reason !== "error" && !cut;
      const made = file && {
        file: { base64: Buffer.from(file.bytes).toString("base64"), mediaType: file.mediaType },
      };
      if (finish && this.#isKept)
        this.#keep({ parts: environment.conceal(parts), finish: environment.hide(finish), at, ms, ...made });
      this.#entry?.end(outcome);
    });
    count({ cost: outcome.cost, modelCalls: "turnedAway" in outcome ? -1 : 0 }, outcome.cost);
    this.phase = "answered";
    // The run's clock is moved on in steps, and so lags a little.
    const lag = opening.at + ms - clock.now();
    if (lag > 0) await sleep(clock, lag, job.signal);
    return outcome;
  }

  end(): void {
    this.#setting.onEnd(this.#isKept);
  }

  /** A full disk is no failure of the node's. */
  #writing(write: () => void): void {
    try {
      write();
    } catch (error) {
      throw this.#setting.job.abandon(error);
    }
  }
}
