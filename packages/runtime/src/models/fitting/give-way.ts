import type { Turn } from "../transcript.ts";
import { tokensIn, tokensOf } from "./estimate.ts";
import type { Fit, Shortener } from "./fit.ts";
import { squeeze } from "./summary.ts";

// Decides what gives way. Each change makes a vendor's prompt cache miss, so it frees half of the room at once.

const LEAST_RESULT_CHARS = 240;
const MOST_SUMMARY_TOKENS = 1500;
const NOTE_TOKENS = 50;

/** All sizes are estimates. */
export interface Crowding {
  fit: Fit;
  /** The turns that are sent now, without the question, which always is. */
  turns: readonly Turn[];
  /** The question's place. If a turn follows it, the last is what the model must answer now. */
  questionAt: number;
  /** What the system prompt, the tools and the question leave. */
  room: number;
  maySummarise: boolean;
  /** The place after the last turn. */
  end: number;
}

export const summaryRoom = (room: number): number => Math.floor(Math.min(room / 5, MOST_SUMMARY_TOKENS));

const sizeOf = ({ messages }: Turn): number => tokensOf(messages);
const total = (turns: readonly Turn[]): number => turns.reduce((sum, turn) => sum + sizeOf(turn), 0);

/** A fit within the room. If its `from` has moved, it leaves room for a new summary. */
export function giveWay(crowding: Crowding, shortener: Shortener): Fit {
  const { turns, questionAt } = crowding;
  const fit = narrowed(crowding, shortener);
  // A summary of only what went before the question stays before it.
  const isBefore =
    crowding.fit.from <= questionAt && !turns.some(({ at }) => at > questionAt && at < fit.from);
  return isBefore && fit.from > questionAt ? { ...fit, from: questionAt } : fit;
}

function narrowed(crowding: Crowding, shortener: Shortener): Fit {
  const { turns, questionAt, room, maySummarise, end } = crowding;
  const endsInNews = (turns.at(-1)?.at ?? -1) > questionAt;
  let { fit } = crowding;
  const [old, latest] = endsInNews ? [turns.slice(0, -1), turns.at(-1)] : [turns, undefined];
  const shown = (some: readonly Turn[]): Turn[] => some.map((turn) => shortener.show(turn, fit));
  const news = latest ? sizeOf(shortener.show(latest, fit)) : 0;
  let note = fit.from > 0 ? NOTE_TOKENS + tokensIn(fit.summary?.text ?? "") : 0;

  let size = total(shown(old));
  let { cleared } = fit;
  for (const turn of old) {
    if (note + size + news <= room / 2) break;
    const freed = sizeOf(shortener.show(turn, fit)) - sizeOf(shortener.clear(turn));
    if (freed !== 0) [size, cleared] = [size - freed, turn.at + 1];
  }

  const least = latest ? sizeOf(shortener.cut(latest, { at: latest.at, chars: 0, isBare: true })) : 0;
  const needed = latest ? Math.min(news, least + LEAST_RESULT_CHARS * (latest.messages.length - 1)) : 0;
  // Without a summary the turns would be lost to the model, so they stay for longer.
  const isFull = note + size > room * (maySummarise ? 0.6 : 0.8) || note + size + needed > room;
  const sparesNews = note + size + news > room && NOTE_TOKENS + summaryRoom(room) + news <= room;
  if (isFull || (maySummarise && sparesNews && size > room / 4)) {
    // It may have been made for a larger room, and there may be no new one to take its place.
    if (fit.summary)
      fit = { ...fit, summary: { ...fit.summary, text: squeeze([fit.summary.text], summaryRoom(room)) } };
    note = NOTE_TOKENS + (maySummarise ? summaryRoom(room) : tokensIn(fit.summary?.text ?? ""));
    if (note + least > room) return { ...fit, from: end };
    const most = Math.min(room * (maySummarise ? 0.3 : 0.4), room - note - news);
    const kept = latestWithin(old, most, (turn) => sizeOf(shortener.show(turn, { ...fit, cleared })));
    // Results need not give way as well, if what is left of the turns has room for them.
    if (total(shown(kept)) <= most) cleared = fit.cleared;
    fit = { ...fit, cleared, from: (kept[0] ?? latest)?.at ?? end };
    size = total(shown(kept));
  } else fit = { ...fit, cleared };

  const left = room - note - size;
  return latest && news > left ? { ...fit, cut: cutToFit(latest, left, shortener) } : fit;
}

/** The latest turns that fit in `most`. They begin with a user's message, if they have one. */
function latestWithin(turns: readonly Turn[], most: number, measure: (turn: Turn) => number): Turn[] {
  let from = turns.length;
  for (let size = 0; from > 0; from--) {
    size += measure(turns[from - 1] as Turn);
    if (size > most) break;
  }
  const kept = turns.slice(from);
  const opening = kept.findIndex(({ messages }) => messages[0]?.role === "user");
  return kept.slice(Math.max(0, opening));
}

function cutToFit(turn: Turn, room: number, shortener: Shortener): Fit["cut"] {
  const { at, messages } = turn;
  const isBare = sizeOf(shortener.cut(turn, { at, chars: LEAST_RESULT_CHARS })) > room;
  let chars = Math.max(...messages.map(({ role, content }) => (role === "tool" ? content.length : 0)));
  for (;;) {
    const cut = { at, chars, ...(isBare && { isBare }) };
    const size = sizeOf(shortener.cut(turn, cut));
    if (size <= room || chars === 0) return cut;
    chars = Math.max(0, Math.floor(chars * Math.min(0.9, room / size)));
  }
}
