import { freezeJson, type JsonObject } from "@graph/spec/json";
import type { PromptSettings } from "@graph/spec/plan";
import type { Change, Sent } from "../../events.ts";
import type { Attachment, UserMessage } from "../../extensions/provider.ts";
import type { Job } from "../../jobs/job.ts";
import { notesField } from "../../scheduler/history-notes.ts";
import type { Concluded } from "../conversation.ts";
import type { Past } from "../fitting/dialogue.ts";
import type { Fit } from "../fitting/fit.ts";
import { entryAt, isSummaryCall, placeOf, resultCutter, type Turn } from "../transcript.ts";
import { isHandedOver } from "./handed-over.ts";
import { Notes } from "./notes.ts";
import { isQuestion, type Reading, readTurns } from "./read.ts";
import { unlistedTurns } from "./unlisted.ts";
import { answerMessage } from "./write.ts";

/** A smaller request is far from any context, so what it says of the tokenizer is not worth storing. */
const WORTH_GAUGING = 1000;

const HANDED_OVER = "[The conversation has been handed over to you. Go on with the user's request.]";

const sourceOf = (attachment: Attachment): string =>
  "data" in attachment ? attachment.data : attachment.url;

/** A file that each turn attaches is sent once, with the latest. */
function without(attachments: readonly Attachment[], turn: Turn): Turn {
  const [message] = turn.messages;
  if (attachments.length === 0 || message?.role !== "user" || !message.attachments) return turn;
  const { attachments: own, ...rest } = message;
  const others = own.filter((each) => !attachments.some((other) => sourceOf(other) === sourceOf(each)));
  return { ...turn, messages: [others.length > 0 ? { ...rest, attachments: others } : rest] };
}

/** A state field with `reduce: messages`, as one visit reads it and adds to it. */
export class History implements Past {
  readonly start: number;
  readonly end: number;
  readonly extent: NonNullable<Sent["history"]>;
  readonly pinned: (from: number) => Turn | undefined;
  readonly #job: Job;
  readonly #field: string;
  readonly #notes: Notes;
  readonly #reading: Reading;
  /** Where the turn in progress begins, if another agent has handed it over. */
  readonly #handedFrom: number | undefined;

  constructor(job: Job, settings: PromptSettings, field: string) {
    const { frame, records } = job.visit;
    const entries = frame.state.read(field) as JsonObject[];
    const notes = new Notes(job, settings);
    // Other branches may add to it meanwhile. A conversation goes on from what its first request had.
    const first = records.all().find(({ event, call }) => event === "model_reply" && !isSummaryCall(call));
    const had = first?.event === "model_reply" ? first.sent?.history : undefined;
    const length = had && had.last === notes.markOf(entries[had.length - 1]) ? had.length : entries.length;

    // An exchange starts at a user's message, so trimming never leaves an answer without its question.
    // Without a prompt, the history's last message is the question, and is kept besides.
    // So is all of a turn that was handed over.
    if (isHandedOver(job.visit, field, entries[length - 1]))
      this.#handedFrom = Math.max(0, length - notes.turnLength);
    const isLastAsked = settings.prompt === undefined && this.#handedFrom === undefined;
    const wanted = (settings.keepLast ?? Infinity) + (isLastAsked ? 1 : 0);
    let from = wanted === Infinity ? 0 : (this.#handedFrom ?? length);
    for (let exchanges = 0; from > 0 && exchanges < wanted; )
      if (isQuestion(entries[--from] as JsonObject)) exchanges++;
    let strictFrom = length;
    while (strictFrom > from && entries[strictFrom - 1]?.role !== "assistant") strictFrom--;

    this.start = placeOf(from);
    this.end = placeOf(length);
    this.extent = { length, last: notes.markOf(entries[length - 1]) };
    this.pinned = unlistedTurns(job, settings, field, entries, length);
    this.#job = job;
    this.#field = field;
    this.#notes = notes;
    const noteAt: Reading["noteAt"] = (index) => notes.answer(index, (at) => entries[at]);
    this.#reading = { field: `state.${field}`, entries, strictFrom, noteAt, show: resultCutter(job) };
  }

  get #attachments(): readonly Attachment[] {
    return this.#job.visit.records.get("prompt", "0")?.attachments ?? [];
  }

  turns(from: number): Turn[] {
    const attachments = this.#attachments;
    const turns = readTurns(this.#reading, entryAt(from), this.extent.length).map((turn) =>
      without(attachments, turn),
    );
    const last = turns.at(-1);
    // Strict vendors refuse a request that ends in a reply, and others go on with that reply.
    if (this.#handedFrom !== undefined && !this.#hasPrompt && last?.messages.at(-1)?.role === "assistant")
      turns.push({ at: last.at + 1, messages: [{ role: "user", content: HANDED_OVER }] });
    return turns;
  }

  get #hasPrompt(): boolean {
    return Boolean(this.#job.visit.records.get("prompt", "0")?.text) || this.#attachments.length > 0;
  }

  /** Tells which parts of a prompt the agents that handed this turn over have put into the history already. */
  repeats(): (part: string | Attachment) => boolean {
    const handedFrom = this.#handedFrom;
    if (handedFrom === undefined) return () => false;
    const saidFrom = (from: number): UserMessage[] =>
      readTurns(this.#reading, from, this.extent.length)
        .flatMap(({ messages }) => messages)
        .filter((message) => message.role === "user");
    // A prompt and the text of each attached file are paragraphs of one message.
    const padded = (text: string): string => `\n\n${text.trim().replace(/\n{3,}/g, "\n\n")}\n\n`;
    const texts = saidFrom(handedFrom).map(({ content }) => padded(content));
    let sources: Set<string> | undefined;
    return (part) => {
      if (typeof part === "string") return texts.some((text) => text.includes(padded(part)));
      // A file that an earlier turn has too is kept with that one.
      sources ??= new Set(
        saidFrom(entryAt(this.start)).flatMap(({ attachments = [] }) => attachments.map(sourceOf)),
      );
      return sources.has(sourceOf(part));
    };
  }

  /** Where the turn in progress begins: at what was handed over, at its own prompt, or else at the last question. */
  #turnStart(): number {
    if (this.#handedFrom !== undefined) return this.#handedFrom;
    const { length } = this.extent;
    return this.#hasPrompt
      ? length
      : Math.max(
          0,
          this.#reading.entries.findLastIndex((entry, at) => at < length && isQuestion(entry)),
        );
  }

  question(): Turn | undefined {
    for (let index = this.extent.length - 1; index >= entryAt(this.start); index--)
      if (isQuestion(this.#reading.entries[index] as JsonObject))
        return readTurns(this.#reading, index, index + 1)[0];
    return undefined;
  }

  memory(to: string): ReturnType<Notes["memory"]> {
    const { entries } = this.#reading;
    return this.#notes.memory(to, (index) => (index < this.extent.length ? entries[index] : undefined));
  }

  /** Its notes, which even a node that only reads keeps, and the exchange if it `addsExchange`. */
  writes(concluded: Concluded, addsExchange: boolean): Change[] {
    const [field, { entries }] = [this.#field, this.#reading];
    const { length } = this.extent;
    const added: JsonObject[] = [];
    let translate = (fit: Fit): Fit | undefined =>
      fit.from > this.end
        ? undefined
        : {
            from: fit.from,
            cleared: Math.min(fit.cleared, this.end),
            ...(fit.summary && { summary: fit.summary }),
          };
    if (addsExchange) {
      if (concluded.prompt !== "" || this.#attachments.length > 0)
        added.push({ role: "user", content: concluded.prompt });
      const { state } = this.#job.visit.frame;
      const answer = answerMessage(this.#job, concluded, length + added.length, state.sizeOf(field));
      const isSilent = concluded.handedTo !== undefined && concluded.text === "" && !answer.message.steps;
      if (!isSilent) added.push(answer.message);
      if (this.#job.visit.node.features.handoff)
        this.#notes.addTurnLength(length + added.length - this.#turnStart());
      // It lands after whatever other branches have added meanwhile.
      const now = state.read(field) as JsonObject[];
      const attachments = this.#newAttachments();
      this.#notes.addAnswer(
        now.length + added.length - 1,
        { ...(attachments.length > 0 && { attachments }), replies: answer.replies },
        (index) => now[index] ?? added[index - now.length],
      );
      translate = answer.translate;
    }
    for (const [to, { fit: made, learnt, gauge }] of concluded.memories) {
      const fit = made && translate(made);
      const memory = {
        ...(fit && { fit }),
        ...(learnt && { learnt }),
        ...(gauge && gauge[0] > WORTH_GAUGING && { gauge }),
      };
      this.#notes.addMemory(to, memory, (index) => (index < length ? entries[index] : added[index - length]));
    }
    const changes: Change[] = [
      [field, added],
      [notesField(field), this.#notes.added],
    ];
    return changes.flatMap(([name, value]): Change[] =>
      Object.keys(value as object).length > 0 ? [[name, freezeJson(value, "The history")]] : [],
    );
  }

  #newAttachments(): readonly Attachment[] {
    const own = this.#attachments;
    const kept = own.length > 0 ? this.#notes.attachments().map(sourceOf) : [];
    return own.filter((each) => !kept.includes(sourceOf(each)));
  }
}
