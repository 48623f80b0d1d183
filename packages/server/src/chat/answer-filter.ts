import type { Plan, RunEvent } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";
import { visibilityOf } from "@graph/spec/plan";

interface Piece {
  type: "text";
  text: string;
}

const BETWEEN_REPLIES = "\n\n";

/**
 * Makes one text of a run's public tokens, which ends with the answer. Only a node with `public: true` can put
 * anything before that.
 */
export class AnswerFilter {
  readonly #plan: Plan;
  #sent = "";
  /** The text of the last reply that had any. */
  #latest = "";
  /** The visit whose reply is being sent. */
  #speaking: number | undefined;
  /** By visit, the replies that began meanwhile. They are sent whole when they end, so that no two are interleaved. */
  readonly #waiting = new Map<number, string>();
  readonly #ended: string[] = [];
  /** The answer broke off, or some of its tokens were lost. */
  #isBroken = false;

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  get sent(): string {
    return this.#sent;
  }

  hear(event: RunEvent): Piece[] {
    if (!("task" in event) || this.#isBroken) return [];
    const { task } = event;
    if (event.event === "model_call") this.#waiting.delete(task);
    if (this.#speaking === task && this.#breaksOff(event)) {
      this.#isBroken = true;
      return [];
    }
    if (["model_reply", "model_error", "failure", "aborted"].includes(event.event))
      return this.#endReply(task);
    if (event.event !== "token" || event.kind !== "text" || event.text === "") return [];
    if (this.#speaking === task) return this.#add(event.text);
    if (!visibilityOf(this.#plan, event.node).textInOneStream) return [];
    const text = (this.#waiting.get(task) ?? "") + event.text;
    if (this.#speaking !== undefined) {
      this.#waiting.set(task, text);
      return [];
    }
    this.#waiting.delete(task);
    this.#speaking = task;
    return this.#begin(text);
  }

  /** What is still to be sent of the answer. Nothing, if a reply broke off and is not its beginning. */
  finish(answer: string): Piece[] {
    const isCut = this.#speaking !== undefined;
    if (answer.trim() === this.#latest.trim()) return [];
    if (answer.startsWith(this.#latest)) return this.#add(answer.slice(this.#latest.length));
    return isCut || answer === "" ? [] : this.#begin(answer);
  }

  /** Whether the event shows that what was sent is not the visit's reply. A node with `public` may fail and start afresh. */
  #breaksOff(event: RunEvent): boolean {
    if (event.event === "model_error" || event.event === "failure")
      return !visibilityOf(this.#plan, event.node).isDeclared;
    if (event.event !== "model_reply") return event.event === "model_call";
    const whole = event.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    return whole.trim() !== this.#latest.trim();
  }

  #endReply(task: number): Piece[] {
    const waited = this.#waiting.get(task);
    this.#waiting.delete(task);
    if (waited !== undefined) this.#ended.push(waited);
    if (this.#speaking === task) this.#speaking = undefined;
    return this.#speaking === undefined ? this.#ended.splice(0).flatMap((text) => this.#begin(text)) : [];
  }

  #begin(text: string): Piece[] {
    const gap = this.#sent === "" ? "" : BETWEEN_REPLIES;
    this.#sent += gap + text;
    this.#latest = text;
    return [{ type: "text", text: gap + text }];
  }

  #add(text: string): Piece[] {
    this.#sent += text;
    this.#latest += text;
    return [{ type: "text", text }];
  }
}

/** A client joins the pieces and takes the last paragraphs for the answer, so it must be told if they are not. */
export function requireWhole(sent: string, answer: string, run: string): void {
  const [all, end] = [sent.trim(), answer.trim()];
  const before = all.slice(0, all.length - end.length);
  if (all.endsWith(end) && (before === "" || /\n\n\s*$/.test(before.slice(-100)))) return;
  throw new GraphError(
    "run-failed",
    `The reply broke off, and what was streamed is not the answer that run "${run}" came to. Read it from that run, or ask again.`,
  );
}
