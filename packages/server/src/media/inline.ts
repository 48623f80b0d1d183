import type { Media, Runtime } from "@graph/runtime";
import { GraphError } from "@graph/spec/errors";

const MOST_BYTES = 20 * 2 ** 20;

/** Gives the files of one response as base64, for protocols that have no other way. It stops when the response is full. */
export class InlineFiles {
  readonly #runtime: Runtime;
  readonly #namespace: string | undefined;
  #room = MOST_BYTES;

  constructor(runtime: Runtime, namespace: string | undefined) {
    this.#runtime = runtime;
    this.#namespace = namespace;
  }

  /** Undefined if there is no room for it, or it is not stored. */
  async read(media: Media): Promise<{ mediaType: string; data: string } | undefined> {
    if (media.size > this.#room) return undefined;
    const file = await this.#runtime.media
      .get(media, { namespace: this.#namespace })
      .catch((error: unknown) => {
        // A model can write anything that looks like media.
        if (!GraphError.is(error) || error.code !== "unknown-media") throw error;
      });
    if (!file) return undefined;
    this.#room -= file.size;
    if (this.#room < 0) return undefined;
    return { mediaType: file.type, data: Buffer.from(await file.arrayBuffer()).toString("base64") };
  }

  async urlOf(media: Media): Promise<string | undefined> {
    const file = await this.read(media);
    return file && `data:${file.mediaType};base64,${file.data}`;
  }
}
