import type { Store } from "@graph/runtime";
import { Budget, type CallOutcome, type ModelCallEvent, usageOf } from "@graph/runtime/internal/evaluations";
import { LineWriter, readLines } from "../stored/files.ts";
import type { Evaluation, Spent } from "../types.ts";
import { type Booking, UsageBook } from "./usage-book.ts";

/** A request that was sent, as a journal has it. `task` numbers the evaluation's requests, and `node` is the graph's name. */
type Sending = ModelCallEvent;
type Ending = Pick<CallOutcome, "usage" | "cost" | "doubt"> & { task: number; turnedAway?: true };

/** With no usage, a request counts at its worst case. */
const LOST = { cost: 0 };
const UNSENT = { cost: 0, usage: { inputTokens: 0, outputTokens: 0 }, turnedAway: true } as const;

/** One request's place in the ledger. */
export interface Entry {
  /** Call it before the request goes. */
  send(opening: ModelCallEvent, graph: string): void;
  /** Only the first call counts. Without an outcome, a request that was sent is lost. */
  end(outcome?: CallOutcome): void;
}

/** Counts an evaluation's requests with the engine's own meter, and in a file, so that the count outlasts a kill. */
export class Ledger {
  readonly budget: Budget;
  /** By the processes that were killed. */
  earlier: Spent | undefined;
  readonly #file: LineWriter;
  readonly #book: UsageBook | undefined;
  readonly #open = new Map<string, Sending>();
  #count = 0;

  static async open(file: string, limits: Evaluation["limits"], id: string, store?: Store): Promise<Ledger> {
    const ledger = new Ledger(file, limits, id, store);
    for await (const line of readLines<Sending | Ending | Booking>(file)) {
      if ("booking" in line) ledger.#book?.recall(line);
      else if ("reserved" in line) ledger.#sent(line);
      else ledger.#ended(line);
    }
    await ledger.#book?.recover();
    ledger.#loseOpen();
    const { cost, modelCalls } = ledger.budget.meter.total;
    if (modelCalls > 0) ledger.earlier = { cost, modelCalls, cachedCalls: 0 };
    return ledger;
  }

  private constructor(file: string, limits: Evaluation["limits"], id: string, store: Store | undefined) {
    this.budget = new Budget(limits);
    this.#file = new LineWriter(file);
    this.#book = store && new UsageBook(store, id, (booking) => this.#file.add(booking));
  }

  reserve(reserved: ModelCallEvent["reserved"]): Entry {
    const { meter } = this.budget;
    const held = {
      event: "model_call",
      at: 0,
      node: "",
      task: ++this.#count,
      call: "",
      model: "",
      reserved,
    } as const;
    const { task } = held;
    let state: "held" | "sent" | "over" = "held";
    const giveBack = (): void => meter.settle({ ...held, ...asEnding(UNSENT) });
    meter.reserve(held);
    return {
      // The run's own limits may have lowered the reservation.
      send: ({ model, sentTo, reserved }, graph) => {
        const sending = { ...held, at: Date.now(), node: graph, model, sentTo, reserved };
        this.#file.add(sending);
        giveBack();
        this.#sent(sending);
        state = "sent";
      },
      end: (outcome) => {
        const was = state;
        state = "over";
        if (was === "held") giveBack();
        if (was !== "sent") return;
        const { usage, cost, doubt, turnedAway } = { ...LOST, ...outcome } as Ending;
        this.#end({ task, usage, cost, doubt, ...(turnedAway && { turnedAway }) });
      },
    };
  }

  async close(): Promise<void> {
    try {
      this.#loseOpen();
      await this.#book?.close();
    } finally {
      this.#file.close();
    }
  }

  #loseOpen(): void {
    for (const { task } of [...this.#open.values()]) this.#end({ task, ...LOST });
  }

  #sent(sending: Sending): void {
    this.#count = Math.max(this.#count, sending.task);
    this.#open.set(`${sending.task} `, sending);
    this.budget.meter.reserve(sending);
  }

  #end(ending: Ending): void {
    if (!this.#open.has(`${ending.task} `)) return;
    this.#ended(ending);
    this.#file.add(ending);
    this.#book?.flushSoon();
  }

  #ended(ending: Ending): void {
    const sending = this.#open.get(`${ending.task} `);
    if (!sending) return;
    const event = { ...sending, ...asEnding(ending) };
    this.budget.meter.settle(event);
    const used = usageOf(event, this.#open);
    if (used) this.#book?.add(sending.node, used);
  }
}

/** The meter reads only the bill, which an error has as a reply does. */
function asEnding(bill: Omit<Ending, "task">): Extract<CallOutcome, { event: "model_error" }> {
  return { ...bill, event: "model_error", error: { code: "", message: "" } };
}
