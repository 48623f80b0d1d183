import type { RunEvent } from "@graph/runtime";

/**
 * Holds an interruption back while a tool call is open. Cutting one off would void its approval, or leave an effect
 * that the next turn is not told of.
 */
export class Interruption {
  readonly #abort: () => void;
  readonly #open = new Set<string>();
  #isAsked = false;

  constructor(abort: () => void) {
    this.#abort = abort;
  }

  ask(): void {
    this.#isAsked = true;
    if (this.#open.size === 0) this.#abort();
  }

  hear(event: RunEvent): void {
    if (event.event === "tool_call") this.#open.add(event.call);
    else if (event.event === "tool_result" && this.#open.delete(event.call) && this.#isAsked) this.ask();
  }
}
