import type { Media } from "@graph/spec/plan";

/** What a `media` field of an input, an answer or a signal takes. */
export type GivenMedia = Media | Blob | `data:${string}`;

/** The media of one run's namespace. */
export interface RunMedia {
  /** Stores the bytes for as long as the run, or a thread or a memory that is given the result, is kept. */
  put(blob: Blob, options?: { name?: string }): Promise<Media>;
  /** Throws `unknown-media` unless the namespace has it. */
  get(media: Media | string): Promise<File>;
}

/** Media outside a run. */
export interface RuntimeMedia {
  /** Stores the bytes for a run to take. If none does, they go after a day. */
  put(blob: Blob, options?: { name?: string; namespace?: string }): Promise<Media>;
  /** Throws `unknown-media` unless the namespace has it. */
  get(media: Media | string, options?: { namespace?: string }): Promise<File>;
}
