import type * as Graph from "@graph/runtime";
import { type Random, random } from "../random.ts";
import { EPOCH } from "./clock.ts";

/** All that the simulation uses of the runtime, so that it can be given another build. */
export type Library = Pick<typeof Graph, "createRuntime" | "load" | "memoryStore">;

export const INVARIANTS = {
  "one-effect-per-key": "No key is given to two different calls, and no call gets another's result",
  "effect-once": "Each payment that a node wanted is made, and made once",
  approval: "A payment that needs approval has had one",
  "thread-fold":
    "A thread is the fold of its runs' writes, with each unfinished turn once and none that was taken back",
  "calls-told":
    "The next turn's model is told of each payment of a turn that did not finish or was taken back",
  memory: "Memory has each remembered result once",
  "bill-capped": "The vendor's bill is within the run's limits",
  "bill-reported": "The vendor's bill is within what the run reports",
  "bill-bounded": "The bill of a run that is not interrupted is within the graph's bounds",
  "budget-capped":
    "The vendor's bill for a namespace is within its budget, which counts it all and keeps nothing reserved",
  "credential-hidden": "No credential is stored, served or sent to a model",
  "credential-intact": "Nodes, tools and the vendor get the run's own credentials",
  mode: "Real, mock and dry runs stay what they are",
  timeout: "A node times out only on its own work",
  replay: "A stored run reads as it ended",
  signals: "Each signal that was accepted is taken once, in order, and before a timeout that came after it",
  progress: "Once the faults stop, every run ends, and no call fails without a documented cause",
} as const;

export type Invariant = keyof typeof INVARIANTS;

export interface Violation {
  invariant: Invariant;
  detail: string;
}

const PASSWORD = "customer-database-password";
export const CUSTOMER = {
  SHOP_API_KEY: "customer-vendor-key",
  BANK_TOKEN: "customer-bank-token",
  DATABASE_URL: `postgres://shop:${PASSWORD}@localhost/shop`,
};
/** The process's own variables, where runs bring theirs. No run may fall back on them. */
export const HOUSE = { SHOP_API_KEY: "house-vendor-key", BANK_TOKEN: "house-bank-token" };
/** Text that only looks like a hidden credential, as it is shown or as it is stored. */
const LOOKALIKES = ["${BANK_TOKEN}", "\uFDD0${BANK_TOKEN}"];
const CREDENTIALS = [CUSTOMER.SHOP_API_KEY, CUSTOMER.BANK_TOKEN, PASSWORD, ...Object.values(HOUSE)];

/** The chance of each mishap. A seed has only some of them, since a few at a time reach deeper than all at once. */
function weatherOf(draw: Random) {
  const sometimes = (...chances: number[]): number => (draw() < 0.5 ? 0 : draw.pick(chances));
  return {
    storeFault: sometimes(0.005, 0.02),
    crash: sometimes(0.005, 0.02),
    cutOff: sometimes(0, 0.01),
    failure: draw.pick([0, 0.1, 0.2, 0.4]),
    slowness: sometimes(0.05, 0.15),
    nonsense: sometimes(0.3, 0.6),
    rejection: sometimes(0.3),
    cancel: sometimes(0, 0.1),
    fork: sometimes(0.05, 0.15),
    rewind: sometimes(0.1, 0.3),
    patch: sometimes(0, 0.3),
    pretence: sometimes(0, 0.3),
    forgottenEnv: sometimes(0, 0.3),
  };
}

export type Weather = ReturnType<typeof weatherOf>;

/** What all parts of one seed share. */
export class World {
  readonly draw: Random;
  readonly weather: Weather;
  /** Where runs get their variables: from the process, from each call's `env`, or from `envFor` after the first. */
  readonly variables: "process" | "env" | "envFor";
  /** Goes through inputs, results, errors and state. In some seeds it is a credential. */
  readonly word: string;
  readonly violations: Violation[] = [];
  readonly trace: string[] | undefined;
  /** No more mishaps. */
  isCalm = false;

  constructor(seed: number, isTraced: boolean) {
    this.draw = random(seed);
    this.weather = weatherOf(this.draw);
    this.variables = this.draw.pick(["process", "process", "env", "envFor"] as const);
    this.word =
      this.draw() < 0.3 ? this.draw.pick([...Object.values(CUSTOMER), ...LOOKALIKES]) : "plain word";
    this.trace = isTraced ? [] : undefined;
  }

  suffers(mishap: keyof Weather): boolean {
    return !this.isCalm && this.weather[mishap] > 0 && this.draw() < this.weather[mishap];
  }

  /** How long a call to the bank or the vendor takes, each way. */
  latency(): number {
    return this.suffers("slowness") ? 3000 : this.draw.pick([0, 1, 20, 300]);
  }

  log(describe: () => string): void {
    this.trace?.push(`${String(Date.now() - EPOCH).padStart(7)} ${describe()}`);
  }

  violate(invariant: Invariant, detail: string): void {
    this.violations.push({ invariant, detail });
    this.log(() => `VIOLATED ${invariant}: ${detail}`);
  }

  checkHidden(text: string, place: string): void {
    const found = CREDENTIALS.find((credential) => text.includes(credential));
    if (found === undefined) return;
    const at = text.indexOf(found);
    this.violate(
      "credential-hidden",
      `${place} has …${text.slice(Math.max(0, at - 100), at + found.length)}`,
    );
  }

  /** As JSON, with the word spelt one way, whether it was hidden or not. */
  normalised(value: unknown): string {
    return JSON.stringify(value ?? null)
      .replace(/postgres:[^@]*@localhost\/shop|\$\{\w+\}/g, this.word)
      .replaceAll(CUSTOMER.SHOP_API_KEY, this.word);
  }
}
