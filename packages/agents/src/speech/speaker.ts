import { extname } from "node:path";
import type { Plan, RunEvent } from "@graph/runtime";
import { AnswerFilter } from "@graph/server/internal";
import { digest } from "../digest.ts";
import { BadInput, type MediaModel } from "../models/media-model.ts";
import { Sentences, sentencesOf } from "./sentences.ts";
import type { SpeechFiles } from "./speech-files.ts";

export interface Speaking {
  model: MediaModel;
  files: SpeechFiles;
  namespace: string;
  /** Ends the speech. */
  signal: AbortSignal;
  log(line: string): void;
}

const count = (counts: Map<string, number>, key: string, by: number): number =>
  counts.set(key, (counts.get(key) ?? 0) + by).get(key) as number;

/**
 * Speaks one answer while its text comes, a sentence at a time. After a retry or a crash the text comes again, and only
 * the sentences that have not been spoken are.
 */
export class Speaker {
  readonly #speaking: Speaking;
  /** By hash, how often each sentence has been spoken or queued. */
  readonly #taken = new Map<string, number>();
  /** The same for the text that is coming now. */
  #seen = new Map<string, number>();
  #sentences = new Sentences();
  readonly #queue: string[] = [];
  #filter: AnswerFilter | undefined;
  #working: Promise<void> | undefined;
  #outage: { error: unknown } | undefined;

  constructor(speaking: Speaking) {
    this.#speaking = speaking;
    for (const hash of speaking.files.sentences) count(this.#taken, hash, 1);
  }

  /** From here on, only the text that the plan makes public is spoken. */
  keepToAnswerOf(plan: Plan): void {
    this.#filter = new AnswerFilter(plan);
  }

  hear(event: RunEvent): void {
    if (this.#filter) for (const { text } of this.#filter.hear(event)) this.#say(this.#sentences.add(text));
    else if (event.event === "token" && event.kind === "text") this.#say(this.#sentences.add(event.text));
    else if (event.event === "model_call") this.#startOver();
    else if (event.event === "model_error") this.#dropQueue();
    // What a model says before it calls a tool is spoken while the tool runs.
    else if (event.event === "model_reply") this.#say(this.#sentences.end());
  }

  /** Speaks what is left of the answer. False if the signal cut it short. Throws if the model is down. */
  async finish(answer: string): Promise<boolean> {
    this.#startOver();
    this.#say(sentencesOf(answer));
    await this.#working;
    if (this.#outage) throw this.#outage.error;
    return this.#queue.length === 0;
  }

  /** For a turn that has no answer. */
  async abandon(): Promise<void> {
    this.#dropQueue();
    await this.#working;
  }

  #startOver(): void {
    [this.#seen, this.#sentences] = [new Map(), new Sentences()];
  }

  #dropQueue(): void {
    for (const sentence of this.#queue.splice(this.#working ? 1 : 0))
      count(this.#taken, digest(sentence), -1);
  }

  #say(sentences: readonly string[]): void {
    for (const sentence of sentences) {
      const hash = digest(sentence);
      if (count(this.#seen, hash, 1) <= (this.#taken.get(hash) ?? 0)) continue;
      count(this.#taken, hash, 1);
      this.#queue.push(sentence);
    }
    if (this.#queue.length > 0 && !this.#outage && !this.#speaking.signal.aborted)
      this.#working ??= this.#work();
  }

  /** One request at a time, so the files appear in order and the first has the model to itself. */
  async #work(): Promise<void> {
    const { files, signal } = this.#speaking;
    try {
      for (let sentence = this.#queue[0]; sentence !== undefined; sentence = this.#queue[0]) {
        const audio = await this.#audioOf(sentence);
        signal.throwIfAborted();
        files.add(sentence, audio);
        this.#queue.shift();
      }
    } catch (error) {
      if (!signal.aborted) this.#outage = { error };
    }
    this.#working = undefined;
  }

  async #audioOf(text: string): Promise<{ bytes: Uint8Array; extension: string } | undefined> {
    const { model, namespace, signal, log } = this.#speaking;
    try {
      const file = await model.make({ key: digest(text), input: { text }, namespace, signal });
      return { bytes: new Uint8Array(await file.arrayBuffer()), extension: extname(file.name) || ".audio" };
    } catch (error) {
      if (!(error instanceof BadInput)) throw error;
      return void log(`A sentence is not spoken. ${error.message}`);
    }
  }
}
