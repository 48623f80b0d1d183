import type { Source } from "../config/sources.ts";
import type { Packet } from "./avi.ts";
import type { Kind } from "./progress.ts";
import { SpeechCutter, type Utterance } from "./speech-cutter.ts";
import { wavOf } from "./wav.ts";

/** The content of one input file. */
export interface Piece {
  kind: Kind;
  bytes: Buffer;
  /** Its place in the stream. */
  atMs: number;
}

const speechOf = ({ samples, endMs }: Utterance): Piece => ({
  kind: "speech",
  bytes: wavOf(samples),
  atMs: endMs,
});

/** Makes one stream's packets into utterances and frames. */
export class Pieces {
  readonly #cutter: SpeechCutter;
  readonly #frameMs: number;
  #frames = 0;

  constructor({ pause_ms, max_speech_secs, frame_secs }: Source) {
    this.#cutter = new SpeechCutter(pause_ms, max_speech_secs * 1000);
    this.#frameMs = frame_secs * 1000;
  }

  push({ kind, bytes }: Packet): Piece[] {
    if (kind === "sound") return this.#cutter.push(bytes).map(speechOf);
    return [{ kind: "frame", bytes, atMs: this.#frames++ * this.#frameMs }];
  }

  end(): Piece[] {
    return this.#cutter.end().map(speechOf);
  }
}
