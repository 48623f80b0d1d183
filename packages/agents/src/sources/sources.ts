import { dirname, relative } from "node:path";
import { messageOf } from "@graph/spec/errors";
import type { Agent } from "../config/agent.ts";
import type { SourceStatus } from "../socket/client.ts";
import type { KeptRuns } from "./kept-runs.ts";
import type { Live } from "./source-files.ts";
import { SourceReader } from "./source-reader.ts";
import { Upkeep, type UpkeepContext, type Watchers } from "./upkeep.ts";

export interface SourcesContext
  extends Pick<UpkeepContext, "dir" | "catalog" | "nextTime" | "log" | "enter"> {
  keptRuns: KeptRuns;
  watchersOf(folder: string): Watchers;
  isInTurn(): boolean;
}

/** A file of a live source on another host. */
export interface Copy {
  host: string;
  path: string;
  hash: string;
  live: Live;
}

/** An agent's sources, which are open from the start, and the copies that it has from those on other hosts. */
export class Sources {
  readonly #agent: string;
  readonly #context: SourcesContext;
  readonly #readers: SourceReader[];
  readonly #copies = new Map<string, { upkeep: Upkeep; limits: string }>();
  /** The last place in the queue that the turn in progress may take an input from. */
  #lastTaken = 0;
  #removing: Promise<void> | undefined;
  #isClosed = false;

  constructor({ name, inputs, sources }: Agent, context: SourcesContext) {
    this.#agent = name;
    this.#context = context;
    this.#readers = sources.map((source) => new SourceReader(source, this.#contextFor(inputs[0] as string)));
  }

  get status(): SourceStatus[] | undefined {
    return this.#readers.length > 0 ? this.#readers.map(({ status }) => status) : undefined;
  }

  get #upkeeps(): Upkeep[] {
    return [...this.#readers, ...this.#copies.values()].map(({ upkeep }) => upkeep);
  }

  /** Undefined unless one of the sources wrote this file, with this content. */
  find(path: string, hash: string): { live?: Live } | undefined {
    return this.#upkeeps.map(({ files }) => files.find(path, hash)).find(Boolean);
  }

  async adopt({ host, path, hash, live: { kind, ...source } }: Copy): Promise<void> {
    const [folder, limits] = [dirname(path), JSON.stringify(source)];
    const name = `${source.name} of ${host}, in ${relative(this.#context.dir, folder)}`;
    const known = this.#copies.get(name);
    if (known?.limits !== limits) known?.upkeep.close();
    const upkeep =
      known?.limits === limits ? known.upkeep : new Upkeep({ ...source, name }, this.#contextFor(folder));
    this.#copies.set(name, { upkeep, limits });
    upkeep.files.adopt(kind, path, hash);
    await upkeep.handOn(path, kind, true);
    if (!this.#isClosed) upkeep.tidy(kind, true);
  }

  beforeTurn(): void {
    for (const upkeep of this.#upkeeps) upkeep.dropBacklog();
    this.#lastTaken = this.#context.catalog.lastPlace();
  }

  /** A slow store must not hold up the listening. What one pass leaves, the next one takes. */
  removeRuns(before: number): void {
    const { keptRuns, log } = this.#context;
    if (this.#isClosed) return;
    this.#removing ??= keptRuns
      .removeBefore(before)
      .catch((error) => log(`Old runs cannot be removed: ${messageOf(error)}`))
      .finally(() => (this.#removing = undefined));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const { upkeep } of this.#copies.values()) upkeep.close();
    await Promise.all(this.#readers.map((reader) => reader.close()));
    await this.#removing;
  }

  #contextFor(folder: string): UpkeepContext {
    const [agent, { catalog, isInTurn, watchersOf }] = [this.#agent, this.#context];
    const watchers = watchersOf(folder);
    return {
      ...this.#context,
      ...{ agent, folder, watchers },
      // A turn notes its inputs only once it has read them, which may take a model's time.
      isTaken: ({ id, place }) =>
        catalog.turn(agent)?.inputs.includes(id) ?? (isInTurn() && place <= this.#lastTaken),
      onExpired: (time) => {
        this.removeRuns(time);
        watchers.expire(time);
      },
    };
  }
}
