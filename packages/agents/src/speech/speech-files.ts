import { existsSync, renameSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { makePrivateFolder } from "@graph/runtime/internal";
import { digest } from "../digest.ts";
import type { Turn } from "../folders/catalog.ts";
import type { Marks } from "../folders/marks.ts";

/** `name` is empty for a sentence that the model could not speak. */
type Mark = [question: string, sentence: string, number: number, name: string];

const SPEECH_NAME = /^\.?out-\d{13}-\d{4,}\.\w+$/;

/** Whether it says aloud what an answer's text says. Such a file is no message, for the speaker or for any other agent. */
export const isSpeech = (path: string): boolean => SPEECH_NAME.test(basename(path));

export const speechName = (time: number, number: number, extension: string): string =>
  `out-${time}-${String(number).padStart(4, "0")}${extension}`;

/** The files of one spoken answer. Each is written to a hidden name, noted and renamed, so a crash loses or repeats none. */
export class SpeechFiles {
  readonly #folder: string;
  readonly #marks: Marks;
  readonly #time: number;
  /** A turn that is begun anew for the same inputs goes on with the same speech. */
  readonly #question: string;
  readonly #written: Mark[] = [];

  constructor(folder: string, marks: Marks, { inputs, run, time }: Turn) {
    this.#folder = folder;
    this.#marks = marks;
    this.#time = time;
    this.#question = digest(inputs.join() || run);
    for (const key of marks.all()) {
      const mark: Mark = JSON.parse(key);
      if (mark[0] === this.#question) this.#written.push(mark);
      else marks.remove(key);
    }
    for (const [, , , name] of this.#written) this.#publish(name);
  }

  /** The hashes of the sentences so far. */
  get sentences(): string[] {
    return this.#written.map(([, sentence]) => sentence);
  }

  add(sentence: string, audio: { bytes: Uint8Array; extension: string } | undefined): void {
    const number = this.#written.length + 1;
    const name = audio ? speechName(this.#time, number, audio.extension) : "";
    if (audio) {
      makePrivateFolder(this.#folder);
      writeFileSync(join(this.#folder, `.${name}`), audio.bytes, { mode: 0o600 });
    }
    const mark: Mark = [this.#question, digest(sentence), number, name];
    this.#marks.add(JSON.stringify(mark));
    this.#written.push(mark);
    this.#publish(name);
  }

  #publish(name: string): void {
    const hidden = join(this.#folder, `.${name}`);
    if (name !== "" && existsSync(hidden)) renameSync(hidden, join(this.#folder, name));
  }
}
