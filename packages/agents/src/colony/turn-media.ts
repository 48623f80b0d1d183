import { extname } from "node:path";
import type { Json, Plan, RunEvent } from "@graph/runtime";
import type { Catalog, Turn } from "../folders/catalog.ts";
import type { Outputs } from "../folders/outputs.ts";
import { Speaker } from "../speech/speaker.ts";
import { SpeechFiles, speechName } from "../speech/speech-files.ts";
import { answerWithMedia } from "../turns/graph-media.ts";
import type { Mind } from "../turns/mind.ts";
import { isConstrained } from "../turns/plan.ts";

export const NAMESPACE = "agents";

export interface Signals {
  /** The turn's own. */
  signal: AbortSignal;
  /** Ends only its speech. */
  hush: AbortSignal;
}

/** What a turn writes besides text: its speech, its picture, and the files that its graph gives. */
export class TurnMedia {
  readonly #mind: Mind;
  readonly #turn: Turn;
  readonly #outputs: Outputs;
  readonly #signal: AbortSignal;
  readonly #speaker: Speaker | undefined;

  constructor(mind: Mind, catalog: Catalog, turn: Turn, outputs: Outputs, { signal, hush }: Signals) {
    const [{ name, output }, model] = [mind.agent, mind.mediaModels.speak];
    this.#mind = mind;
    this.#turn = turn;
    this.#outputs = outputs;
    this.#signal = signal;
    if (!model || output[0] === undefined) return;
    this.#speaker = new Speaker({
      model,
      files: new SpeechFiles(output[0], catalog.spoken(name), turn),
      namespace: NAMESPACE,
      signal: AbortSignal.any([signal, hush]),
      log: mind.log,
    });
  }

  /** What has been said cannot be taken back, so text that a gate or a constraint may still reject waits. */
  open(plan: Plan): void {
    if (this.#mind.agent.graph || isConstrained(plan)) this.#speaker?.keepToAnswerOf(plan);
  }

  hear(event: RunEvent): void {
    this.#speaker?.hear(event);
  }

  /** False if the speech was cut short. Throws `BadInput` if there can be no picture, and other errors for an outage. */
  async finish(output: Json): Promise<boolean> {
    const { text } = answerWithMedia(output);
    const [spoken, staged] = await Promise.allSettled([this.#speaker?.finish(text), this.#stage(output)]);
    const isWhole = spoken.status === "fulfilled" && spoken.value !== false;
    // The next leader, or the changed agent, makes the rest.
    if (!isWhole || staged.status === "rejected") this.#mind.leaving.throwIfAborted();
    if (spoken.status === "rejected") throw spoken.reason;
    if (staged.status === "rejected" && this.#signal.reason !== "stopped") throw staged.reason;
    return isWhole;
  }

  async abandon(): Promise<void> {
    await this.#speaker?.abandon();
  }

  async #stage(output: Json): Promise<void> {
    const [{ agent, runs, mediaModels, leaving }, { time, media: staged }] = [this.#mind, this.#turn];
    if (staged || agent.output.length === 0) return;
    const { text, media } = answerWithMedia(output);
    const files: File[] = [];
    for (const each of media) files.push(await runs.runtime.media.get(each, { namespace: NAMESPACE }));
    if (mediaModels.draw && text.trim() !== "") {
      const signal = AbortSignal.any([leaving, this.#whenStopped()]);
      files.push(await mediaModels.draw.make({ key: text, input: { text }, namespace: NAMESPACE, signal }));
    }
    let [sounds, others] = [0, 0];
    const nameOf = ({ name, type }: File): string => {
      const extension = /^\.\w{1,10}$/.exec(extname(name))?.[0] ?? "";
      if (type.startsWith("audio/") && text.trim() !== "" && !this.#speaker)
        return speechName(time, ++sounds, extension);
      // The answer's text has the plain name.
      if (others === 0 && extension === ".txt") others++;
      const number = others++;
      return `out-${time}${number > 0 ? `_${number}` : ""}${extension}`;
    };
    const named: [string, Uint8Array][] = [];
    for (const file of files) named.push([nameOf(file), new Uint8Array(await file.arrayBuffer())]);
    this.#outputs.stageMedia(named);
  }

  /** New input does not cancel a picture, which is paid for once it has been asked for. */
  #whenStopped(): AbortSignal {
    const [controller, signal] = [new AbortController(), this.#signal];
    const pass = (): unknown => signal.reason === "stopped" && controller.abort(signal.reason);
    pass();
    signal.addEventListener("abort", pass);
    return controller.signal;
  }
}
