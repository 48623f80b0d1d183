import { canonicalJson, getMember, getOwn, type Json, type JsonObject, weightOf } from "@graph/spec/json";
import type { PromptSettings } from "@graph/spec/plan";
import type { Attachment } from "../../extensions/provider.ts";
import { fingerprint } from "../../fingerprint.ts";
import type { Job } from "../../jobs/job.ts";
import { notesField, PAGE } from "../../scheduler/history-notes.ts";
import type { Fit } from "../fitting/fit.ts";
import type { Memory } from "../fitting/memory.ts";
import { type Attached, entryAt } from "../transcript.ts";

// What the runtime keeps beside a history, where no expression sees it. A note names its message by a fingerprint, so
// one whose message has moved or changed is passed over.

/** Of one reply in an agent's message: the ids that the vendor gave its calls, and what it attached. */
export interface ReplyNote {
  ids?: string[];
  attached?: Attached;
  /** For each call, what its tool showed besides text. */
  media?: (readonly Attachment[])[];
}

/** Of an agent's message. */
export interface AnswerNote {
  /** Those of the prompt, which is the message before it. A prompt that was handed over without a word has the note itself. */
  attachments?: readonly Attachment[];
  replies: readonly ReplyNote[];
}

type Stored = AnswerNote & { of: string; index: number; weight: number };
type MessageAt = (index: number) => Json | undefined;

/** Slots are used again, so that a thread's notes stop growing. */
const SLOTS = 4096;
const PAGE_SLOTS = 64;
/** Well within the size of a state field, and of a request that vendors take. The oldest notes give way. */
const MOST_WEIGHT = 12_000_000;
/** Lower, so that the next turns need not go through the notes again. */
const WEIGHT_AFTER_CLEARING = 11_500_000;

const slotOf = (index: number): string => `answer ${index % SLOTS}`;
const pageKeyOf = (index: number): string => PAGE + Math.floor((index % SLOTS) / PAGE_SLOTS);

interface Page {
  notes: Stored[];
  weight: number;
  attachments: Attachment[];
}

/** A page never changes, so each is gone through once. */
const pages = new WeakMap<JsonObject, Page>();

function pageOf(stored: JsonObject): Page {
  const known = pages.get(stored);
  if (known) return known;
  const notes = Object.values(stored).filter(Boolean) as unknown as Stored[];
  const weight = notes.reduce((sum, note) => sum + note.weight, 0);
  const page = { notes, weight, attachments: notes.flatMap(({ attachments = [] }) => attachments) };
  pages.set(stored, page);
  return page;
}

/** Of a note that alone is too large, the latest replies stay whole. */
function lightened({ attachments, replies }: AnswerNote): AnswerNote {
  const keepsAttachments = attachments !== undefined && weightOf(attachments) <= MOST_WEIGHT;
  let left = MOST_WEIGHT - (keepsAttachments ? weightOf(attachments) : 0);
  const kept = replies.toReversed().map((reply) => {
    left -= weightOf(reply);
    return left >= 0 ? reply : { ...(reply.ids && { ids: reply.ids }) };
  });
  return { ...(keepsAttachments && { attachments }), replies: kept.reverse() };
}

/** The last message that a fit says anything about. */
const lastEntryOf = ({ from, cleared, cut }: Fit): number =>
  entryAt(Math.max(from - 1, cleared - 1, cut?.at ?? 0));

export class Notes {
  /** What to merge into them. */
  readonly added: Record<string, Json> = {};
  readonly #job: Job;
  readonly #kept: JsonObject;
  readonly #window: string;

  constructor(job: Job, { history, maxContextTokens, keepLast }: PromptSettings) {
    this.#job = job;
    this.#kept = job.visit.frame.state.read(notesField(history as string)) as JsonObject;
    // Nodes that send the same of a history to the same model share its summary.
    this.#window = `${maxContextTokens ?? ""} ${keepLast ?? ""}`;
  }

  markOf(message: Json | undefined): string {
    return fingerprint(canonicalJson(this.#job.services.environment.hide(message ?? null)));
  }

  /** Answers are often alike, so the mark covers the question too. */
  #markOfExchange(index: number, messageAt: MessageAt): string {
    return this.markOf([messageAt(index - 1) ?? null, messageAt(index) ?? null]);
  }

  #pages(): Page[] {
    return Object.keys(this.#kept).flatMap((key) =>
      key.startsWith(PAGE) ? pageOf(this.#kept[key] as JsonObject) : [],
    );
  }

  #put(index: number, note: Stored | null): void {
    const page = pageKeyOf(index);
    this.added[page] = {
      ...(this.added[page] as JsonObject | undefined),
      [slotOf(index)]: note as unknown as Json,
    };
  }

  answer(index: number, messageAt: MessageAt): AnswerNote | undefined {
    const note = getMember(getMember(this.#kept, pageKeyOf(index)), slotOf(index)) as unknown as
      | Stored
      | null
      | undefined;
    return note?.index === index && note.of === this.#markOfExchange(index, messageAt) ? note : undefined;
  }

  /** Those of earlier prompts. */
  attachments(): Attachment[] {
    return this.#pages().flatMap(({ attachments }) => attachments);
  }

  addAnswer(index: number, given: AnswerNote, messageAt: MessageAt): void {
    if (!given.attachments && !given.replies.some(({ ids, attached }) => ids ?? attached)) return;
    const note = lightened(given);
    const weight = weightOf(note);
    let total = weight;
    const all = this.#pages();
    const isFull = all.reduce((sum, page) => sum + page.weight, weight) > MOST_WEIGHT;
    for (const old of isFull ? all.flatMap(({ notes }) => notes).sort((a, b) => b.index - a.index) : []) {
      total += old.weight;
      if (total > WEIGHT_AFTER_CLEARING) this.#put(old.index, null);
    }
    const stored: Stored = { ...note, of: this.#markOfExchange(index, messageAt), index, weight };
    this.#put(index, stored);
  }

  /** How many of the last messages were the turn in progress, when an agent with `handoff` last finished. */
  get turnLength(): number {
    return (getOwn(this.#kept, "turn") as number | undefined) ?? 1;
  }

  addTurnLength(length: number): void {
    this.added.turn = length;
  }

  memory(to: string, messageAt: MessageAt): Memory {
    const note = getOwn(this.#kept, `fit ${to} ${this.#window}`) as { of: string; fit: Fit } | undefined;
    const holds = note !== undefined && note.of === this.markOf(messageAt(lastEntryOf(note.fit)));
    return { ...(getOwn(this.#kept, `model ${to}`) as Memory | undefined), ...(holds && { fit: note.fit }) };
  }

  addMemory(to: string, { fit, ...known }: Memory, messageAt: MessageAt): void {
    if (fit) this.added[`fit ${to} ${this.#window}`] = { of: this.markOf(messageAt(lastEntryOf(fit))), fit };
    if (Object.keys(known).length > 0)
      this.added[`model ${to}`] = {
        ...(getOwn(this.#kept, `model ${to}`) as JsonObject | undefined),
        ...known,
      };
  }
}
