import type { Chunk } from "./protocol.ts";

/** The text parts of one message. Each reply of a model is one, and several may be open at once. */
export class ReplyText {
  /** The text of the last part that is whole. */
  last: string | undefined;
  /** By visit. `isStale` says that the reply broke off, and the model is writing another. */
  readonly #open = new Map<number, { id: string; sent: string; isStale?: boolean }>();
  #count = 0;

  get isOpen(): boolean {
    return this.#open.size > 0;
  }

  add(task: number, delta: string): Chunk[] {
    const known = this.#open.get(task);
    if (delta === "" || known?.isStale) return [];
    const part = known ?? { id: `text-${++this.#count}`, sent: "" };
    const { id } = part;
    this.#open.set(task, part);
    part.sent += delta;
    return [...(known ? [] : [{ type: "text-start", id } as const]), { type: "text-delta", id, delta }];
  }

  breakOff(task: number): void {
    const part = this.#open.get(task);
    if (part) part.isStale = true;
  }

  /** A stream cannot take text back. If what was sent is not the start of `whole`, that follows as a part of its own. */
  finish(task: number, whole: string): Chunk[] {
    const part = this.#open.get(task);
    if (whole !== "") this.last = whole;
    if (part && !whole.startsWith(part.sent)) return [...this.#end(task), ...this.finish(task, whole)];
    if (part) part.isStale = false;
    return [...this.add(task, whole.slice(part?.sent.length)), ...this.#end(task)];
  }

  endAll(): Chunk[] {
    return [...this.#open.keys()].flatMap((task) => this.#end(task));
  }

  #end(task: number): Chunk[] {
    const part = this.#open.get(task);
    this.#open.delete(task);
    return part ? [{ type: "text-end", id: part.id }] : [];
  }
}
