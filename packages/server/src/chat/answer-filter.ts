import type { Plan, RunEvent } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { speakersOf } from "./speakers.ts";

interface Piece {
  type: "text";
  text: string;
}

/** Picks the answer out of a run's tokens. Drafts, verdicts and reasoning are not for its caller. */
export class AnswerFilter {
  readonly #speakers: readonly string[];
  #sent = "";
  /** A reply broke off, and the model is writing another. */
  #isBroken = false;
  #isInReply = false;

  constructor(plan: Plan) {
    this.#speakers = speakersOf(plan);
  }

  get sent(): string {
    return this.#sent;
  }

  hear(event: RunEvent): Piece[] {
    if (!("task" in event) || !this.#speakers.includes(event.node)) return [];
    if (event.event === "model_reply") this.#isInReply = false;
    if (event.event === "model_call" && this.#isInReply) this.#isBroken = true;
    if (event.event !== "token" || event.kind !== "text" || event.text === "" || this.#isBroken) return [];
    this.#isInReply = true;
    this.#sent += event.text;
    return [{ type: "text", text: event.text }];
  }

  /** What is still to be sent of the answer. Nothing, if what was sent is not its beginning. */
  finish(answer: string): Piece[] {
    const rest = answer.startsWith(this.#sent) ? answer.slice(this.#sent.length) : "";
    this.#sent += rest;
    return rest === "" ? [] : [{ type: "text", text: rest }];
  }
}

/** A client joins the pieces and takes them for the answer, so it must be told if they are not. */
export function requireWhole(sent: string, answer: string, run: string): void {
  if (sent.trim() === answer.trim()) return;
  throw new GraphError(
    "run-failed",
    `The reply broke off, and what was streamed is not the answer that run "${run}" came to. Read it from that run, or ask again.`,
  );
}
