import { type ErrorInfo, GraphError } from "@graph/spec/errors";
import { MAX_RESENDS } from "@graph/spec/plan";
import type { ProviderErrorOptions } from "../../extensions/provider.ts";
import { type Clock, sleep } from "../../platform/clock.ts";
import { LONGEST_WAIT_MS, type Pace, type SentRequest, type Waiter } from "./pace.ts";

const FIRST_BACKOFF_MS = 500;
/** A request that is refused this often while others get through is itself the cause, and must not pause them. */
const SINGLED_OUT = 4;
const SINGLED_OUT_BACKOFF_MS = 30_000;

export interface Caller {
  clock: Clock;
  signal: AbortSignal;
  /** Asked anew for each request, since a pace that lies idle is replaced. */
  pace(): Pace;
  /** It has another model to try, and so does not sit out an outage. */
  hasFallback?: boolean;
  /** Waiting behind other calls is no part of a timeout. Waiting through an outage is. */
  setQueued?(isQueued: boolean): void;
}

/** Decides when one call is sent, and whether it is sent again. */
export class Sender {
  /** Once the pace has given up: the vendor's refusal, with the reason. */
  lastWord: string | undefined;
  readonly #caller: Caller;
  #pace!: Pace;
  #hasTurn = false;
  #request: SentRequest | undefined;
  #turnAt = 0;
  #backoffMs = 0;
  #resends = 0;
  #refusals = 0;
  #waitedAloneMs = 0;

  constructor(caller: Caller) {
    this.#caller = caller;
  }

  /** Resolves when the next request may go. Rejects with the vendor's refusal if waiting is of no more use. */
  async turn(): Promise<void> {
    const { clock, signal } = this.#caller;
    this.release();
    if (this.#backoffMs > 0) await sleep(clock, this.#backoffMs, signal);
    this.#backoffMs = 0;
    this.#pace = this.#caller.pace();
    if (!this.#pace.tryTurn()) await this.#wait();
    this.#hasTurn = true;
    this.#turnAt = clock.now();
  }

  /** Gives up its turn, if it has one. Call it however the call ends. */
  release(): void {
    if (this.#hasTurn) this.#pace.release(this.#request !== undefined);
    this.#hasTurn = false;
    this.#request = undefined;
  }

  /** False if the turn has passed while the call waited for something else. It then needs another. */
  confirm(): boolean {
    return this.#pace.confirm(this.#turnAt);
  }

  sent(): void {
    if (this.#hasTurn) this.#request = this.#pace.sent();
  }

  answered(): void {
    this.#pace.ended(true);
    this.release();
  }

  /** A part of the call got through, so what is left of it starts afresh. */
  progressed(): void {
    this.#pace.ended(true);
    this.#refusals = 0;
    this.#resends = 0;
  }

  /** For a request to which no answer began. Gives the wait before it is sent again, if it is to be. */
  failed(error: ErrorInfo & ProviderErrorOptions): number | undefined {
    const waitMs = this.#request && this.#waitAfter(this.#request, error);
    this.release();
    return waitMs;
  }

  #waitAfter(request: SentRequest, error: ErrorInfo & ProviderErrorOptions): number | undefined {
    const { code, message, retryable, retryAfterMs, unbilled = true } = error;
    const askedMs = Number.isFinite(retryAfterMs) ? retryAfterMs : undefined;
    // The bounds allow for no more than `MAX_RESENDS` that may be billed.
    if (retryable && unbilled && code === "rate-limited") return this.#refused(request, message, askedMs);
    this.#pace.ended(false);
    if (!retryable || this.#resends === MAX_RESENDS) return undefined;
    const waitMs = Math.ceil(askedMs ?? FIRST_BACKOFF_MS * 2 ** this.#resends * (1 + Math.random() / 4));
    if (waitMs > LONGEST_WAIT_MS) return undefined;
    this.#resends++;
    this.#backoffMs = waitMs;
    return waitMs;
  }

  #refused(request: SentRequest, message: string, askedMs: number | undefined): number | undefined {
    if (!this.#pace.isBlocked && !this.#pace.isCrowdedOut(request)) this.#refusals++;
    if (this.#refusals < SINGLED_OUT) {
      const pauseMs = this.#pace.refused(request, message, askedMs);
      if (pauseMs === undefined) this.lastWord = this.#pace.refusal;
      return this.#fallsBack ? undefined : pauseMs;
    }
    const waitMs = Math.ceil(
      Math.max(askedMs ?? 0, Math.min(this.#waitedAloneMs + 1000, SINGLED_OUT_BACKOFF_MS)),
    );
    if (this.#caller.hasFallback || Math.max(this.#waitedAloneMs, waitMs) > LONGEST_WAIT_MS) return undefined;
    this.#waitedAloneMs += waitMs;
    this.#backoffMs = waitMs;
    return waitMs;
  }

  get #fallsBack(): boolean {
    return this.#caller.hasFallback === true && this.#pace.isOutage;
  }

  #wait(): Promise<void> {
    const { signal, setQueued } = this.#caller;
    const pace = this.#pace;
    let isQueued = false;
    const queue = (now: boolean): void => {
      if (now !== isQueued) setQueued?.(now);
      isQueued = now;
    };
    return new Promise((resolve, reject) => {
      const end = (settle: () => void): void => {
        signal.removeEventListener("abort", onAbort);
        queue(false);
        settle();
      };
      const fail = (error: unknown): void => {
        pace.leave(waiter);
        end(() => reject(error));
      };
      const onAbort = (): void => fail(signal.reason);
      const waiter: Waiter = {
        proceed: () => end(resolve),
        outageChanged: () => (this.#fallsBack ? waiter.giveUp() : queue(pace.isQueue)),
        giveUp: () => fail(new GraphError("rate-limited", pace.refusal)),
      };
      if (signal.aborted) return onAbort();
      if (this.#fallsBack) return waiter.giveUp();
      signal.addEventListener("abort", onAbort);
      queue(pace.isQueue);
      pace.join(waiter);
    });
  }
}
