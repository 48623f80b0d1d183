import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@graph/spec/errors";
import type { Source } from "../config/sources.ts";
import { digest } from "../digest.ts";
import type { SourceStatus } from "../socket/client.ts";
import { Ffmpeg } from "./ffmpeg.ts";
import { type Input, inputOf } from "./input.ts";
import { type Piece, Pieces } from "./pieces.ts";
import { Progress } from "./progress.ts";
import { without } from "./secrets.ts";
import { Upkeep, type UpkeepContext } from "./upkeep.ts";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 15_000;
/** No sender can connect during the delay. */
const LONGEST_PASSIVE_DELAY_MS = 2000;
/** A stream that was open for this long was healthy. */
const HEALTHY_MS = 10_000;
const ANSWER_POLL_MS = 25;
const FILE_POLL_MS = 1000;
/** What ffmpeg says at the ordinary end of an RTMP stream. */
const HUNG_UP = /Input\/output error\.$/;

/** Keeps one source open, and writes what it gives into the agent's input folder. */
export class SourceReader {
  readonly upkeep: Upkeep;
  readonly #source: Source;
  readonly #context: UpkeepContext;
  readonly #closing = new AbortController();
  readonly #reading: Promise<void>;
  #state: SourceStatus["state"] = "opening";
  #problem: string | undefined;
  /** When the present attempt got its first packet. */
  #openedAt: number | undefined;

  constructor(source: Source, context: UpkeepContext) {
    this.#source = source;
    this.#context = context;
    this.upkeep = new Upkeep(source, context);
    this.#reading = this.#keepReading();
  }

  get status(): SourceStatus {
    const { speech: utterances, frame: frames } = this.upkeep.dropped.total;
    return {
      name: this.#source.name,
      state: this.#state,
      problem: this.#problem,
      dropped: { utterances, frames },
    };
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#reading;
    this.upkeep.close();
  }

  #log(line: string): void {
    this.#context.log(`Source ${this.#source.name}: ${line}`);
  }

  #rest(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.#closing.signal }).catch(() => {});
  }

  async #keepReading(): Promise<void> {
    const { signal } = this.#closing;
    for (let failures = 0; !signal.aborted; ) {
      let input: Input | undefined;
      this.#openedAt = undefined;
      try {
        const recovered = this.upkeep.files.recover();
        if (recovered) await this.#context.enter(recovered, false);
        input = inputOf(this.#source, this.#context.dir);
        if (await this.#read(input)) {
          if (this.#state !== "ended") this.#log("It has been read to its end.");
          [this.#state, this.#problem, failures] = ["ended", undefined, 0];
          if (!input.file) return;
          await this.#rest(FILE_POLL_MS);
          continue;
        }
        if (!signal.aborted) this.#fail(input.isPassive ? undefined : "The stream has ended.");
      } catch (error) {
        if (signal.aborted) return;
        const problem = without(input?.secrets ?? [], messageOf(error));
        // A sender that leaves is no fault, however it does so.
        if (input?.isPassive && this.#openedAt !== undefined)
          this.#fail(undefined, HUNG_UP.test(problem) ? "" : ` ${problem}`);
        else this.#fail(problem);
      }
      const openMs = this.#openedAt === undefined ? -1 : performance.now() - this.#openedAt;
      if (input?.isPassive && openMs >= 0) failures = 0;
      else {
        if (openMs >= HEALTHY_MS) failures = 0;
        const longest = input?.isPassive ? LONGEST_PASSIVE_DELAY_MS : LONGEST_DELAY_MS;
        await this.#rest(Math.min(FIRST_DELAY_MS * 2 ** failures++, longest));
      }
    }
  }

  /** The same problem is logged once, however often it is met in a row. */
  #fail(problem: string | undefined, detail = ""): void {
    if (problem === undefined) this.#log(`The sender has left.${detail}`);
    else if (problem !== this.#problem) this.#log(`${problem} It is tried again until it opens.`);
    [this.#state, this.#problem] = [problem === undefined ? "opening" : "failed", problem];
  }

  /** True if the input is over for good. */
  async #read(input: Input): Promise<boolean> {
    const [source, { agent, catalog, dir }, { signal }] = [this.#source, this.#context, this.#closing];
    // A variable may name another recording from one start to the next. A file is known by its content as well.
    const identity = input.file ? source.input : input.args.at(-1);
    const progress = new Progress(catalog.sourceProgress(agent, digest(`${source.name}\n${identity}`)));
    if (input.file) await progress.compareWith(input.file, signal);
    if (progress.isOver) return true;
    signal.throwIfAborted();

    const [ffmpeg, pieces] = [new Ffmpeg(source, input, dir), new Pieces(source)];
    const isRecording = (): boolean =>
      input.kind === "recording" || (input.kind === "either" && ffmpeg.hasLength);
    const give = async (all: Piece[]): Promise<void> => {
      for (const piece of all) await this.#give(piece, isRecording() ? progress : undefined);
    };
    const stop = (): void => ffmpeg.stop();
    signal.addEventListener("abort", stop);
    // One that still runs by then has got its port.
    const waiting = setTimeout(() => {
      if (input.isPassive && this.#openedAt === undefined)
        [this.#state, this.#problem] = ["waiting", undefined];
    }, LONGEST_PASSIVE_DELAY_MS);
    if (input.isPassive && this.#state === "opening") this.#state = "waiting";
    try {
      for await (const packet of ffmpeg.packets()) {
        signal.throwIfAborted();
        this.#noteOpen();
        await give(pieces.push(packet));
      }
    } catch (error) {
      // A recording has those words again when it is next opened.
      if (!isRecording()) await give(pieces.end());
      throw error;
    } finally {
      clearTimeout(waiting);
      signal.removeEventListener("abort", stop);
    }
    await give(pieces.end());
    if (ffmpeg.damage) this.#log(`Some of the file could not be read. ${ffmpeg.damage}`);
    if (isRecording() || input.kind === "generated") progress.note({ isOver: true });
    return progress.isOver;
  }

  #noteOpen(): void {
    if (this.#openedAt !== undefined) return;
    this.#log("It is open.");
    [this.#state, this.#problem, this.#openedAt] = ["open", undefined, performance.now()];
  }

  /** With `progress` the piece is from a recording, which waits for the agent, so that nothing of it is dropped. */
  async #give({ kind, bytes, atMs }: Piece, progress: Progress | undefined): Promise<void> {
    const [{ files }, { signal }, isLive] = [this.upkeep, this.#closing, !progress];
    if (progress?.has(kind, atMs)) return;
    while (progress && !files.isAnswered) await sleep(ANSWER_POLL_MS, undefined, { signal });
    const path = files.write(kind, bytes, isLive, () => progress?.note({ [kind]: atMs }));
    await this.upkeep.handOn(path, kind, isLive);
    if (!signal.aborted) this.upkeep.tidy(kind, isLive);
  }
}
