import type { RuntimeOptions, Store } from "@graph/runtime";
import type { Catalog } from "../folders/catalog.ts";
import type { Marks } from "../folders/marks.ts";

type Started = [time: number, run: string];

/** The runs of an agent that has sources. Their journals hold its recordings and frames, so they go when those do. */
export class KeptRuns {
  readonly #agent: string;
  readonly #catalog: Catalog;
  readonly #store: Store;
  readonly #marks: Marks;

  constructor(agent: string, catalog: Catalog, store: Store) {
    this.#agent = agent;
    this.#catalog = catalog;
    this.#store = store;
    this.#marks = catalog.keptRuns(agent);
  }

  /** The options, with a listener that notes each run. */
  noting<Options extends RuntimeOptions>(options: Options): Options {
    const note: NonNullable<RuntimeOptions["listeners"]>[number] = ({ event }, { id }) => {
      if (event === "run_start") this.#marks.add(JSON.stringify([Date.now(), id]));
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
}
