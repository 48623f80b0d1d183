import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import type { Marks } from "../folders/marks.ts";
import { stampOf } from "../folders/scanner.ts";

/** A recorder rewrites the lengths in a file's header as the file grows. */
const HEADER_BYTES = 256;

export type Kind = "speech" | "frame";

interface State extends Record<Kind, number> {
  isOver: boolean;
  file?: { stamp: string; size: number; hash: string };
}

const UNREAD: State = { speech: -1, frame: -1, isOver: false };

async function hashOf(path: string, size: number, signal: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  if (size > HEADER_BYTES)
    for await (const data of createReadStream(path, { start: HEADER_BYTES, end: size - 1, signal }))
      hash.update(data);
  return hash.digest("hex");
}

/** How far a recording has been given to the agent, in milliseconds. It outlasts the leader. */
export class Progress {
  readonly #marks: Marks;
  #state: State;

  constructor(marks: Marks) {
    const [stored] = marks.all();
    this.#marks = marks;
    this.#state = stored ? JSON.parse(stored) : UNREAD;
  }

  get isOver(): boolean {
    return this.#state.isOver;
  }

  has(kind: Kind, atMs: number): boolean {
    return atMs <= this.#state[kind];
  }

  note(change: Partial<State>): void {
    this.#state = { ...this.#state, ...change };
    this.#marks.replace(JSON.stringify(this.#state));
  }

  /** A file that has only been copied stays heard, one that has grown goes on, and any other starts anew. */
  async compareWith(path: string, signal: AbortSignal): Promise<void> {
    const [found, known] = [await stat(path), this.#state.file];
    const [stamp, { size }] = [stampOf(found), found];
    if (known?.stamp === stamp) return;
    const hash = await hashOf(path, size, signal);
    const hasGrown = known && size > known.size && known.hash === (await hashOf(path, known.size, signal));
    const change = known?.hash === hash ? {} : hasGrown ? { isOver: false } : UNREAD;
    this.note({ ...change, file: { stamp, size, hash } });
  }
}
