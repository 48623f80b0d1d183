import type { Cause } from "../turns/causes.ts";

const SHORTEST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 60_000;

/**
 * What follows a failed turn. `resume` goes on with its run at once, and `wait` does so later. `again` takes its inputs
 * in new turns.
 */
export type Verdict = "resume" | "wait" | "again" | "set-aside";

export interface FailedTurn {
  run: string;
  cause: Cause;
  /** Whether the model answers a tiny request. Absent unless the run failed in a call of one. */
  probe?(): Promise<boolean>;
  /** False if the failure is an earlier one, and the run was only looked at. */
  wasTried: boolean;
  inputs: number;
  /** The tool results that it was sent, and that no answered turn has had. */
  untried: readonly number[];
}

/** Finds out which of an agent's inputs is bad, if any. A new leader only has to find that out again. */
export class Recovery {
  /** The failed run that is to go on. */
  held: string | undefined;
  /** Tool results that the next turn leaves out, to see whether they are what the model refuses. */
  withheld: readonly number[] = [];
  readonly #isGraph: boolean;
  /** How many of the next inputs were in a turn that failed. */
  #suspects = 0;
  /** How often in a row the turn has failed although its model was up just before or after. */
  #strikes = 0;
  /** What the last probe found. */
  #model: "up" | "down" | undefined;
  #waitingSince: number | undefined;

  constructor(isGraph: boolean) {
    this.#isGraph = isGraph;
  }

  /** The most inputs that the next turn may take. Halving finds one bad input among a thousand in ten turns. */
  get most(): number {
    if (this.#isGraph) return 1;
    return this.#suspects > 0 ? Math.ceil(this.#suspects / 2) : Infinity;
  }

  /** A run is not resumed until its model is back, since each failure of a graph runs its `finally`. */
  get mayResume(): boolean {
    return this.#model !== "down";
  }

  /** A quarter of the outage so far. */
  nextWaitMs(): number {
    this.#waitingSince ??= performance.now();
    const quarter = (performance.now() - this.#waitingSince) / 4;
    return Math.min(Math.max(quarter, SHORTEST_WAIT_MS), LONGEST_WAIT_MS);
  }

  async judge({ run, cause, probe, wasTried, inputs, untried }: FailedTurn): Promise<Verdict> {
    if (cause !== "input") {
      this.held = run;
      const wasUp = this.#model === "up";
      const isProbed = probe !== undefined && (this.#isGraph || cause === "unclear");
      this.#model = isProbed ? ((await probe()) ? "up" : "down") : undefined;
      const isDown = this.#model === "down";
      if (!wasTried) return isDown ? "wait" : "resume";
      // A model that was up and is now down may have been brought down by this input.
      if (cause === "outage" || (isDown && !wasUp)) return "wait";
      // A model's turn has had its `inference_retries` each time, and loses nothing by being split.
      const isSplit = inputs > 1 && !this.#isGraph;
      if (!isSplit && ++this.#strikes < (this.#isGraph || isDown ? 3 : 2)) return isDown ? "wait" : "resume";
    }
    this.#model = undefined;
    this.held = undefined;
    this.#strikes = 0;
    if (this.#isGraph) return "set-aside";
    if (inputs > 1) this.#suspects = inputs;
    else if (untried.length > 0 && this.withheld.length === 0) {
      this.#suspects = 1;
      this.withheld = untried;
    } else return "set-aside";
    return "again";
  }

  /** This many inputs are done with. Without a number, the search for a bad one is over. */
  settle(inputs: number = Infinity): void {
    this.#suspects = Math.max(this.#suspects - inputs, 0);
    this.#strikes = 0;
    this.#model = undefined;
    this.held = this.#waitingSince = undefined;
    this.withheld = [];
  }
}
