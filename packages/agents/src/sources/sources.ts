import { messageOf } from "@graph/spec/errors";
import type { Agent } from "../config/agent.ts";
import type { SourceStatus } from "../socket/client.ts";
import type { KeptRuns } from "./kept-runs.ts";
import { type SourceContext, SourceReader } from "./source-reader.ts";

export interface SourcesContext
  extends Pick<SourceContext, "dir" | "catalog" | "nextTime" | "log" | "enter"> {
  keptRuns: KeptRuns;
  isInTurn(): boolean;
}

/** An agent's sources, which are open from the start. */
export class Sources {
  readonly #context: SourcesContext;
  readonly #readers: SourceReader[];
  /** The last place in the queue that the turn in progress may take an input from. */
  #lastTaken = 0;
  #removing: Promise<void> | undefined;

  constructor({ name, inputs, sources }: Agent, context: SourcesContext) {
    const { catalog, isInTurn } = context;
    this.#context = context;
    const shared: SourceContext = {
      ...context,
      agent: name,
      folder: inputs[0] as string,
      // A turn notes its inputs only once it has read them, which may take a model's time.
      isTaken: ({ id, place }) =>
        catalog.turn(name)?.inputs.includes(id) ?? (isInTurn() && place <= this.#lastTaken),
      onExpired: (time) => this.#removeRuns(time),
    };
    this.#readers = sources.map((source) => new SourceReader(source, shared));
  }

  get status(): SourceStatus[] {
    return this.#readers.map(({ status }) => status);
  }

  beforeTurn(): void {
    for (const reader of this.#readers) reader.dropBacklog();
    this.#lastTaken = this.#context.catalog.lastPlace();
  }

  async close(): Promise<void> {
    await Promise.all(this.#readers.map((reader) => reader.close()));
    await this.#removing;
  }

  /** A slow store must not hold up the listening. What one pass leaves, the next one takes. */
  #removeRuns(before: number): void {
    const { keptRuns, log } = this.#context;
    this.#removing ??= keptRuns
      .removeBefore(before)
      .catch((error) => log(`Old runs cannot be removed: ${messageOf(error)}`))
      .finally(() => (this.#removing = undefined));
  }
}
