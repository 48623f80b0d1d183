import { type Limits, roundAmount } from "@graph/spec/plan";
import type { Reservation } from "../events.ts";
import { UsageMeter } from "./usage.ts";

/** Limits, and what has been spent of them: by a run, or by one call of a graph whose file sets its own. */
export class Budget {
  readonly limits: Partial<Limits>;
  readonly meter: UsageMeter = new UsageMeter();
  steps = 0;
  readonly #graph: string | undefined;
  #units = 0;

  constructor(limits: Partial<Limits>, graph?: string) {
    this.limits = limits;
    this.#graph = graph;
  }

  /** Why one more model call would break a limit, if it would. */
  callShortfall(need: Reservation): string | undefined {
    if (this.#graph === undefined) return this.meter.shortfall(need, this.limits, "The run");
    const shortfall = this.meter.shortfall(need, this.limits, "It");
    return shortfall && `The graph "${this.#graph}" has limits of its own. ${shortfall}`;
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
