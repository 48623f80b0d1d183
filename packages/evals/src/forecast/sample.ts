import type { JournalEvent } from "@graph/runtime";
import { UsageMeter } from "@graph/runtime/internal";
import { NodeClocks } from "./node-clocks.ts";
import type { Subject } from "./subject.ts";
import type { Amounts, Sample } from "./types.ts";

/** Works out what a run took from its events, and keeps none of them. */
export class Sampler {
  /** A script answered in place of a model, so a real run would take more. */
  isScripted = false;
  readonly #callers: ReadonlySet<string>;
  readonly #ids: ReadonlySet<string>;
  readonly #clocks = new NodeClocks((path) => this.#topOf(path));
  readonly #total = new UsageMeter();
  readonly #meters = new Map<string, UsageMeter>();
  readonly #reserved = new Map<string, number>();
  /** The most that one call reserved beyond what it then cost. */
  #unused = 0;

  constructor({ plan: { nodes }, callers }: Subject) {
    this.#callers = callers;
    this.#ids = new Set(nodes.map(({ id }) => id));
  }

  hear(heard: JournalEvent): void {
    // A reply from an evaluation's cache counts at what it would cost.
    const event = "cached" in heard ? { ...heard, ...heard.cached, cached: undefined } : heard;
    this.#clocks.hear(event);
    if ("scripted" in event && event.scripted !== undefined)
      this.isScripted ||= event.event === "model_reply" || this.#callers.has(event.node);
    if (event.event !== "model_call" && event.event !== "model_reply" && event.event !== "model_error")
      return;
    const [node, key] = [this.#topOf(event.node), `${event.task} ${event.call}`];
    const meter = this.#meters.get(node) ?? new UsageMeter();
    this.#meters.set(node, meter);
    if (event.event === "model_call") {
      this.#reserved.set(key, event.reserved.cost);
      for (const each of [meter, this.#total]) each.reserve(event);
      return;
    }
    // A call that gave no usage keeps all that it reserved.
    if (event.usage)
      this.#unused = Math.max(this.#unused, (this.#reserved.get(key) ?? 0) - (event.cost ?? 0));
    this.#reserved.delete(key);
    for (const each of [meter, this.#total]) each.settle(event);
  }

  sample(): Sample {
    const amountsOf = (meter: UsageMeter | undefined, timeMs: number): Amounts => ({
      cost: meter ? meter.total.cost : 0,
      modelCalls: meter?.total.modelCalls ?? 0,
      timeMs,
    });
    return {
      ...amountsOf(this.#total, this.#clocks.ms),
      byNode: new Map(this.#clocks.byNode.map(([node, ms]) => [node, amountsOf(this.#meters.get(node), ms)])),
      // A call waits for those in flight rather than fail, so only one reservation has to fit at a time.
      needs: this.#total.held.cost + this.#unused,
    };
  }

  /** An imported format may allow a slash in an id. */
  #topOf(path: string): string {
    for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1))
      if (this.#ids.has(path.slice(0, end))) return path.slice(0, end);
    return path.split("/")[0] as string;
  }
}
