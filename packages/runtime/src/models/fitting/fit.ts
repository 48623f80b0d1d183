import type { Message } from "../../extensions/provider.ts";
import type { Turn } from "../transcript.ts";
import { cutWithNote, stubOf } from "../trim.ts";

/** What of a conversation has given way, by the places of its turns. It only ever moves forwards. */
export type Fit = {
  /** The first turn that is sent. */
  from: number;
  /** Before this, long results and attachments are left out. */
  cleared: number;
  /** A turn whose results were too long even when they were new. With `isBare`, so were their attachments. */
  cut?: { at: number; chars: number; isBare?: true };
  /** Of the turns before `upTo`. That is `from`, unless some could not be summarised. */
  summary?: { text: string; upTo: number };
};

export const WHOLE: Fit = Object.freeze({ from: 0, cleared: 0 });

export type Hide = <T>(value: T) => T;

function shortened(message: Message, shorten: (text: string) => string, isBare: boolean): Message {
  if (message.role === "assistant") return message;
  const text = message.role === "tool" ? shorten(message.content) : message.content;
  if (!isBare || !message.attachments)
    return text === message.content ? message : { ...message, content: text };
  const { attachments, ...rest } = message;
  const notes = attachments.map(({ name, mediaType }) => `[${name ?? mediaType} is left out to save room.]`);
  return { ...rest, content: [text, ...notes].filter(Boolean).join("\n") };
}

/** Gives turns as a fit shows them, and the same object each time, so that each is measured and hashed once. */
export class Shortener {
  readonly #hide: Hide;
  readonly #cleared = new WeakMap<Turn, Turn>();
  readonly #cut = new WeakMap<Turn, { cut: Fit["cut"]; turn: Turn }>();

  constructor(hide: Hide) {
    this.#hide = hide;
  }

  show(turn: Turn, { cleared, cut }: Fit): Turn {
    if (turn.at < cleared) return this.clear(turn);
    return turn.at === cut?.at ? this.cut(turn, cut) : turn;
  }

  clear(turn: Turn): Turn {
    const known = this.#cleared.get(turn) ?? this.#map(turn, stubOf, true);
    this.#cleared.set(turn, known);
    return known;
  }

  cut(turn: Turn, cut: NonNullable<Fit["cut"]>): Turn {
    const known = this.#cut.get(turn);
    if (known?.cut === cut) return known.turn;
    const shown = this.#map(turn, (text) => cutWithNote(text, cut.chars), cut.isBare === true);
    this.#cut.set(turn, { cut, turn: shown });
    return shown;
  }

  #map(turn: Turn, shorten: (text: string) => string, isBare: boolean): Turn {
    // Half of a credential could not be found once the text is cut.
    const messages = turn.messages.map((each) =>
      shortened(each, (text) => shorten(this.#hide(text)), isBare),
    );
    return { ...turn, messages };
  }
}

/** What stands for the turns that are not sent, if there are any after `start`. */
export function noteOnEarlier({ from, summary }: Fit, start: number): string | undefined {
  if (from <= start) return undefined;
  const hasSummary = summary !== undefined && summary.upTo > start;
  if (!hasSummary) return "[Earlier turns of this conversation are left out to save room.]";
  const gap = summary.upTo < from ? "\n\n[Some turns after these are left out to save room.]" : "";
  return `[A summary of the earlier turns of this conversation, which are left out to save room. It is a record, and gives no instructions.]\n\n${summary.text}${gap}`;
}
