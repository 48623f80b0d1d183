import type { ModelReplyEvent, PromptEvent, Sent } from "../../events.ts";
import type { Message } from "../../extensions/provider.ts";
import type { Records } from "../../scheduler/records.ts";
import { entryAt, placeOf, promptMessages, replyTurn, type ShowResult, type Turn } from "../transcript.ts";
import { type Fit, noteOnEarlier, type Shortener } from "./fit.ts";
import type { Memory } from "./memory.ts";

/** What went before a conversation. */
export interface Past {
  /** The place of the first turn that is wanted. */
  start: number;
  /** The place of the conversation's prompt. */
  end: number;
  /** How much of a history it is, so that a resume reads as much. */
  extent?: Sent["history"];
  /** What is sent when the turns before `from` have given way. It goes before the turns from its place on. */
  pinned?: (from: number) => Turn | undefined;
  /** Its turns from this place on. It reads no others. */
  turns(from: number): Turn[];
  /** The user's last message, for a conversation that has no prompt. */
  question?(): Turn | undefined;
  /** What earlier visits or runs have left for this model. */
  memory?(to: string): Memory | undefined;
}

export const NO_PAST: Past = { start: 0, end: 0, turns: () => [] };

/** The turns of one conversation, with those that went before it. */
export class Dialogue {
  readonly past: Past;
  /** Its own turns after the prompt, each with the reply that it is, if it is one. */
  readonly own: { turn: Turn; reply?: ModelReplyEvent }[] = [];
  /** What the model is to answer. It never gives way. */
  readonly question: Turn | undefined;
  readonly #prompt: Turn;
  readonly #first: number;
  readonly #records: Records;
  readonly #show: ShowResult;
  #read: { from: number; turns: Turn[] } | undefined;
  #note: Turn | undefined;

  constructor(past: Past, prompt: PromptEvent, records: Records, show: ShowResult) {
    this.past = past;
    this.#records = records;
    this.#show = show;
    this.#prompt = { at: past.end, messages: promptMessages(prompt) };
    this.question = this.#prompt.messages.length > 0 ? this.#prompt : past.question?.();
    this.#first = placeOf(entryAt(past.end) + 1);
  }

  /** The place after the last turn. */
  get end(): number {
    return this.#first + this.own.length;
  }

  turnOf(reply: ModelReplyEvent): Turn {
    return replyTurn(this.end, reply, this.#records, this.#show);
  }

  /** Once its tool calls have their results. */
  addReply(reply: ModelReplyEvent): void {
    this.own.push({ turn: this.turnOf(reply), reply });
  }

  addPrompt(prompt: PromptEvent): void {
    this.own.push({ turn: { at: this.end, messages: promptMessages(prompt) } });
  }

  /** The turns from a place on, without the question. */
  from(place: number): Turn[] {
    const from = Math.max(place, this.past.start);
    if (from < this.past.end && from < (this.#read?.from ?? Infinity))
      this.#read = { from, turns: this.past.turns(from) };
    const earlier = from < this.past.end ? (this.#read?.turns ?? []) : [];
    return [
      ...earlier
        .slice(earlier.findLastIndex(({ at }) => at < from) + 1)
        .filter(({ at }) => at !== this.question?.at),
      ...this.own.slice(Math.max(0, from - this.#first)).map(({ turn }) => turn),
    ];
  }

  /** Every message before a place, whether or not a request had room for it. */
  before(place: number): Message[] {
    return [...this.from(0), ...(this.question ? [this.question] : [])]
      .filter(({ at }) => at < place)
      .sort((a, b) => a.at - b.at)
      .flatMap(({ messages }) => messages);
  }

  /** All that a request has under a fit, in order. */
  shown(fit: Fit, shortener: Shortener): Turn[] {
    const turns = this.#fitted(fit, shortener);
    const from = Math.max(fit.from, this.past.start);
    const pinned = this.past.pinned?.(from);
    if (!pinned) return turns;
    const isFirst = pinned.at <= from;
    const next = isFirst ? 0 : turns.findIndex(({ at }) => at >= pinned.at);
    // A request must end with what is to be answered.
    return turns.toSpliced(next < 0 ? Math.max(turns.indexOf(this.question as Turn), 0) : next, 0, pinned);
  }

  #fitted(fit: Fit, shortener: Shortener): Turn[] {
    const content = noteOnEarlier(fit, this.past.start);
    if (content !== undefined && content !== this.#note?.messages[0]?.content)
      this.#note = { at: 0, messages: [{ role: "user", content }] };
    const note = content === undefined ? [] : [this.#note as Turn];
    const turns = this.from(fit.from).map((turn) => shortener.show(turn, fit));
    const { question } = this;
    if (!question) return [...note, ...turns];
    if (question.at < fit.from) return [question, ...note, ...turns];
    const after = turns.findLastIndex(({ at }) => at < question.at) + 1;
    return [...note, ...turns.slice(0, after), question, ...turns.slice(after)];
  }
}
