import { GraphError } from "@graph/spec/errors";
import { isList, isObject, type Json, type JsonSchema, toText } from "@graph/spec/json";
import { isMedia, type Media } from "@graph/spec/plan";
import type { Platform, Scratch } from "../platform/platform.ts";
import { checkMediaSize } from "./content.ts";
import { isDataUrl, mapMedia } from "./fields.ts";
import { endingsOf, typeByEnding } from "./file-types.ts";
import type { RunMedia } from "./types.ts";

/** The files that one program is given and gives, in a folder that goes when it has ended. */
export class CommandFiles {
  readonly #scratch: Scratch;
  readonly #media: RunMedia;
  readonly #paths = new Map<string, string>();

  private constructor(scratch: Scratch, media: RunMedia) {
    this.#scratch = scratch;
    this.#media = media;
  }

  static async during<T>(
    platform: Platform,
    media: RunMedia,
    work: (files: CommandFiles) => Promise<T>,
  ): Promise<T> {
    const scratch = await platform.openScratch();
    try {
      return await work(new CommandFiles(scratch, media));
    } finally {
      await scratch.remove();
    }
  }

  get variables(): Record<string, string> {
    return { GRAPH_MEDIA_DIR: this.#scratch.outbox };
  }

  async bytesOf(media: Media): Promise<Uint8Array> {
    return new Uint8Array(await (await this.#media.get(media)).arrayBuffer());
  }

  /** Its name is safe in a shell's line, and has the ending by which programs tell its type. */
  async pathOf(media: Media): Promise<string> {
    const known = this.#paths.get(media.id);
    if (known) return known;
    const file = await this.#media.get(media);
    const plain = file.name.replace(/[^\w.-]/g, "_");
    const [ending] = endingsOf(file.type);
    const isTold = /^(image|audio|video)\//.test(file.type)
      ? typeByEnding(plain) === file.type
      : plain.includes(".");
    const name = isTold || !ending ? plain : `${plain}.${ending}`;
    const path = await this.#scratch.write(name, new Uint8Array(await file.arrayBuffer()));
    this.#paths.set(media.id, path);
    return path;
  }

  /** A template from the values of its parts. One that is only a list of media gives a word for each. */
  async words(parts: readonly Json[]): Promise<string[]> {
    const texts: string[][] = [];
    for (const part of parts) {
      const files = [part].flat();
      const paths = [];
      for (const file of files.every(isMedia) ? files : []) paths.push(await this.pathOf(file));
      texts.push(paths.length > 0 ? paths : [toText(part)]);
    }
    return texts.length === 1 ? (texts[0] as string[]) : [texts.map((words) => words.join(" ")).join("")];
  }

  /** With a `path` in each media value. */
  async withPaths(value: Json): Promise<Json> {
    if (isMedia(value)) return { ...value, path: await this.pathOf(value) };
    if (!isList(value) && !isObject(value)) return value;
    const entries: [string, Json][] = [];
    for (const [key, part] of Object.entries(value)) entries.push([key, await this.withPaths(part)]);
    return isList(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  }

  /** Stores the files that the program's JSON names. It may be quoting its input, so they must be in its own folder. */
  async storeNamed(schema: JsonSchema, printed: Json): Promise<unknown> {
    const isPath = (given: unknown): given is string => typeof given === "string" && !isDataUrl(given);
    const places = new Map<string, string>();
    mapMedia(schema, printed, (given, place) => isPath(given) && places.set(given, place));
    const stored = new Map<string, Media>();
    for (const [path, place] of places) {
      const media = await this.#store(path);
      if (!media)
        throw new GraphError(
          "invalid-output",
          `"${place}" must name a file in $GRAPH_MEDIA_DIR, and there is no ${JSON.stringify(path.slice(0, 200))} there.`,
        );
      stored.set(path, media);
    }
    return mapMedia(schema, printed, (given) => (isPath(given) ? stored.get(given) : given));
  }

  /** Stores all that the program has left in its folder, by name. */
  async storeAll(): Promise<Media[]> {
    const all = [];
    for (const name of await this.#scratch.list()) all.push(await this.#store(name));
    return all.filter((media) => media !== undefined);
  }

  async #store(path: string): Promise<Media | undefined> {
    const file = await this.#scratch.find(path);
    if (!file) return undefined;
    checkMediaSize(file.size, `"${file.name}"`);
    return this.#media.put(new Blob([(await file.read()) as Uint8Array<ArrayBuffer>]), { name: file.name });
  }
}
