import { type Limits, roundAmount } from "@graph/spec/plan";
import type { ModelCallEvent, Reservation } from "../events.ts";
import { UsageMeter } from "./usage.ts";

/** What a model call asks of a budget. */
export interface Need extends Pick<ModelCallEvent, "reserved" | "isResend"> {
  /** Its limit on output may be lowered `from` one number `to` another, at which it needs only `reserved`. */
  shrinks?: { from: number; to: number; reserved: Reservation; perToken: Reservation };
  /** Why it is so large, as a sentence, if the node's own keys do not tell. */
  cause?: string;
}

/** The most of a need that a budget can meet. */
export type Grant = Pick<ModelCallEvent, "reserved" | "shrunk">;

/** A quotient of decimal prices can fall this far short of a whole number. */
const BINARY_NOISE = 1e-10;

export function lowered<Some extends Partial<Limits>>(limits: Some, given: Partial<Limits>): Some {
  const lower: Partial<Limits> = {};
  for (const [name, most] of Object.entries(given) as [keyof Limits, number][])
    lower[name] = Math.min(most, limits[name] ?? Infinity);
  return { ...limits, ...lower };
}

/** Limits, and what has been spent of them: by a run, or by one call of a graph whose file sets its own. */
export class Budget {
  limits: Partial<Limits>;
  readonly meter: UsageMeter = new UsageMeter();
  steps = 0;
  readonly #graph: string | undefined;
  #units = 0;

  constructor(limits: Partial<Limits>, graph?: string) {
    this.limits = limits;
    this.#graph = graph;
  }

  /** All that is needed, or else as much as is left, or else why the call would break a limit. */
  grant(need: Need): Grant | string {
    const { reserved, shrinks } = need;
    if (!this.#callShortfall(need, reserved)) return { reserved };
    const shortfall = this.#callShortfall(need, shrinks?.reserved ?? reserved);
    if (shortfall || !shrinks)
      return this.#graph === undefined
        ? `${shortfall}`
        : `The graph "${this.#graph}" has limits of its own. ${shortfall}`;

    const { maxTokens = Infinity, maxCost = Infinity } = this.limits;
    const { held } = this.meter;
    const { reserved: least, perToken } = shrinks;
    const byTokens = (maxTokens - held.tokens - least.tokens) / perToken.tokens;
    const byCost =
      perToken.cost > 0 ? roundAmount(maxCost - held.cost - least.cost) / perToken.cost : Infinity;
    const more = Math.floor(Math.min(byTokens, byCost, shrinks.from - shrinks.to) + BINARY_NOISE);
    return {
      reserved: {
        tokens: least.tokens + more * perToken.tokens,
        cost: roundAmount(least.cost + more * perToken.cost),
      },
      shrunk: {
        maxTokens: shrinks.to + more,
        limit: byCost < byTokens ? "max_cost" : "max_tokens",
        ...(this.#graph !== undefined && { graph: this.#graph }),
      },
    };
  }

  #callShortfall({ isResend, shrinks, cause }: Need, { tokens, cost }: Reservation): string | undefined {
    const { maxModelCalls = Infinity, maxTokens = Infinity, maxCost = Infinity } = this.limits;
    const { held, total, cached, unreported } = this.meter;
    if (!isResend && total.modelCalls + cached.modelCalls >= maxModelCalls) {
      const spender = this.#graph === undefined ? "The run" : "It";
      return `${spender} has made all ${maxModelCalls} of its model calls. Raise limits.max_model_calls.`;
    }
    const advice = (limit: string, unreported: string | false): string =>
      [
        unreported && `Requests that gave no usage hold ${unreported} of it.`,
        cause,
        `Raise limits.${limit}${shrinks || cause ? "" : ", or lower the node's max_tokens"}.`,
      ]
        .filter(Boolean)
        .join(" ");
    if (held.tokens + tokens > maxTokens)
      return `The next call could take ${tokens} tokens, and ${Math.max(0, maxTokens - held.tokens)} of ${maxTokens} are left. ${advice("max_tokens", unreported.tokens > 0 && `${unreported.tokens}`)}`;
    if (roundAmount(held.cost + cost) <= maxCost) return undefined;
    const left = Math.max(0, maxCost - held.cost);
    return `The next call could cost $${cost.toPrecision(3)}, and $${left.toPrecision(3)} of $${roundAmount(maxCost)} is left. ${advice("max_cost", unreported.tokens > 0 && `$${unreported.cost.toPrecision(3)}`)}`;
  }

  /** Why one more visit would. */
  visitShortfall(units: number, checksSteps: boolean): string | undefined {
    const { maxSteps = Infinity, maxUnits = Infinity } = this.limits;
    const isOutOfSteps = checksSteps && this.steps >= maxSteps;
    if (!isOutOfSteps && (units === 0 || roundAmount(this.#units + units) <= maxUnits)) return undefined;
    const [subject, its] =
      this.#graph === undefined ? ["The run", ""] : [`The graph "${this.#graph}"`, "its "];
    return isOutOfSteps
      ? `${subject} has taken all ${maxSteps} of its steps. Raise ${its}limits.max_steps.`
      : `${subject} has spent ${this.#units} of its ${maxUnits} units, and this visit needs ${units}. Raise ${its}limits.max_units.`;
  }

  chargeVisit(units: number): void {
    this.steps++;
    if (units > 0) this.#units = roundAmount(this.#units + units);
  }
}
