import { GraphError } from "@graph/spec/errors";
import { type ModelFacts, type ModelSettings, roomOf } from "@graph/spec/plan";
import { Scale } from "./estimate.ts";
import type { Memory } from "./memory.ts";

/** In less room than this, no turn could be told of. */
const LEAST_ROOM = 150;
export const LEAST_ANSWER = 256;
/** An estimate is never this far out. */
const SURELY_OVER = 2;
/** What a vendor may put before a request that has tools. */
const FRAMING = 600;

/** How much one model takes, as far as is known now. Its methods take and give estimates, and its fields are in real tokens. */
export class Space {
  readonly context: number;
  readonly mark: number;
  readonly scale: Scale;
  readonly #answer: number;
  readonly #listed: number;
  readonly #asked: number;
  readonly #model: string;

  constructor(model: string, settings: ModelSettings, facts: ModelFacts, { learnt, gauge }: Memory) {
    this.context = (learnt && learnt.instead === facts.context ? learnt.context : facts.context) ?? Infinity;
    ({ mark: this.mark, answer: this.#answer } = roomOf(settings, { ...facts, context: this.context }));
    this.scale = new Scale(gauge);
    this.#listed = facts.context ?? Infinity;
    this.#asked = settings.maxContextTokens ?? Infinity;
    this.#model = model;
  }

  /** What is left for the turns beside a `fixed` part. That may be so long that they need some of the answer's room. */
  roomBeside(fixed: number): number {
    const left = (tokens: number): number => this.scale.estimated(tokens) - fixed;
    return Math.max(
      0,
      Math.floor(Math.max(left(this.mark), Math.min(left(this.context) / 3, left(this.#asked)))),
    );
  }

  /** Some vendors refuse a request whose longest answer would not fit, so one beyond the room kept for it needs a wide margin. */
  longestAnswer(request: number): number {
    const input = this.scale.counted(request);
    const kept = Math.min(this.#answer, this.context - input * 1.05);
    return Math.floor(Math.max(kept, this.context - input * 1.5 - FRAMING, LEAST_ANSWER));
  }

  /** Throws if there is no point in sending a `fixed` part, with or without turns that need room beside it. */
  require(fixed: number, hasTurns: boolean, hasExamples: boolean): void {
    const tokens = this.scale.counted(fixed);
    const isFull = hasTurns && this.roomBeside(fixed) < LEAST_ROOM;
    if (!isFull && tokens <= Math.min(this.#asked, this.#listed * SURELY_OVER)) return;
    const [limit, remedy] =
      this.#asked < this.context
        ? [`max_context_tokens is ${this.#asked}`, "raise max_context_tokens"]
        : [`the context of "${this.#model}" is ${this.context}`, "use a model with a larger one"];
    throw new GraphError(
      "context-too-long",
      `The system prompt, ${hasExamples ? "the examples, " : ""}the tools and the last message take about ${tokens} tokens, and ${limit}. Shorten them, set max_input_chars, or ${remedy}.`,
    );
  }
}
