import { createInterface } from "node:readline";
import { PassThrough } from "node:stream";
import { explainStartFailure, ProcessTree } from "@graph/runtime/internal";
import { GraphError } from "@graph/spec/errors";
import type { Source } from "../config/sources.ts";
import { AviReader, type Packet } from "./avi.ts";
import type { Input } from "./input.ts";
import { without } from "./secrets.ts";
import { SAMPLE_RATE } from "./speech-cutter.ts";

const LONGEST_SIDE = 1280;
const KEPT_ERRORS = 3;
const LONGEST_ERROR = 300;
const ERROR = /\[(?:error|fatal|panic)\] (.+)/;
/** After these ffmpeg exits as if it had read everything. */
const CUT_OFF = /ends prematurely|I\/O error|Input\/output error|reset by peer|timed out/i;
const NO_FFMPEG =
  'It needs ffmpeg, which is not on the PATH. Install it with "apt install ffmpeg" or "brew install ffmpeg", or from ffmpeg.org.';

/** One output has both tracks, because ffmpeg refuses an output that stays empty, and an input may lack either. */
function outputArgs({ audio, video, frame_secs: seconds }: Source): string[] {
  const side = (name: string): string => `'min(${name},${LONGEST_SIDE})'`;
  const filters = [
    `select='isnan(prev_selected_t)+gte(t-prev_selected_t,${seconds - 0.001})+lt(t,prev_selected_t)'`,
    `scale=${side("iw")}:${side("ih")}:force_original_aspect_ratio=decrease`,
    // Numbered as if they came in a row, the frames are never ahead of the sound, and so are not held back for it.
    "settb=1/25,setpts=N",
  ];
  // A capital V leaves out an album's cover.
  const pictures = `-map 0:V:0? -vf ${filters.join()} -enc_time_base 1:25 -c:v mjpeg -pix_fmt yuvj420p -q:v 4 -threads 1`;
  const sound = `-map 0:a:0? -af asetpts=N/SR/TB -ac 1 -ar ${SAMPLE_RATE} -c:a pcm_s16le`;
  const container = "-map_metadata -1 -max_interleave_delta 1 -flush_packets 1 -f avi pipe:1";
  return [...(video ? [pictures] : []), ...(audio ? [sound] : []), container].join(" ").split(" ");
}

/** One run of ffmpeg on a source. */
export class Ffmpeg {
  /** Known before the first packet. */
  hasLength = false;
  /** What was wrong with a file, of which the rest has been read. */
  damage: string | undefined;
  readonly #source: Source;
  readonly #input: Input;
  readonly #tree: ProcessTree;
  readonly #output = new PassThrough();
  readonly #opened: Promise<unknown>;
  readonly #errors: string[] = [];
  #failure: GraphError | undefined;
  #isCutOff = false;

  constructor(source: Source, input: Input, cwd: string) {
    this.#source = source;
    this.#input = input;
    const args = ["-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info", ...input.args];
    // A report would be a file with the URL in it.
    const env = { ...process.env, FFREPORT: undefined, AV_LOG_FORCE_NOCOLOR: "1" };
    this.#tree = new ProcessTree("ffmpeg", [...args, ...outputArgs(source)], { cwd, env });
    this.#tree.child.on("error", (error) => {
      const isMissing = Object(error).code === "ENOENT";
      const problem = isMissing ? NO_FFMPEG : explainStartFailure(error, { program: "ffmpeg", cwd, env });
      this.#failure = new GraphError("source-failed", problem);
    });
    const { child } = this.#tree;
    child.stdout.on("data", (data) => {
      // Once ffmpeg has exited its pipe is soon closed, so the rest is taken whether it is wanted yet or not.
      if (!this.#output.write(data) && (child.exitCode ?? child.signalCode) === null) child.stdout.pause();
    });
    child.on("exit", () => child.stdout.resume());
    this.#output.on("drain", () => child.stdout.resume());
    void this.#tree.closed.then(() => this.#output.end());
    this.#opened = new Promise<unknown>((resolve) => {
      void this.#tree.closed.then(resolve);
      createInterface({ input: this.#tree.child.stderr }).on("line", (line) => {
        if (/\[info\] (Stream mapping:|Output #0)/.test(line)) resolve(undefined);
        this.#hear(line);
      });
    });
  }

  /** Ends when the input does, or on `stop`. Throws if ffmpeg fails, or the input stalls. */
  async *packets(): AsyncGenerator<Packet> {
    const [{ stall_secs, frame_secs, video }, { isPassive, kind }] = [this.#source, this.#input];
    const reader = new AviReader();
    let timer: NodeJS.Timeout | undefined;
    let [hasPackets, hasSound] = [false, false];
    const expectWithin = (seconds: number): void => {
      if (kind === "recording") return;
      timer = setTimeout(() => {
        this.#failure ??= new GraphError("source-failed", `Nothing has come for ${seconds} s.`);
        this.stop();
      }, seconds * 1000);
    };
    try {
      if (!isPassive) expectWithin(stall_secs);
      await this.#opened;
      clearTimeout(timer);
      expectWithin(stall_secs);
      for await (const data of this.#output.iterator({ destroyOnReturn: false })) {
        // The time that the reader takes is not the input's.
        clearTimeout(timer);
        for (const packet of reader.push(data)) {
          hasPackets = true;
          hasSound ||= packet.kind === "sound";
          yield packet;
        }
        expectWithin(stall_secs + (video && !hasSound ? frame_secs : 0));
      }
      const { code, signal } = await this.#tree.closed;
      const problem = this.#errors.join(" ") || `ffmpeg ended with ${code ?? signal}.`;
      if (code === 0 && (kind === "recording" ? this.#errors.length === 0 : !this.#isCutOff)) return;
      // A file would fail at the same place again. With 255, somebody has interrupted ffmpeg.
      if (kind === "recording" && (code === 0 || (hasPackets && code !== null && code !== 255)))
        this.damage = problem;
      else throw new GraphError("source-failed", problem);
    } catch (error) {
      throw this.#failure ?? error;
    } finally {
      clearTimeout(timer);
      this.stop();
      await this.#tree.end();
    }
  }

  /** ffmpeg has nothing to save, and ignores a first polite signal while it waits for its input. */
  stop(): void {
    this.#tree.child.kill("SIGKILL");
  }

  #hear(line: string): void {
    if (/^\[info\] {3}Duration: [0:.]*[1-9]/.test(line)) this.hasLength = true;
    const error = ERROR.exec(line)?.[1];
    if (error === undefined) return;
    this.#isCutOff ||= CUT_OFF.test(error);
    const shown = without(this.#input.secrets, error)
      .replace(/\p{Cc}/gu, " ")
      .trim()
      .slice(0, LONGEST_ERROR);
    const sentence = /[.!?]$/.test(shown) ? shown : `${shown}.`;
    if (!this.#errors.includes(sentence) && this.#errors.push(sentence) > KEPT_ERRORS) this.#errors.shift();
  }
}
