import { createHash } from "node:crypto";
import { GraphError } from "@graph/runtime";
import type { Backend, StoredPassage } from "./backend.ts";
import { type Chunk, chunk } from "./chunk.ts";
import type { Settings } from "./config.ts";
import type { Embedder } from "./embedder.ts";
import { type Document, type Found, isBelow, type Source } from "./sources.ts";

export type Change = "added" | "updated" | "unchanged" | "removed" | "skipped" | "failed";

export interface IngestOptions {
  /** Files, folders and URLs, in place of the config's. */
  sources?: readonly string[];
  /** Also remove whatever else the index holds. */
  prune?: boolean;
  /** Start from an empty index, as a new embedding model needs. */
  rebuild?: boolean;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
}

export interface Progress {
  source: string;
  /** `embedding` comes before each request for vectors. One of the others ends each source. */
  change: Change | "embedding";
  /** Why it was skipped or failed. */
  reason?: string;
  /** How many sources are done, of `total`. */
  done: number;
  total: number;
  /** How many passages have been embedded so far. */
  embedded: number;
}

export interface IngestReport extends Record<Exclude<Change, "skipped" | "failed">, string[]> {
  /** Files in folders that are not text. */
  skipped: { source: string; reason: string }[];
  /** Sources that could not be read. The index keeps what it had of them. */
  failed: { source: string; reason: string }[];
  /** How many passages were written, and how many of them needed a new vector. */
  passages: number;
  embedded: number;
  inputTokens: number;
}

interface Target {
  backend: Backend;
  embedder: Embedder;
  settings: Settings;
  dir: string;
  /** Undefined if the index is to be created. */
  digests: ReadonlyMap<string, string> | undefined;
}

interface Pending {
  source: string;
  digest: string;
  passages: StoredPassage[];
}

/** Texts per request. Small documents share one. */
const BATCH = 32;

const embeddedText = ({ heading, text }: Chunk): string => (heading ? `${heading}\n\n${text}` : text);

/** One pass over the sources. Each is stored as soon as it is whole, so a pass that is cut off is not wasted. */
export class Ingestion {
  readonly #target: Target;
  readonly #found: Found;
  readonly #options: IngestOptions;
  readonly #known: ReadonlyMap<string, string>;
  readonly #report: IngestReport = {
    added: [],
    updated: [],
    unchanged: [],
    removed: [],
    skipped: [],
    failed: [],
    passages: 0,
    embedded: 0,
    inputTokens: 0,
  };
  #pending: Pending[] = [];
  #pendingPassages = 0;
  #isCreated: boolean;
  #done = 0;
  #total = 0;

  constructor(target: Target, found: Found, options: IngestOptions) {
    this.#target = target;
    this.#found = found;
    this.#options = options;
    this.#known = target.digests ?? new Map();
    this.#isCreated = target.digests !== undefined;
  }

  async run(): Promise<IngestReport> {
    const { sources, unreadable } = this.#found;
    const gone = this.#gone();
    this.#total = sources.length + unreadable.length + gone.length;
    for (const folder of unreadable) this.#note(folder, "failed", `The folder "${folder}" cannot be read.`);
    for (const source of sources) {
      this.#options.signal?.throwIfAborted();
      const document = await this.#read(source);
      if (document) await this.#queue(source.name, document);
      if (this.#pendingPassages >= BATCH) await this.#store();
    }
    await this.#store();
    // A mistyped source must not make everything look unwanted.
    const isSafe = !this.#options.prune || this.#report.failed.length === 0;
    for (const name of isSafe ? gone : []) await this.#remove(name);
    return { ...this.#report, inputTokens: this.#target.embedder.inputTokens };
  }

  /** What the index holds and should not. */
  #gone(): string[] {
    const { sources, folders, unreadable } = this.#found;
    const present = new Set(sources.map(({ name }) => name));
    const isIn = (some: string[], name: string): boolean =>
      some.some((folder) => isBelow(folder, name, this.#target.dir));
    return [...this.#known.keys()].filter(
      (name) => !present.has(name) && !isIn(unreadable, name) && (this.#options.prune || isIn(folders, name)),
    );
  }

  async #read({ name, isNamed, read }: Source): Promise<Document | undefined> {
    try {
      return await read(this.#options.signal);
    } catch (error) {
      if (!GraphError.is(error)) throw error;
      const isKnown = this.#known.has(name);
      const isSkipped = !isNamed && !isKnown && error.code === "not-text";
      if (isKnown && ["missing-file", "missing-page"].includes(error.code)) await this.#remove(name);
      else this.#note(name, isSkipped ? "skipped" : "failed", error.message);
      return undefined;
    }
  }

  async #queue(source: string, { text, hasHeadings }: Document): Promise<void> {
    const { backend, settings } = this.#target;
    // SQLite would cut a text short at a NUL, and PostgreSQL refuse it.
    const chunks = chunk(
      text.replaceAll("\0", ""),
      hasHeadings,
      settings.chunk_chars,
      settings.overlap_chars,
    );
    // The digest is of the chunks and not the text, so that a new chunk size is a change too.
    const digest = createHash("sha256").update(JSON.stringify(chunks)).digest("hex");
    if (this.#known.get(source) === digest) return this.#note(source, "unchanged");
    const before = this.#known.has(source) ? await backend.passages(source) : [];
    const vectors = new Map(before.map((passage) => [embeddedText(passage), passage.vector]));
    const passages = chunks.map((part, position) => ({
      ...part,
      source,
      position,
      vector: vectors.get(embeddedText(part)) ?? null,
    }));
    this.#pending.push({ source, digest, passages });
    this.#pendingPassages += passages.length;
  }

  async #store(): Promise<void> {
    const { backend, embedder } = this.#target;
    const pending = this.#pending;
    [this.#pending, this.#pendingPassages] = [[], 0];
    await this.#embed(pending.flatMap(({ passages }) => passages).filter(({ vector }) => !vector));
    for (const { source, digest, passages } of pending) {
      // Created only after the first vectors have come, so that a rebuild with a broken model leaves the old index.
      if (!this.#isCreated) await backend.create(await embedder.info(this.#options.signal));
      this.#isCreated = true;
      await backend.replace(source, digest, passages);
      this.#report.passages += passages.length;
      this.#note(source, this.#known.has(source) ? "updated" : "added");
    }
  }

  async #embed(passages: StoredPassage[]): Promise<void> {
    if (this.#target.settings.embedding === undefined) return;
    for (let start = 0; start < passages.length; start += BATCH) {
      const batch = passages.slice(start, start + BATCH);
      this.#tell((batch[0] as StoredPassage).source, "embedding");
      const vectors = await this.#target.embedder.embed(batch.map(embeddedText), this.#options.signal);
      for (const [at, passage] of batch.entries()) passage.vector = vectors?.[at] ?? null;
      this.#report.embedded += batch.length;
    }
  }

  async #remove(source: string): Promise<void> {
    await this.#target.backend.remove(source);
    this.#note(source, "removed");
  }

  #note(source: string, change: Change, reason: string = ""): void {
    if (change === "skipped" || change === "failed") this.#report[change].push({ source, reason });
    else this.#report[change].push(source);
    this.#done++;
    this.#tell(source, change, reason || undefined);
  }

  #tell(source: string, change: Progress["change"], reason?: string): void {
    const { embedded } = this.#report;
    this.#options.onProgress?.({ source, change, reason, done: this.#done, total: this.#total, embedded });
  }
}
