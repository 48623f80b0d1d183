import { sleep } from "./clock.ts";
import { PAYEES } from "./graphs.ts";
import type { Machine } from "./machine.ts";
import type { World } from "./world.ts";

/** What a caller means to happen. Equal payments may be meant more than once. */
export interface Payment {
  run: string;
  site: string;
  /** The node's id. */
  from: string;
  to: string;
}

export interface Receipt extends Payment {
  number: number;
  word: string;
}

const nameOf = ({ run, site, to }: Omit<Payment, "from">): string => `${to} at ${site} in ${run}`;
const count = (counts: Map<string, number>, name: string, change: number): number =>
  counts.set(name, (counts.get(name) ?? 0) + change).get(name) as number;

/** It honours keys: a key that it has seen pays nobody, and gets the first receipt again. */
export class Bank {
  /** By number. */
  readonly receipts: Receipt[] = [];
  readonly #world: World;
  readonly #byKey = new Map<string, Receipt>();
  readonly #made = new Map<string, number>();
  /** By payment, and then by the conversation or the code that wants it. */
  readonly #wanted = new Map<string, Map<string, number>>();
  readonly #approvals = new Map<string, number>();

  constructor(world: World) {
    this.#world = world;
  }

  /** One attempt of `caller` wants this many. Another attempt that wants them too means the same ones. */
  want(payment: Omit<Payment, "from">, caller: string, times: number): void {
    const callers = this.#wanted.get(nameOf(payment)) ?? new Map<string, number>();
    this.#wanted.set(nameOf(payment), callers.set(caller, Math.max(times, callers.get(caller) ?? 0)));
  }

  approve(run: string, from: string): void {
    count(this.#approvals, `${run} ${from}`, 1);
  }

  async pay(machine: Machine, key: string, payment: Payment): Promise<Receipt> {
    const world = this.#world;
    await machine.survive();
    await sleep(world.latency());
    const isLost = world.suffers("failure");
    const receipt = isLost && world.draw() < 0.5 ? undefined : this.#book(key, payment);
    await sleep(world.latency());
    await machine.survive();
    if (!receipt || isLost) throw new Error(`Mishap at the bank, with ${world.word}`);
    return receipt;
  }

  /** The receipts that one attempt got for its payments, in their order. */
  checkReceipts(got: readonly { receipt: Receipt; site: string; to: string }[]): void {
    for (const { receipt, site, to } of got) {
      if (receipt.site !== site || receipt.to !== to)
        this.#world.violate(
          "one-effect-per-key",
          `Paying ${to} at ${site} gave the receipt of ${nameOf(receipt)}.`,
        );
    }
    this.checkDistinct(got.map(({ receipt }) => receipt.number));
  }

  checkDistinct(numbers: readonly number[]): void {
    const repeated = numbers.find((number, position) => numbers.indexOf(number) !== position);
    if (repeated !== undefined)
      this.#world.violate(
        "effect-once",
        `Two payments were made as one: ${nameOf(this.receipts[repeated])}.`,
      );
  }

  #book(key: string, payment: Payment): Receipt {
    const world = this.#world;
    const name = nameOf(payment);
    const earlier = this.#byKey.get(key);
    world.log(() => `bank: ${earlier ? "knows" : "pays"} ${name}, key ${key}`);
    if (earlier) {
      if (nameOf(earlier) !== name)
        world.violate(
          "one-effect-per-key",
          `The key ${key} paid ${nameOf(earlier)}, and then came for ${name}.`,
        );
      return earlier;
    }
    // A tool node wants its one payment without saying so.
    const wanted = [...(this.#wanted.get(name)?.values() ?? [1])].reduce((sum, times) => sum + times);
    const made = count(this.#made, name, 1);
    if (made > wanted) world.violate("effect-once", `${name} was paid ${made} times, and wanted ${wanted}.`);
    if (payment.to === PAYEES[2] && count(this.#approvals, `${payment.run} ${payment.from}`, -1) < 0)
      world.violate("approval", `${name} was paid without approval.`);
    const receipt = { ...payment, number: this.receipts.length, word: world.word };
    this.receipts.push(receipt);
    this.#byKey.set(key, receipt);
    return receipt;
  }
}
