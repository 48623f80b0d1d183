import type { RuntimeOptions, Store } from "@graph/runtime";
import type { Catalog, Row } from "../folders/catalog.ts";
import type { Marks } from "../folders/marks.ts";

type Started = [time: number, run: string];

export interface Feeding {
  /** Whether a source writes into one of the agent's input folders. */
  isFed(): boolean;
  isFromSource(input: Row): boolean;
}

/** The runs of an agent that sources feed. Their journals hold its recordings and frames, so they go when those do. */
export class KeptRuns {
  readonly #agent: string;
  readonly #catalog: Catalog;
  readonly #store: Store;
  readonly #marks: Marks;
  readonly #feeding: Feeding;

  constructor(agent: string, catalog: Catalog, store: Store, feeding: Feeding) {
    this.#feeding = feeding;
    this.#agent = agent;
    this.#catalog = catalog;
    this.#store = store;
    this.#marks = catalog.keptRuns(agent);
  }

  /** The options, with a listener that notes each run. */
  noting<Options extends RuntimeOptions>(options: Options): Options {
    const note: NonNullable<RuntimeOptions["listeners"]>[number] = ({ event }, { id }) => {
      if (event === "run_start" && this.#feeding.isFed() && !this.#answersOthers(id))
        this.#marks.add(JSON.stringify([Date.now(), id]));
    };
    return { ...options, listeners: [...(options.listeners ?? []), note] };
  }

  /** Removes those that began before this time, unless they may yet go on. */
  async removeBefore(time: number): Promise<void> {
    const [agent, catalog, store] = [this.#agent, this.#catalog, this.#store];
    for (const key of this.#marks.all()) {
      const [startedAt, id]: Started = JSON.parse(key);
      if (startedAt >= time) continue;
      const run = await store.get(id);
      // A chat has nothing of the folders in it.
      const status = run?.namespace === "agents" ? run.status : undefined;
      if (status === "running" || status === "paused" || catalog.turn(agent)?.run === id) continue;
      const mayBeRetried = (): boolean =>
        [...catalog.allSetAside(agent), ...catalog.pending(agent, Infinity)].some(
          ({ failure }) => failure?.turn?.run === id,
        );
      if (status === "failed" && mayBeRetried()) continue;
      const lease = status && (await store.acquire(id));
      if (lease) await store.remove(lease);
      if (lease || !status) this.#marks.remove(key);
    }
  }

  /** Whether it is a turn for a message, or for a file that no source wrote. That run may be its only record. */
  #answersOthers(run: string): boolean {
    const turn = this.#catalog.turn(this.#agent);
    if (turn?.run !== run) return false;
    const fromSources = this.#catalog.byIds(turn.inputs).filter(this.#feeding.isFromSource);
    return fromSources.length < Math.max(turn.inputs.length, 1);
  }
}
