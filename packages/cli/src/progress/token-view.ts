import type { RunEvent } from "@graph/runtime";
import { note, write } from "../print/streams.ts";
import type { View } from "./view.ts";

interface Reply {
  node: string;
  text: string;
  isWhole: boolean;
}

/** Prints the models' text as it comes. Of replies that overlap, each waits for the one before it. */
export class TokenView implements View {
  readonly #hasHeadings: boolean;
  readonly #queue: Reply[] = [];
  readonly #open = new Map<number, Reply>();
  #isBegun = false;
  #last: string | undefined;

  constructor(hasHeadings: boolean) {
    this.#hasHeadings = hasHeadings;
  }

  hear(event: RunEvent): void {
    if (event.event === "token" && event.kind === "text") this.#add(event.task, event.node, event.text);
    else if (
      event.event === "model_reply" ||
      event.event === "model_error" ||
      event.event === "aborted" ||
      event.event === "failure"
    )
      this.#close(event.task);
  }

  rest(): void {
    for (const task of this.#open.keys()) this.#close(task);
  }

  /** Whether printing this output would only repeat the last reply. */
  endedWith(output: unknown): boolean {
    return typeof output === "string" && output.trim() === this.#last?.trim();
  }

  #add(task: number, node: string, text: string): void {
    let reply = this.#open.get(task);
    if (!reply) {
      reply = { node, text: "", isWhole: false };
      this.#open.set(task, reply);
      this.#queue.push(reply);
    }
    reply.text += text;
    if (this.#isBegun && reply === this.#queue[0]) write(text);
    else this.#advance();
  }

  #close(task: number): void {
    const reply = this.#open.get(task);
    if (!reply) return;
    this.#open.delete(task);
    reply.isWhole = true;
    this.#advance();
  }

  #advance(): void {
    for (let reply = this.#queue[0]; reply; reply = this.#queue[0]) {
      if (!this.#isBegun) {
        if (this.#hasHeadings) note(`${reply.node}:`, "dim");
        write(reply.text);
      }
      this.#isBegun = !reply.isWhole;
      if (!reply.isWhole) return;
      if (!reply.text.endsWith("\n")) write("\n");
      this.#last = this.#queue.shift()?.text;
    }
  }
}
