import { spokenForm } from "./spoken-form.ts";

/** Text that runs on for longer is cut at a comma or a space, so that speech does not wait for its end. */
const MOST_CHARACTERS = 400;
const SEGMENTER = new Intl.Segmenter("en", { granularity: "sentence" });

const FENCE = /^[\s>]*(`{3,}|~{3,})(.*)/s;
/** A heading's, a quote's or a list item's marks. An item's number is spoken. */
const LINE_MARKS = /^(?:\s*(?:>|#{1,6}\s|[-*+•]\s(?:\[[ xX]\]\s)?))+/;
/** Code and the text of a link, even if its end has not come yet. */
const UNCUT = /`+[^`]*`*|\[[^\]]*\]?/g;
const ABBREVIATIONS =
  "Mr|Mrs|Ms|Mx|Dr|Prof|Sr|Sra|Jr|St|Mt|Gen|Gov|Sen|Rev|Capt|Col|Lt|Sgt|Mme|Mlle|Hr|Fr|Nr|vs|cf|ca|approx|bzw|vgl";
/** A full stop that seldom ends a sentence: after a title, an initial, "e.g." or the number of an item. */
const GOES_ON = new RegExp(
  `(?:(?<![\\p{L}\\p{N}'’°])(?:${ABBREVIATIONS}|\\p{Lu}|\\p{L}(?:\\.\\s?\\p{L})+)|^[\\s>#"]*\\d+)\\."*\\s+$`,
  "u",
);
const BEFORE_NUMBER = /\b(?:No|Fig|Vol|Ch|Sec|Art|pp?|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.\s+$/;

/** Where the first sentence of a line's text ends, if nothing that may still follow could change that. */
function endOfSentence(text: string, isWhole: boolean): number | undefined {
  if (!/\p{Sentence_Terminal}/u.test(text)) return undefined;
  // The segmenter keeps quotes with their sentence, as the marks of emphasis must be.
  const masked = text.replace(UNCUT, (span) => "X".repeat(span.length)).replace(/[*_~]/g, '"');
  for (const { index } of SEGMENTER.segment(masked)) {
    const [before, after] = [masked.slice(0, index), masked.slice(index)];
    // Whether a full stop ends a sentence depends on the case of the next letter.
    if (!isWhole && !/\p{L}/u.test(after)) return undefined;
    // With no space after it, a "?" or "!" is part of an address or the like.
    if (!/(?:\s|[。！？][^\p{L}\p{N}]*)$/u.test(before)) continue;
    if (!GOES_ON.test(before) && !(BEFORE_NUMBER.test(before) && /^\d/.test(after))) return index;
  }
  return undefined;
}

function endOfClause(text: string): number {
  const pause = Math.max(...[", ", "; ", ": ", "，", "、"].map((mark) => text.lastIndexOf(mark)));
  const end = [pause, text.lastIndexOf(" ")].find((at) => at > text.length / 2);
  return end === undefined ? text.replace(/[\ud800-\udbff]$/, "").length : end + 1;
}

/**
 * Cuts streamed Markdown into sentences to be spoken, and leaves blocks of code out. The sentences are the same however
 * the text was divided, so those of an answer can be matched with those that were spoken before a crash.
 */
export class Sentences {
  /** What is left of the line. */
  #rest = "";
  #isLineStart = true;
  /** The marks that opened the block of code which the text is in. */
  #fence: string | undefined;

  /** Gives the sentences that this piece completes. */
  add(piece: string): string[] {
    return piece.split("\n").flatMap((part, at) => {
      const ended = at > 0 ? this.end() : [];
      this.#rest += part;
      return [...ended, ...this.#cut(false)];
    });
  }

  /** Gives the rest, at the end of a line or of the text. */
  end(): string[] {
    const [, marks, info = ""] = (this.#isLineStart && FENCE.exec(this.#rest)) || [];
    let sentences: string[] = [];
    if (this.#fence !== undefined) {
      if (marks?.startsWith(this.#fence) && info.trim() === "") this.#fence = undefined;
    } else if (marks && !info.includes("`")) this.#fence = marks;
    else sentences = this.#cut(true);
    [this.#rest, this.#isLineStart] = ["", true];
    return sentences;
  }

  #cut(isEnded: boolean): string[] {
    if (this.#fence !== undefined) return [];
    if (!isEnded && this.#isLineStart && FENCE.test(this.#rest.slice(0, MOST_CHARACTERS))) return [];
    const sentences: string[] = [];
    while (this.#rest !== "") {
      const [head, isLong] = [this.#rest.slice(0, MOST_CHARACTERS), this.#rest.length > MOST_CHARACTERS];
      const isWhole = isEnded && !isLong;
      const end = endOfSentence(head, isWhole) ?? (isLong ? endOfClause(head) : isWhole ? head.length : 0);
      if (end === 0) break;
      const written = head.slice(0, end);
      const spoken = spokenForm(this.#isLineStart ? written.replace(LINE_MARKS, "") : written);
      if (spoken !== "") sentences.push(spoken);
      [this.#rest, this.#isLineStart] = [this.#rest.slice(end), false];
    }
    return sentences;
  }
}

export function sentencesOf(text: string): string[] {
  const sentences = new Sentences();
  return [...sentences.add(text), ...sentences.end()];
}
