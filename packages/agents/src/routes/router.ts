import { basename } from "node:path";
import { messageOf } from "@graph/spec/errors";
import type { Agent } from "../config/agent.ts";
import type { MediaModelSettings } from "../config/media-models.ts";
import { fileOf, isAttachable, mediaTypeOf } from "../context/media.ts";
import { digest } from "../digest.ts";
import { pictureInput } from "../models/media-jobs.ts";
import { BadInput, type MediaModel } from "../models/media-model.ts";
import { unlessAborted } from "../unless-aborted.ts";
import type { RoutedTexts } from "./routed-texts.ts";

/** A recording or a picture in a conversation. */
export interface Routed {
  /** A path, or a `data:` URL. */
  reference: string;
  hash: string;
  scope: string;
}

export interface Routing {
  namespace: string;
  signal: AbortSignal;
}

/** Of the files in a history, only the newest are worth a call. Those have no text if they came before the route did. */
const MOST_OLD = 8;
/** Kept in place of a model, for a file in the history that none could read. */
const UNREAD = "unread";
const NEVER = new AbortController().signal;

/** Whisper writes a recording without speech as "[BLANK_AUDIO]", "(wind)" or a few dots. */
const hasWords = (transcript: string): boolean =>
  /[\p{L}\p{N}]/u.test(transcript.replace(/\[[^[\]]*\]|\([^()]*\)|\*[^*]*\*/g, ""));

const nameOf = ({ reference }: Routed): string =>
  reference.startsWith("data:") ? "" : ` ${basename(reference)}`;

/** Turns an agent's recordings and pictures into text, once for each file, with the models of its `route`. */
export class Router {
  readonly #agent: Agent;
  readonly #models: { transcribe?: MediaModel; describe?: MediaModel };
  readonly #texts: RoutedTexts;
  readonly #log: (line: string) => void;
  /** A call outlasts the turn that began it, so that the turn after an interruption does not pay again. */
  readonly #calls = new Map<string, Promise<string>>();

  constructor(
    agent: Agent,
    models: { transcribe?: MediaModel; describe?: MediaModel },
    texts: RoutedTexts,
    log: (line: string) => void,
  ) {
    this.#agent = agent;
    this.#models = models;
    this.#texts = texts;
    this.#log = log;
  }

  /** Undefined unless the file's kind has a route. */
  jobFor(reference: string): "transcribe" | "describe" | undefined {
    const type = mediaTypeOf(reference) ?? "";
    const job = type.startsWith("audio/") ? "transcribe" : type.startsWith("image/") ? "describe" : undefined;
    return job && this.#models[job] && job;
  }

  /** The text that stands for a new file, which is empty for silence. Throws `BadInput`, or else for an outage. */
  async read(file: Routed, { namespace, signal }: Routing): Promise<string> {
    const { scope, hash } = file;
    const model = this.#identityFor(file);
    const known = this.#texts.find(scope, hash, model, false);
    if (known !== undefined) return this.#shown(file, known);
    const key = `${scope} ${hash}`;
    const call =
      this.#calls.get(key) ??
      this.#ask(file, key, namespace)
        .then((text) => this.#texts.keep(scope, hash, model, text) ?? text)
        .finally(() => this.#calls.delete(key));
    this.#calls.set(key, call);
    return this.#shown(file, await unlessAborted(call, signal));
  }

  /** The text that a file has already, from whichever model. */
  known(file: Routed): string | undefined {
    const text = this.#texts.find(file.scope, file.hash, this.#identityFor(file), true);
    return text === undefined ? undefined : this.#shown(file, text);
  }

  /** The texts for the files of a history, the oldest first. None of them holds up a turn by failing. */
  async readOld(files: readonly Routed[], routing: Routing): Promise<string[]> {
    const texts: string[] = [];
    let isDown = false;
    for (const [at, file] of files.entries()) {
      let text = this.known(file);
      try {
        if (!isDown && at >= files.length - MOST_OLD) text ??= await this.read(file, routing);
      } catch (error) {
        routing.signal.throwIfAborted();
        this.#log(`The earlier file${nameOf(file)} is left out. ${messageOf(error)}`);
        if (error instanceof BadInput)
          this.#texts.keep(file.scope, file.hash, UNREAD, "[It could not be read.]");
        else isDown = true;
      }
      texts.push(text ?? `[The file${nameOf(file)} is left out.]`);
    }
    return texts;
  }

  #modelFor({ reference }: Routed): MediaModel {
    return this.#models[this.jobFor(reference) ?? "describe"] as MediaModel;
  }

  #identityFor(file: Routed): string {
    return digest(this.#modelFor(file).identity);
  }

  #shown(file: Routed, text: string): string {
    return this.jobFor(file.reference) === "describe" ? `[Picture${nameOf(file)}: ${text}]` : text;
  }

  async #ask(file: Routed, key: string, namespace: string): Promise<string> {
    const [{ reference }, model] = [file, this.#modelFor(file)];
    const call = { key: `${key}${nameOf(file)}`, namespace, signal: NEVER };
    const content = await fileOf(reference).catch((error) =>
      Promise.reject(new BadInput("unreadable-file", messageOf(error))),
    );
    if (this.jobFor(reference) === "transcribe") {
      const transcript = String(await model.call({ ...call, input: { audio: content } })).trim();
      return hasWords(transcript) ? transcript : "";
    }
    if (!isAttachable(content.type))
      throw new BadInput("unsupported-attachment", "route.image takes JPEG, PNG, WebP and GIF. Convert it.");
    const input = pictureInput(this.#agent.mediaModels.describe as MediaModelSettings, reference);
    return String(await model.call({ ...call, input })).trim();
  }
}
