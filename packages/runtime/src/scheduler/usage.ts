import { setOwn } from "@graph/spec/json";
import { roundAmount } from "@graph/spec/plan";
import type {
  ModelCallEvent,
  ModelErrorEvent,
  ModelReplyEvent,
  Reservation,
  RunStartEvent,
} from "../events.ts";

export interface Spending {
  modelCalls: number;
  inputTokens: number;
  outputTokens: number;
  /** USD. Null once a model without a price has answered: it is never counted as free. */
  cost: number | null;
}

export interface Usage extends Spending {
  /** A mock answered every call, so nothing was spent: the tokens and the cost are estimates for a real run. */
  isMock?: true;
  /** By top-level node, with its items and children. */
  byNode: Record<string, Spending>;
  /**
   * The requests whose usage never came, if there are any, with the most that they can have taken: they were cut off,
   * stopped, lost, or are in flight. They are in `modelCalls` and count against limits, and are in no other figure.
   * A call whose usage leaves its price open adds to this what it may have cost beyond `cost`.
   */
  unreported?: { calls: number } & Reservation;
}

const nothing = (): Spending => ({ modelCalls: 0, inputTokens: 0, outputTokens: 0, cost: 0 });

const sum = (a: number | null, b: number | null): number | null =>
  a === null || b === null ? null : roundAmount(a + b);

/** What providers have reported, and what is held against the limits, which includes calls with no answer. */
export class UsageMeter {
  readonly total: Spending = nothing();
  /** The calls that an evaluation's cache has answered. They are not in `total`, but a run must go as if they were. */
  readonly cached: Pick<Spending, "modelCalls" | "cost"> = { modelCalls: 0, cost: 0 };
  readonly #byNode = new Map<string, Spending>();
  readonly #held: Reservation = { tokens: 0, cost: 0 };
  readonly #unreported = { calls: 0, tokens: 0, cost: 0 };
  #isMock: boolean | undefined;
  readonly #open = new Map<string, Reservation>();

  get held(): Readonly<Reservation> {
    return this.#held;
  }

  /** What the calls would have cost with no cache. */
  get fullCost(): number | null {
    return sum(this.total.cost, this.cached.cost);
  }

  get unreported(): Readonly<Reservation> {
    return this.#unreported;
  }

  reserve({ node, task, call, reserved, isResend, isMock }: ModelCallEvent): void {
    this.#isMock = isMock === true && this.#isMock !== false;
    this.#open.set(`${task} ${call}`, reserved);
    this.#hold(reserved.tokens, reserved.cost);
    this.#countUnreported(reserved, 1);
    for (const spending of this.#totalsFor(node)) spending.modelCalls += isResend ? 0 : 1;
  }

  settle(event: ModelReplyEvent | ModelErrorEvent): void {
    const { node, task, call, usage, isResend, cached } = event;
    const { cost, doubt: mayCost = 0 } = cached ?? event;
    const reserved = this.#open.get(`${task} ${call}`);
    this.#open.delete(`${task} ${call}`);
    if (reserved && usage) {
      // In a tier that has no price, its reservation is the best figure that there is.
      const doubt = cost === null ? reserved.cost : mayCost;
      this.#hold(
        usage.inputTokens + usage.outputTokens - reserved.tokens,
        (cost ?? 0) + doubt - reserved.cost,
      );
      this.#countUnreported(reserved, -1);
      if (event.doubt) this.#countUnreported({ tokens: 0, cost: event.doubt }, 1);
    }
    if (cached) {
      if (reserved && !usage) this.#countUnreported(reserved, -1);
      for (const spending of this.#totalsFor(node)) spending.modelCalls--;
      this.cached.modelCalls++;
      this.cached.cost = sum(this.cached.cost, cost);
      return;
    }
    if (reserved && !usage) {
      // What is known of its input is counted below.
      this.#unreported.tokens -= Math.min(event.inputTokens ?? 0, reserved.tokens);
      this.#unreported.cost = roundAmount(this.#unreported.cost - Math.min(cost ?? 0, reserved.cost));
    }
    for (const spending of this.#totalsFor(node)) {
      if (event.event === "model_error" && event.turnedAway && !isResend) spending.modelCalls--;
      spending.inputTokens += usage?.inputTokens ?? event.inputTokens ?? 0;
      spending.outputTokens += usage?.outputTokens ?? 0;
      spending.cost = sum(spending.cost, cost);
    }
  }

  usage(start: RunStartEvent): Usage {
    const byNode: Record<string, Spending> = {};
    for (const [node, spending] of this.#byNode) setOwn(byNode, node, { ...spending });
    const unreported = { ...this.#unreported };
    // Version 1 does not mark its calls.
    const isMock =
      start.version === 1 ? this.total.modelCalls > 0 && (start.mock || start.dryRun) : this.#isMock;
    return {
      ...(isMock && { isMock: true }),
      ...this.total,
      byNode,
      ...(unreported.calls > 0 && { unreported }),
    };
  }

  #countUnreported({ tokens, cost }: Reservation, sign: 1 | -1): void {
    this.#unreported.calls += sign;
    this.#unreported.tokens += sign * tokens;
    this.#unreported.cost = roundAmount(this.#unreported.cost + sign * cost);
  }

  #hold(tokens: number, cost: number): void {
    this.#held.tokens += tokens;
    this.#held.cost = roundAmount(this.#held.cost + cost);
  }

  #totalsFor(path: string): Spending[] {
    const [node = path] = path.split("/");
    const spending = this.#byNode.get(node) ?? nothing();
    this.#byNode.set(node, spending);
    return [this.total, spending];
  }
}
