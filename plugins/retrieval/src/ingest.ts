import { createHash } from "node:crypto";
import { GraphError } from "@graph/runtime";
import { messageOf } from "@graph/spec/errors";
import type { Backend, StoredPassage } from "./backend.ts";
import { BATCH, embedEach } from "./batches.ts";
import { type Chunk, chunk } from "./chunk.ts";
import type { Settings } from "./config.ts";
import { type Embedder, isSameModel } from "./embedder.ts";
import { isUrl, Scope } from "./scope.ts";
import type { Document, Found, Source } from "./sources.ts";

export type Change = "added" | "updated" | "unchanged" | "removed" | "skipped" | "failed";

export interface IngestOptions {
  /** Files, folders and URLs, in place of the config's. */
  sources?: readonly string[];
  /** Also remove whatever else the index holds. */
  prune?: boolean;
  /** Embed everything again, as a new embedding model needs, and keep no other sources. */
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
  /** Files in folders that are no documents. */
  skipped: { source: string; reason: string }[];
  /** Sources that could not be read, embedded or stored whole. The reason says what the index has of each. */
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
  digests: ReadonlyMap<string, string>;
}

interface Pending {
  source: string;
  digest: string;
  passages: StoredPassage[];
  unread: string | undefined;
  /** Whether the index has all of an earlier version, which is better than a part of this one. */
  hasWholeVersion: boolean;
  /** The first passage that the model refused, and why. */
  refusal?: string;
  refusedInARow: number;
}

/** In place of a digest, for a source of which only some passages are stored. */
export const PARTIAL = "partial";
/** After so many, the rest of a source is not sent: each refusal can take seconds. */
const MOST_REFUSED_IN_A_ROW = 8;

/** A file with such a name is no picture or program, so it is a loss if it cannot be read. */
const DOCUMENT = /\.(txt|md|mdx|markdown|rst|adoc|csv|tsv|pdf)$/i;

const KEPT = "The index keeps what it had of it.";
const REST = "The index has the rest.";

const embeddedText = ({ heading, text }: Chunk): string => (heading ? `${heading}\n\n${text}` : text);

/** One pass over the sources. Each is stored as soon as it is whole, so a pass that is cut off is not wasted. */
export class Ingestion {
  readonly #target: Target;
  readonly #found: Found;
  readonly #options: IngestOptions;
  readonly #known: ReadonlyMap<string, string>;
  readonly report: IngestReport = {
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
  /** Whether the index was left with no other sources. */
  hasPruned = false;
  #pending: Pending[] = [];
  #pendingPassages = 0;
  #mayPrune: boolean;
  #done = 0;
  #total = 0;

  constructor(target: Target, found: Found, options: IngestOptions) {
    this.#target = target;
    this.#found = found;
    this.#options = options;
    this.#known = target.digests;
    this.#mayPrune = Boolean(options.prune || options.rebuild);
  }

  async run(): Promise<void> {
    const { sources, folders, unreadable } = this.#found;
    const present = new Set(sources.map(({ name }) => name));
    const [seen, unseen] = [new Scope(folders, this.#target.dir), new Scope(unreadable, this.#target.dir)];
    const absent = [...this.#known.keys()].filter((name) => !present.has(name) && !unseen.has(name));
    const gone = (): string[] => absent.filter((name) => this.#mayPrune || seen.has(name));
    this.#total = sources.length + unreadable.length + gone().length;
    for (const folder of unreadable) this.#note(folder, "failed", `The folder "${folder}" cannot be read.`);
    for (const source of sources) {
      this.#options.signal?.throwIfAborted();
      const document = await this.#read(source);
      if (document) await this.#queue(source.name, document);
      if (this.#pendingPassages >= BATCH) await this.#store();
    }
    await this.#store();
    for (const name of gone()) await this.#remove(name);
    this.hasPruned = this.#mayPrune;
    this.report.inputTokens = this.#target.embedder.inputTokens;
  }

  async #read({ name, isNamed, read }: Source): Promise<Document | undefined> {
    try {
      return await read(this.#options.signal);
    } catch (error) {
      this.#options.signal?.throwIfAborted();
      const code = GraphError.is(error) ? error.code : undefined;
      let reason = code ? messageOf(error) : `"${name}" cannot be read: ${messageOf(error)}`;
      const isKnown = this.#known.has(name);
      const isMeant = isNamed || isKnown || DOCUMENT.test(name);
      // A mistyped source must not make everything look unwanted.
      if (this.#mayPrune && isNamed && !isKnown && (code === "missing-file" || isUrl(name))) {
        this.#mayPrune = false;
        reason += " It may be mistyped, so no other source was pruned.";
      }
      if (isKnown && (code === "missing-file" || code === "missing-page")) await this.#remove(name);
      else this.#note(name, code === "not-text" && !isMeant ? "skipped" : "failed", reason);
      return undefined;
    }
  }

  async #queue(source: string, { text, hasHeadings, unread }: Document): Promise<void> {
    const { backend, settings } = this.#target;
    // SQLite would cut a text short at a NUL, and PostgreSQL refuse it. Servers refuse half a surrogate pair.
    const clean = text.replaceAll("\0", "").replace(/\p{Cs}/gu, "\ufffd");
    const chunks = chunk(clean, hasHeadings, settings.chunk_chars, settings.overlap_chars);
    // The digest is of the chunks and not the text, so that a new chunk size is a change too.
    const digest = createHash("sha256").update(JSON.stringify(chunks)).digest("hex");
    const earlier = this.#options.rebuild ? undefined : this.#known.get(source);
    if (earlier === digest)
      return unread ? this.#note(source, "failed", `${unread} ${REST}`) : this.#note(source, "unchanged");
    const before = earlier === undefined ? [] : await backend.passages(source);
    const vectors = new Map(before.map((passage) => [embeddedText(passage), passage.vector]));
    const passages = chunks.map((part, position) => ({
      ...part,
      source,
      position,
      vector: vectors.get(embeddedText(part)) ?? null,
    }));
    const hasWholeVersion = (this.#known.get(source) ?? PARTIAL) !== PARTIAL;
    this.#pending.push({ source, digest, passages, unread, hasWholeVersion, refusedInARow: 0 });
    this.#pendingPassages += passages.length;
  }

  async #store(): Promise<void> {
    const pending = this.#pending;
    [this.#pending, this.#pendingPassages] = [[], 0];
    if (pending.length === 0) return;
    await this.#embed(pending);
    await this.#prepareIndex();
    for (const each of pending) await this.#write(each);
  }

  async #embed(pending: Pending[]): Promise<void> {
    const { settings, embedder } = this.#target;
    if (settings.embedding === undefined) return;
    const items = pending.flatMap((owner) =>
      owner.passages
        .filter(({ vector }) => !vector)
        .map((passage) => ({ owner, passage, input: embeddedText(passage) })),
    );
    const isWanted = ({ owner }: { owner: Pending }): boolean =>
      owner.refusedInARow < (owner.hasWholeVersion ? 1 : MOST_REFUSED_IN_A_ROW);
    for (let start = 0; start < items.length; start += BATCH) {
      const batch = items.slice(start, start + BATCH).filter(isWanted);
      if (!batch[0]) continue;
      this.#tell(batch[0].owner.source, "embedding");
      for await (const [{ owner, passage }, outcome] of embedEach(
        embedder,
        batch,
        isWanted,
        this.#options.signal,
      )) {
        if ("vector" in outcome) {
          passage.vector = outcome.vector;
          owner.refusedInARow = 0;
          this.report.embedded++;
        } else {
          const opening = Array.from(passage.text.replace(/\s+/g, " ")).slice(0, 40).join("");
          owner.refusal ??= `The model refused the passage of "${owner.source}" that starts "${opening}": ${outcome.refusal}`;
          owner.refusedInARow++;
        }
      }
    }
  }

  /** Another ingest may have made or rebuilt the index meanwhile. */
  async #prepareIndex(): Promise<void> {
    const { backend, embedder } = this.#target;
    const info = await embedder.info(this.#options.signal);
    let stored = await backend.info();
    if (!stored) await backend.create(info, true);
    stored ??= await backend.info();
    if (stored && !isSameModel(info, stored))
      throw new GraphError(
        "embedding-changed",
        `Another ingest has given the index in ${backend.place} another model. Use that model, or run "graph ingest" with --rebuild.`,
      );
  }

  async #write({ source, digest, passages: all, unread, refusal, hasWholeVersion }: Pending): Promise<void> {
    const { backend } = this.#target;
    const passages = refusal ? all.filter(({ vector }) => vector) : all;
    const fail = (...reasons: (string | undefined)[]): void =>
      this.#note(source, "failed", [unread, refusal, ...reasons].filter(Boolean).join(" "));
    if (refusal && (hasWholeVersion || passages.length === 0))
      return fail(this.#known.has(source) ? KEPT : "It is not in the index.");
    try {
      await backend.replace(source, refusal ? PARTIAL : digest, passages);
    } catch (error) {
      // This throws too if the trouble is with the index, and not with the source.
      await backend.info();
      return fail(`"${source}" cannot be stored. ${messageOf(error)}`);
    }
    this.report.passages += passages.length;
    if (refusal) fail(`The index has ${passages.length} of its ${all.length} passages.`);
    else if (unread) fail(REST);
    else this.#note(source, this.#known.has(source) && !this.#options.rebuild ? "updated" : "added");
  }

  async #remove(source: string): Promise<void> {
    await this.#target.backend.remove(source);
    this.#note(source, "removed");
  }

  #note(source: string, change: Change, reason: string = ""): void {
    if (change === "skipped" || change === "failed") this.report[change].push({ source, reason });
    else this.report[change].push(source);
    this.#done++;
    this.#tell(source, change, reason || undefined);
  }

  #tell(source: string, change: Progress["change"], reason?: string): void {
    const { embedded } = this.report;
    this.#options.onProgress?.({ source, change, reason, done: this.#done, total: this.#total, embedded });
  }
}
