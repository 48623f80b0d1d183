import type { Plan, RunEvent } from "@graph/runtime";
import type { ReplyChunk } from "../openai/source.ts";
import { speakersOf } from "./speakers.ts";

/** Sorts a run's tokens into the answer and the work that leads to it. */
export class Transcriber {
  readonly #speakers: Set<string>;
  /** The visit that has the floor, and what it has said in its current reply. */
  #speaker: number | undefined;
  #said = "";
  #hasSpoken = false;
  #thinker: number | undefined;

  constructor(plan: Plan) {
    this.#speakers = new Set(speakersOf(plan));
  }

  hear(event: RunEvent): ReplyChunk[] {
    if (!("task" in event)) return [];
    if (event.event === "model_call" && event.task === this.#speaker) this.#said = "";
    if (event.event !== "token" || event.text === "") return [];
    if (event.kind === "text" && this.#speakers.has(event.node)) this.#speaker ??= event.task;
    if (event.kind === "text" && event.task === this.#speaker) return [this.#say(event.text)];
    const isNew = this.#thinker !== undefined && this.#thinker !== event.task;
    this.#thinker = event.task;
    return [{ type: "reasoning", text: (isNew ? "\n\n" : "") + event.text }];
  }

  /** What is still to be sent of the answer. */
  finish(answer: string): ReplyChunk[] {
    if (answer.trim() === this.#said.trim()) return [];
    if (!answer.startsWith(this.#said)) this.#said = "";
    return [this.#say(answer.slice(this.#said.length))];
  }

  #say(text: string): ReplyChunk {
    const gap = this.#hasSpoken && this.#said === "" ? "\n\n" : "";
    this.#hasSpoken = true;
    this.#said += text;
    return { type: "text", text: gap + text };
  }
}
