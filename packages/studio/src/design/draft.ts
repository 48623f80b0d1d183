import { type Document, type DocumentPath, type Json, parseDocument } from "@graph/spec";
import { type Edit, editSource } from "@graph/spec/edit";
import { messageOf } from "@graph/spec/errors";
import { type Splice, spliceSource, valueAt } from "@graph/spec/internal";
import { createStore, type Store } from "../ui/store.ts";

export interface DraftState {
  /** The file as it would be saved. All else follows from it. */
  text: string;
  /** Of the latest text that could be parsed. */
  document?: Document;
  isParsed: boolean;
  saved: { text: string; revision: string };
  past: readonly string[];
  future: readonly string[];
  /** A form holds typing that the text lacks so far. */
  isTyping: boolean;
  /** Rises when the text changes behind the forms' back, so that they drop what they hold. */
  epoch: number;
  /** Why the latest action was not carried out. */
  refusal?: string;
}

const PAUSE_MS = 150;
/** Typing in one place is one step to undo, until it stops for this long. */
const RUN_MS = 1000;
const MOST_STEPS = 200;

/** A file that is being edited, with one history for the canvas, the forms and the source. */
export class Draft {
  readonly store: Store<DraftState>;
  readonly #file: string;
  #pending: { work: () => void; timer?: ReturnType<typeof setTimeout> } | undefined;
  #run: { place?: string; at: number } = { at: 0 };
  #lastSet: { place?: string; before: string; after: string } | undefined;

  constructor(file: string, saved: DraftState["saved"]) {
    this.#file = file;
    const { text } = saved;
    this.store = createStore<DraftState>({
      text,
      ...this.#parse(text),
      saved,
      past: [],
      future: [],
      isTyping: false,
      epoch: 0,
    });
  }

  get state(): DraftState {
    return this.store.get();
  }

  get(path: DocumentPath): Json | undefined {
    return valueAt(this.state.document?.value, path);
  }

  /** Does the work before anything else that is done to the draft, or, unless it `waits`, when typing pauses. */
  later(work: () => void, waits = false): void {
    clearTimeout(this.#pending?.timer);
    this.#pending = { work, timer: waits ? undefined : setTimeout(() => this.flush(), PAUSE_MS) };
    if (!this.state.isTyping) this.#update({ isTyping: true });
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
  change(rewrite: (text: string) => string, place?: string): boolean {
    this.flush();
    try {
      const text = rewrite(this.state.text);
      if (text !== this.state.text) this.#update({ ...this.#record(text, place), ...this.#parse(text) });
      return true;
    } catch (error) {
      this.refuse(messageOf(error));
      return false;
    }
  }

  edit(edits: readonly Edit[]): boolean {
    return this.change((text) => editSource(text, edits));
  }

  /**
   * Undefined takes the key out. Typing at one `place` is always applied to the text from before it began,
   * or the quotes that half a sentence needs would stay.
   */
  set(path: DocumentPath, value: Json | undefined, place?: string): boolean {
    const edit: Edit = value === undefined ? { op: "remove", path } : { op: "set", path, value };
    return this.change((text) => {
      const last = this.#lastSet;
      const before = place !== undefined && last?.place === place && last.after === text ? last.before : text;
      this.#lastSet = { place, before, after: editSource(before, [edit]) };
      return this.#lastSet.after;
    }, place);
  }

  /** Typing in the source, which is parsed when it pauses. */
  type(splices: readonly Splice[]): void {
    const text = spliceSource(this.state.text, splices);
    this.#update({ ...this.#record(text, "source"), epoch: this.state.epoch + 1 });
    this.later(() => this.#update(this.#parse(this.state.text)));
  }

  undo(): void {
    this.flush();
    const { text, past, future } = this.state;
    this.#restore(past.at(-1), { past: past.slice(0, -1), future: [...future, text] });
  }

  redo(): void {
    this.flush();
    const { text, past, future } = this.state;
    this.#restore(future.at(-1), { past: [...past, text], future: future.slice(0, -1) });
  }

  /** Takes the file as it is on disk. This too can be undone. */
  load(saved: DraftState["saved"]): void {
    this.change(() => saved.text);
    this.#update({ saved, epoch: this.state.epoch + 1 });
  }

  markSaved(saved: DraftState["saved"]): void {
    this.#run = { at: 0 };
    this.#update({ saved, refusal: undefined });
  }

  refuse(refusal: string | undefined): void {
    this.#update({ refusal });
  }

  #restore(text: string | undefined, history: Pick<DraftState, "past" | "future">): void {
    if (text === undefined) return;
    this.#run = { at: 0 };
    this.#update({ text, ...history, ...this.#parse(text), epoch: this.state.epoch + 1, refusal: undefined });
  }

  #record(text: string, place: string | undefined): Partial<DraftState> {
    const goesOn = place !== undefined && place === this.#run.place && Date.now() - this.#run.at < RUN_MS;
    this.#run = { place, at: Date.now() };
    const { past, text: before } = this.state;
    return {
      text,
      past: goesOn ? past : [...past, before].slice(-MOST_STEPS),
      future: [],
      refusal: undefined,
    };
  }

  #parse(text: string): Pick<DraftState, "document" | "isParsed"> {
    const { document } = parseDocument(text, this.#file);
    return document ? { document, isParsed: true } : { isParsed: false };
  }

  #update(changes: Partial<DraftState>): void {
    this.store.set({ ...this.state, ...changes });
  }
}
