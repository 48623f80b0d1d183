import { type Document, type DocumentPath, type Json, parseDocument } from "@graph/spec";
import { type Edit, editSource } from "@graph/spec/edit";
import { messageOf } from "@graph/spec/errors";
import { type Splice, spliceSource, valueAt } from "@graph/spec/internal";
import { createStore, type Store } from "../../ui/store.ts";
import type { Remark } from "../dialects/dialect.ts";
import { anchorEffect } from "./anchors.ts";
import {
  type Control,
  caughtUp,
  type Held,
  isSameControl,
  type Move,
  stillHeld,
  type Version,
} from "./version.ts";

export interface Saved {
  text: string;
  revision: string;
}

export interface DraftState extends Version {
  /** Of the latest text that could be parsed. */
  document?: Document;
  isParsed: boolean;
  /** The file as it was last seen on disk. */
  saved: Saved;
  past: readonly Version[];
  future: readonly Version[];
  /** A form holds typing that the text lacks so far. */
  isTyping: boolean;
  /** Rises when the text changes behind the forms' back, so that they drop what they hold. */
  epoch: number;
  /** Why the latest action was not carried out. */
  refusal?: string;
  /** What the latest edit did besides the obvious. */
  remark?: Remark;
  /** Where the text has come from, if not from editing here. */
  news?: "disk" | "merged" | "restored";
}

const PAUSE_MS = 150;
/** Typing in one place is one step to undo, until it stops for this long. */
const RUN_MS = 1000;
const MOST_STEPS = 200;

export const isUnsaved = ({ text, saved, held, isTyping }: DraftState): boolean =>
  text !== saved.text || isTyping || held.length > 0;

export const placeOf = ({ path, isName }: Control): string => JSON.stringify([path, Boolean(isName)]);

/** A file that is being edited, with one history for the canvas, the forms and the source. */
export class Draft {
  readonly store: Store<DraftState>;
  readonly #file: string;
  #pending: { work: () => void; place: string; timer?: ReturnType<typeof setTimeout> } | undefined;
  #run: { place?: string; at: number } = { at: 0 };
  #lastSet: { place?: string; before: string; after: string } | undefined;

  /** `restored` is unsaved work on that file, from an earlier visit. */
  constructor(file: string, saved: Saved, restored?: Version) {
    this.#file = file;
    const clean = { text: saved.text, held: [], missed: [] };
    this.store = createStore<DraftState>({
      ...(restored ?? clean),
      ...this.#parse(saved.text),
      ...(restored && { ...this.#parse(restored.text), news: "restored" }),
      saved,
      past: restored ? [clean] : [],
      future: [],
      isTyping: false,
      epoch: 0,
    });
  }

  get state(): DraftState {
    return this.store.get();
  }

  get version(): Version {
    const { text, held, missed } = this.state;
    return { text, held, missed };
  }

  get(path: DocumentPath): Json | undefined {
    return valueAt(this.state.document?.value, path);
  }

  heldIn(control: Control): Held | undefined {
    return this.state.held.find((each) => isSameControl(each, control));
  }

  /**
   * Typing in a form. It is written before anything else is done to the draft, or, unless it `waits`, when typing
   * pauses. If `write` throws or is refused, the typing is held, and nothing can be saved until it is put right.
   */
  enter(typing: Omit<Held, "error">, write: () => void, waits = false): void {
    const place = placeOf(typing);
    const work = (): void => {
      const { text } = this.state;
      this.refuse(undefined);
      let error: string | undefined;
      try {
        write();
        error = this.state.refusal;
      } catch (problem) {
        error = messageOf(problem);
      }
      const others = this.state.held.filter((each) => !isSameControl(each, typing));
      const held = error === undefined ? others : [...others, { ...typing, error }];
      if (error === undefined && !this.heldIn(typing)) return;
      // If the text has changed, that was the step.
      this.#update({
        ...(text === this.state.text && this.#record(text, place)),
        held,
        refusal: this.state.refusal,
      });
    };
    this.#later(work, place, waits);
  }

  flush(): void {
    const pending = this.#pending;
    if (!pending) return;
    this.#pending = undefined;
    clearTimeout(pending.timer);
    pending.work();
    this.#update({ isTyping: false });
  }

  /** Gives whether it was made. Changes at one `place` in quick succession are undone together. */
  change(rewrite: (text: string) => string, { place, move }: { place?: string; move?: Move } = {}): boolean {
    this.flush();
    try {
      const text = rewrite(this.state.text);
      if (text !== this.state.text)
        this.#update({ ...this.#record(text, place), ...this.#reparse(text, move) });
      return true;
    } catch (error) {
      this.refuse(messageOf(error));
      return false;
    }
  }

  edit(edits: readonly Edit[], place?: string): boolean {
    const [first] = edits;
    const move: Move | undefined =
      first?.op === "rename" ? [first.path, [...first.path.slice(0, -1), first.to]] : undefined;
    let remark: Remark | undefined;
    const rewrite = (text: string): string => {
      const last = this.#lastSet;
      const before = place !== undefined && last?.place === place && last.after === text ? last.before : text;
      const after = editSource(before, edits);
      this.#lastSet = { place, before, after };
      remark = anchorEffect(before, edits, after);
      return after;
    };
    const isMade = this.change(rewrite, { place, move });
    if (remark) this.#update({ remark });
    return isMade;
  }

  /**
   * Undefined takes the key out. Typing at one `place` is always applied to the text from before it began,
   * or the quotes that half a sentence needs would stay.
   */
  set(path: DocumentPath, value: Json | undefined, place?: string): boolean {
    return this.edit([value === undefined ? { op: "remove", path } : { op: "set", path, value }], place);
  }

  /** Typing in the source, which is parsed when it pauses. */
  type(splices: readonly Splice[]): void {
    const text = spliceSource(this.state.text, splices);
    this.#update({ ...this.#record(text, "source"), epoch: this.state.epoch + 1 });
    this.#later(() => this.#update(this.#reparse(this.state.text)), "source", false);
  }

  undo(): void {
    this.flush();
    const { past, future } = this.state;
    this.#restore(past.at(-1), { past: past.slice(0, -1), future: [...future, this.version] });
  }

  redo(): void {
    this.flush();
    const { past, future } = this.state;
    this.#restore(future.at(-1), { past: [...past, this.version], future: future.slice(0, -1) });
  }

  /** Takes in the file as it is on disk. That is no step: every step gets the change when it is next shown. */
  follow(saved: Saved): void {
    if (saved.revision === this.state.saved.revision) return;
    this.flush();
    const change = { from: this.state.saved.text, to: saved.text };
    const miss = (version: Version): Version => ({ ...version, missed: [...version.missed, change] });
    const { past, future } = this.state;
    const now = caughtUp(miss(this.version), saved.text);
    const news = now.missed.length > 0 ? undefined : now.text === saved.text ? "disk" : "merged";
    const { held } = this.#reparse(now.text);
    this.#update({ saved });
    this.#show({ ...now, held }, { past: past.map(miss), future: future.map(miss), news });
  }

  /** Gives up what is unsaved. This can be undone. */
  revert(): void {
    this.flush();
    const { saved, past } = this.state;
    this.#show(
      { text: saved.text, held: [], missed: [] },
      { past: [...past, this.version], news: undefined },
    );
  }

  /** `version` is on disk now. What it had missed was overwritten on purpose, so no step is to get that. */
  markSaved(version: Version, revision: string): void {
    this.#run = { at: 0 };
    const settle = (step: Version): Version => ({
      ...step,
      missed: step.missed.filter((change) => !version.missed.includes(change)),
    });
    const { past, future } = this.state;
    this.#update({
      ...settle(this.version),
      past: past.map(settle),
      future: future.map(settle),
      saved: { text: version.text, revision },
      refusal: undefined,
      news: undefined,
    });
  }

  refuse(refusal: string | undefined): void {
    this.#update({ refusal });
  }

  /** Adds to what is said of the latest edit. */
  note(more: Remark): void {
    const { remark } = this.state;
    const message = remark ? `${more.message} ${remark.message}` : more.message;
    this.#update({ remark: { ...more, ...remark, message } });
  }

  dismiss(what: "refusal" | "remark" | "news"): void {
    this.#update({ [what]: undefined });
  }

  #later(work: () => void, place: string, waits: boolean): void {
    if (this.#pending?.place !== place) this.flush();
    clearTimeout(this.#pending?.timer);
    this.#pending = { work, place, timer: waits ? undefined : setTimeout(() => this.flush(), PAUSE_MS) };
    if (!this.state.isTyping) this.#update({ isTyping: true });
  }

  #restore(version: Version | undefined, history: Pick<DraftState, "past" | "future">): void {
    if (version) this.#show(caughtUp(version, this.state.saved.text), { ...history, news: undefined });
  }

  #show(version: Version, more: Partial<DraftState>): void {
    this.#run = { at: 0 };
    const epoch = this.state.epoch + 1;
    this.#update({
      ...version,
      ...this.#parse(version.text),
      epoch,
      refusal: undefined,
      remark: undefined,
      ...more,
    });
  }

  #record(text: string, place: string | undefined): Partial<DraftState> {
    const goesOn = place !== undefined && place === this.#run.place && Date.now() - this.#run.at < RUN_MS;
    this.#run = { place, at: Date.now() };
    const { past, news } = this.state;
    return {
      text,
      past: goesOn ? past : [...past, this.version].slice(-MOST_STEPS),
      future: [],
      refusal: undefined,
      remark: undefined,
      news: news === "restored" ? undefined : news,
    };
  }

  #parse(text: string): Pick<DraftState, "document" | "isParsed"> {
    const { document } = parseDocument(text, this.#file);
    return document ? { document, isParsed: true } : { isParsed: false };
  }

  #reparse(text: string, move?: Move): Pick<DraftState, "document" | "isParsed" | "held"> {
    const parsed = this.#parse(text);
    const { held, document } = this.state;
    return {
      ...parsed,
      held: parsed.document ? stillHeld(held, document?.value, parsed.document.value, move) : held,
    };
  }

  #update(changes: Partial<DraftState>): void {
    this.store.set({ ...this.state, ...changes });
  }
}
