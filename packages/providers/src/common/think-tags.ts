import type { ModelChunk } from "@graph/runtime";
import type { ChatQuirks } from "@graph/spec/plan";
import type { Finish } from "./content.ts";
import { SIGN_OF_LIFE } from "./stream.ts";
import { TextPosition } from "./text-position.ts";

type Tags = readonly [open: string, close: string];

const USUAL_TAGS: Tags = ["<think>", "</think>"];
/** Those of Magistral, Kimi and Seed, which count if they start a reply. */
const OTHER_TAGS: readonly Tags[] = [
  ["[THINK]", "[/THINK]"],
  ["◁think▷", "◁/think▷"],
  ["<seed:think>", "</seed:think>"],
];
/** How much must follow a tag before its use can be told from a mention. */
const LOOKAHEAD = 8;
const MOST_BLANK = 100;
/** How a sentence about the tag goes on. */
const ABOUT_THE_TAG = /^ (tags?|blocks?|is (an?|the)|(and|or) <\/)\W?/;
const QUOTES = /["'`]/;
const NEVER_CLOSED = "It never closed its <think> tag, so all that it wrote was reasoning.";

/** What a model's earlier replies have shown. */
export interface Habit {
  startsInside: boolean;
}

/**
 * Takes the thoughts of an open model out of one reply's text, for a server that leaves them there.
 * Give it every chunk of the reply, in order.
 */
export class ThinkTags {
  /** All the text that was taken for reasoning. */
  thoughts = "";
  readonly #mode: ChatQuirks["thinkTags"];
  /** The end of the text, if it may be a tag or the start of one. */
  #held = "";
  /** Undefined until the reply's start has shown which it uses. */
  #tags: Tags | undefined;
  #answer = "";
  #position = new TextPosition();
  /** The thoughts whose tag is still open, and the text that stays the answer if they turn out to be none. */
  #open: { text: string; tag: string; isSure: boolean } | undefined;
  /** The chat template may have written the opening tag. Not so once thoughts have come in any other way. */
  #mayBeOpen = true;
  #isAfterThoughts = false;
  #hasCalls = false;
  readonly #habit: Habit;
  /** Text that is not passed on yet, since this model's replies start inside the tag. */
  #withheld: string | undefined;

  constructor(mode: ChatQuirks["thinkTags"], habit: Habit) {
    this.#mode = mode;
    this.#habit = habit;
    if (habit.startsInside) this.#withheld = "";
    if (mode === "opened") this.#open = { text: "", tag: "", isSure: false };
  }

  read(chunk: ModelChunk): ModelChunk[] {
    if (!this.#mode) return [chunk];
    if (chunk.type === "text") {
      const chunks = this.#split(chunk.text, false);
      return chunks.length > 0 ? chunks : [SIGN_OF_LIFE];
    }
    if (chunk.type === "reasoning") {
      this.#mayBeOpen = false;
      if (this.#open?.tag === "" && this.#open.text === "") this.#open = undefined;
      return [chunk];
    }
    this.#hasCalls ||= chunk.type === "tool_call";
    const before = this.#split("", true);
    return [...before, ...(chunk.type === "finish" ? this.#end(chunk) : [chunk])];
  }

  #split(more: string, isLast: boolean): ModelChunk[] {
    const chunks: ModelChunk[] = [];
    const text = this.#held + more;
    this.#tags ??= tagsOf(text, isLast);
    if (!this.#tags) {
      this.#held = text;
      return chunks;
    }
    const [open, close] = this.#tags;
    const mark = open.charAt(0);
    let from = 0;
    let until = text.length;
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + 1)) {
      const start = text.slice(at, at + close.length);
      const tag = this.#tags.find((each) => each.startsWith(start.slice(0, each.length)));
      if (!tag) continue;
      const after = text.slice(at + tag.length, at + tag.length + LOOKAHEAD);
      if (!isLast && after.length < LOOKAHEAD) {
        until = at;
        break;
      }
      if (!start.startsWith(tag)) continue;
      const before = text.slice(from, at);
      const isBlankStart = !this.#open && !this.#answer && !before.trim();
      if (!isBlankStart) this.#add(before, chunks);
      const isUsed = tag === open ? this.#opens(tag, after) : this.#closes(after, chunks);
      if (isUsed) from = at + tag.length;
      else if (!isBlankStart) from = at;
    }
    // Blank text at the start waits too, since thoughts may follow it.
    if (
      !isLast &&
      from === 0 &&
      !this.#open &&
      !this.#answer &&
      until < MOST_BLANK &&
      !text.slice(0, until).trim()
    )
      until = 0;
    this.#add(text.slice(from, until), chunks);
    this.#held = text.slice(until);
    return this.#withheld === undefined ? chunks : this.#withhold(chunks, isLast);
  }

  #withhold(chunks: ModelChunk[], isLast: boolean): ModelChunk[] {
    const passed: ModelChunk[] = [];
    let text = this.#withheld ?? "";
    for (const chunk of chunks) {
      if (chunk.type === "text") text += chunk.text;
      else if (chunk.type !== "retract") passed.push(chunk);
      else {
        passed.push({ type: "reasoning", text });
        text = "";
      }
    }
    this.#withheld = this.#mayBeOpen && !isLast ? text : undefined;
    return this.#withheld === undefined && text ? [...passed, { type: "text", text }] : passed;
  }

  #add(given: string, chunks: ModelChunk[]): void {
    const text = !this.#open && this.#isAfterThoughts ? given.trimStart() : given;
    if (!text) return;
    this.#position.advance(text);
    if (this.#open) this.#open.text += text;
    else [this.#answer, this.#isAfterThoughts] = [this.#answer + text, false];
    chunks.push({ type: this.#open ? "reasoning" : "text", text });
  }

  #opens(tag: string, after: string): boolean {
    const position = this.#position;
    const isFirst = position.isAtStart;
    if (this.#open && !isFirst) return false;
    // A closing tag after a mention of the opening one is a mention too.
    this.#mayBeOpen = false;
    if (!position.isAtLineStart || position.isInFence || ABOUT_THE_TAG.test(after)) return false;
    this.#open = { text: "", tag, isSure: isFirst };
    return true;
  }

  #closes(after: string, chunks: ModelChunk[]): boolean {
    const position = this.#position;
    if (this.#open) {
      if (QUOTES.test(position.last) && after.startsWith(position.last)) return false;
      this.thoughts += this.#open.text;
    } else if (!position.isAtStart) {
      if (!this.#mayBeOpen || !endsThoughts(position, after)) return false;
      chunks.push({ type: "retract" });
      this.#habit.startsInside = true;
      [this.thoughts, this.#answer] = [this.#answer, ""];
    }
    [this.#open, this.#mayBeOpen, this.#isAfterThoughts] = [undefined, false, true];
    this.#position = new TextPosition(/\S/.test(this.#answer));
    return true;
  }

  #end(finish: Finish): ModelChunk[] {
    const open = this.#open;
    if (!open) return [finish];
    const isWhole = finish.reason === "stop" && !this.#hasCalls;
    if (isWhole && !open.isSure) return [{ type: "text", text: open.tag + open.text }, finish];
    this.thoughts += open.text;
    return [isWhole ? { ...finish, reason: "error", detail: NEVER_CLOSED } : finish];
  }
}

/** Undefined if more text may yet complete an opening tag. */
function tagsOf(text: string, isLast: boolean): Tags | undefined {
  const start = text.trimStart();
  const mayOpen = text.length < MOST_BLANK && OTHER_TAGS.some(([open]) => open.startsWith(start));
  return OTHER_TAGS.find(([open]) => start.startsWith(open)) ?? (mayOpen && !isLast ? undefined : USUAL_TAGS);
}

/** Whether a closing tag that nothing opened ends thoughts. In a sentence, a quotation or code, it is a mention. */
function endsThoughts(position: TextPosition, after: string): boolean {
  if (position.isInFence) return false;
  if (position.isAtLineStart) return !ABOUT_THE_TAG.test(after);
  if (/^\r?\n/.test(after)) return position.last !== " " || position.isAfterSentence;
  if (position.isQuoted || /^["'`),.]/.test(after) || ABOUT_THE_TAG.test(after)) return false;
  return position.last === " " ? position.isAfterSentence : !/['([*]/.test(position.last);
}
