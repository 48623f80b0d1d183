import { type Limits, roundAmount } from "@graph/spec/plan";
import type { Reservation } from "../events.ts";
import { UsageMeter } from "./usage.ts";

/** The limits that a child's or a tool's own file sets, and what one call of that graph has spent of them. */
export class Budget {
  readonly limits: Partial<Limits>;
  readonly meter: UsageMeter = new UsageMeter();
  readonly #subject: string;
  #steps = 0;
  #units = 0;

  constructor(name: string, limits: Partial<Limits>) {
    this.limits = limits;
    this.#subject = `The graph "${name}"`;
  }

  /** Why one more model call would break a limit, if it would. */
  callShortfall(need: Reservation): string | undefined {
    const shortfall = this.meter.shortfall(need, this.limits, "It");
    return shortfall && `${this.#subject} has limits of its own. ${shortfall}`;
  }

  /** Why one more visit would. */
  visitShortfall(units: number): string | undefined {
    const { maxSteps = Infinity, maxUnits = Infinity } = this.limits;
    if (this.#steps >= maxSteps)
      return `${this.#subject} has taken all ${maxSteps} of its steps. Raise its limits.max_steps.`;
    if (roundAmount(this.#units + units) > maxUnits)
      return `${this.#subject} has spent ${this.#units} of its ${maxUnits} units, and this visit needs ${units}. Raise its limits.max_units.`;
    return undefined;
  }

  chargeVisit(units: number): void {
    this.#steps++;
    this.#units = roundAmount(this.#units + units);
  }
}
